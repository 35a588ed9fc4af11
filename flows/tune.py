"""The search for better settings."""

from typing import Annotated, Literal

from pydantic import Field

from regimecast.flows.standalone import OutField, OverridesField, TargetField, standalone_flow, with_fields
from regimecast.models.registry import FORECASTERS
from regimecast.runtime.tracking.outcome import Outcome
from regimecast.tasks.data import fetch_data
from regimecast.tasks.run import open_run
from regimecast.tasks.tracking import deliver, start_tracking

Model = Literal[*FORECASTERS]  # type: ignore[valid-type]


@standalone_flow
def tune(
    target: TargetField = "demo",
    model: Annotated[
        Model | None, Field(description="The forecaster whose error decides. None: as in the target.")
    ] = None,
    max_trials: Annotated[
        int | None, Field(ge=1, le=1000, description="A larger grid is sampled. None: as in the target.")
    ] = None,
    overrides: OverridesField = (),
    out: OutField = None,
) -> Outcome:
    """Select settings on earlier origins, report them on later ones, and write the winner as tuned.yaml."""
    from regimecast.tasks.analysis import one_thread, prepare, run_trials
    from regimecast.tasks.experiments import publish_tuning

    fields = {"tune.model": model, "tune.max_trials": max_trials}
    with open_run(target, with_fields(overrides, fields), None, out) as run, one_thread():
        data = fetch_data(run)
        start_tracking(run, data)
        tuning = run_trials(prepare(run, data), run.settings)
        return deliver(run, publish_tuning(run, tuning))
