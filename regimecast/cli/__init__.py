"""The command line. Nothing heavy is imported until a command's settings have passed their checks."""

import io
import logging
import os
import sys
import traceback
from collections.abc import Callable, Sequence

from cyclopts import App

from regimecast.cli.data_commands import compare, init, inspect, search
from regimecast.cli.run_commands import backtest, refresh, reproduce, scenario, serve, tune, withdraw
from regimecast.errors import RegimecastError
from regimecast.runtime.environment import switch_off_telemetry, without_secrets

app = App(
    name="regimecast",
    help="Monthly macro forecasts on a map of the economy's states.",
    help_format="plaintext",
)
_COMMANDS: tuple[Callable[..., None], ...] = (
    refresh,
    backtest,
    tune,
    scenario,
    reproduce,
    withdraw,
    serve,
    init,
    inspect,
    search,
    compare,
)
for place, command in enumerate(_COMMANDS):
    app.command(command, sort_key=place)


def main(arguments: Sequence[str] | None = None) -> None:
    switch_off_telemetry()
    # Prefect's logs go to its UI. The terminal gets progress, then a summary or one message.
    for variable in (
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL",
        "PREFECT_INTERNAL_LOGGING_LEVEL",
        "MLFLOW_LOGGING_LEVEL",
    ):
        os.environ.setdefault(variable, "CRITICAL")
    logging.raiseExceptions = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(arguments, result_action="return_value")
    except RegimecastError as error:
        sys.exit(f"Error: {without_secrets(str(error))}")
    except Exception:
        sys.exit(without_secrets(traceback.format_exc()))
