"""The three ways to start a flow. Each gives a function from a flow's name and arguments to its run."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
COMMAND = [sys.executable, "-c", "from regimecast.cli import main; main()"]
FLOOR = "empty"
"""The name under which each interface runs the empty flow."""
Call = Callable[..., object]


def fresh_home() -> Path:
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for variable in ("PREFECT_API_URL", "MLFLOW_TRACKING_URI", "REGIMECAST_WEBHOOK_URL"):
        os.environ.pop(variable, None)
    os.environ.update(REGIMECAST_HOME=folder, PYTHONPATH=os.pathsep.join([str(HERE), *sys.path[1:]]))
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    return Path(folder)


def command(*arguments: str, check: bool = True) -> str:
    return subprocess.run([*COMMAND, *arguments], check=check, capture_output=True, text=True).stdout


def from_command_line() -> Call:
    def call(flow: str, target: str = "", overrides: tuple[str, ...] = ()) -> object:
        if flow == FLOOR:
            return subprocess.run([sys.executable, HERE / "empty_flow.py"], check=True, capture_output=True)
        return command(flow, target, *(f"--set={override}" for override in overrides))

    return call


def from_python() -> Call:
    """The imports are made once. Each call starts and stops its server."""

    def call(flow: str, **parameters: Any) -> object:
        module = import_module("empty_flow" if flow == FLOOR else f"regimecast.flows.{flow}")
        return getattr(module, flow)(**parameters)

    return call


def from_deployment() -> Call:
    """From asking a running `regimecast serve` for a run until Prefect shows it finished."""
    arguments = [sys.executable, str(HERE / "empty_flow.py"), "serve"]
    serving = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    atexit.register(lambda: (serving.terminate(), serving.wait()))
    assert serving.stdout
    address = serving.stdout.readline().split()[-1]

    from regimecast.runtime.environment import switch_off_telemetry

    switch_off_telemetry()
    os.environ["PREFECT_API_URL"] = f"{address}/api"
    from prefect.deployments import run_deployment

    def call(flow: str, **parameters: Any) -> None:
        run = run_deployment(f"{flow}/demo", parameters=parameters, poll_interval=0.2)
        assert run.state.is_completed(), run.state.message

    return call


INTERFACES = {"command line": from_command_line, "Python": from_python, "deployment": from_deployment}
