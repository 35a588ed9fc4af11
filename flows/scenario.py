"""A what-if forecast."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from regimecast.flows.assumptions import with_scenario
from regimecast.flows.standalone import AsOfField, OutField, OverridesField, TargetField, standalone_flow
from regimecast.runtime.tracking.outcome import Outcome
from regimecast.tasks.data import fetch_data
from regimecast.tasks.run import open_run
from regimecast.tasks.tracking import deliver, start_tracking


@standalone_flow
def scenario(
    target: TargetField = "demo",
    assume: Annotated[
        Sequence[str],
        Field(description='Paths: "oil up 30% by June", "UNRATE at 5.5 by 2027-06", "GS10 held for a year".'),
    ] = (),
    shocks: Annotated[
        Sequence[str], Field(description='One-off jumps on top of the baseline: "oil up 30% in March".')
    ] = (),
    start_regime: Annotated[
        int | None,
        Field(ge=1, description="The regime, numbered as in the report, whose momentum starts the paths."),
    ] = None,
    as_of: AsOfField = None,
    overrides: OverridesField = (),
    out: OutField = None,
) -> Outcome:
    """Condition the published forecast on assumptions, and show it against the baseline."""
    from regimecast.tasks.analysis import condition_forecast, one_thread, prepare, train_map
    from regimecast.tasks.continuity import check, previous_map, read_past
    from regimecast.tasks.experiments import publish_scenario

    with open_run(target, overrides, as_of, out) as run, one_thread():
        data = fetch_data(run)
        past = read_past(run, data)
        history = check(run, prepare(run, data), past)
        origin = str(history.latest.origin.asfreq("M"))
        run.settings = with_scenario(run.settings, assume, shocks, start_regime, origin)
        start_tracking(run, data)
        state_map = train_map(history.latest, run.settings, previous_map(run, data, past))
        return deliver(run, publish_scenario(run, condition_forecast(state_map, run.settings)))
