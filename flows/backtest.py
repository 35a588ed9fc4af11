"""Forecasts from rolling origins."""

from typing import Annotated

from pydantic import Field

from regimecast.flows.standalone import (
    MONTH,
    OutField,
    OverridesField,
    TargetField,
    standalone_flow,
    with_fields,
)
from regimecast.runtime.tracking.outcome import Outcome
from regimecast.tasks.data import fetch_data
from regimecast.tasks.run import open_run
from regimecast.tasks.tracking import deliver, start_tracking

Month = Annotated[str, Field(pattern=MONTH)]


@standalone_flow
def backtest(
    target: TargetField = "demo",
    start: Annotated[
        Month | None, Field(description="First origin, as YYYY-MM. None: as in the target.")
    ] = None,
    end: Annotated[
        Month | None, Field(description="Last origin, as YYYY-MM. None: as in the target.")
    ] = None,
    step: Annotated[
        int | None, Field(ge=1, description="Periods between origins. None: as in the target.")
    ] = None,
    overrides: OverridesField = (),
    out: OutField = None,
) -> Outcome:
    """Forecast from past origins with everything refitted, and compare the models, each in a child run."""
    from regimecast.tasks.analysis import backtest_all, one_thread, prepare
    from regimecast.tasks.experiments import publish_backtest

    fields = {"backtest.start": start, "backtest.end": end, "backtest.step": step}
    with open_run(target, with_fields(overrides, fields), None, out) as run, one_thread():
        data = fetch_data(run)
        start_tracking(run, data)
        history = prepare(run, data)
        result = backtest_all(history, run.settings)
        return deliver(run, publish_backtest(run, result, history.latest.notes))
