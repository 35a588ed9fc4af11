"""The monthly refresh."""

from typing import Annotated

from pydantic import Field

from regimecast.flows.standalone import (
    AsOfField,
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
from regimecast.tasks.trials import decide_on_trial
from regimecast.tasks.unchanged import find_unchanged


@standalone_flow
def refresh(
    target: TargetField = "demo",
    as_of: AsOfField = None,
    horizon: Annotated[
        int | None, Field(ge=1, le=120, description="Periods ahead. None: as in the target.")
    ] = None,
    overrides: OverridesField = (),
    out: OutField = None,
    publish: Annotated[
        bool | None,
        Field(
            description="Whether it enters the live record and the registry. "
            "None: it does, unless this form was changed for this run, which makes it a trial."
        ),
    ] = None,
) -> Outcome:
    """Fetch the data, check them, map the economy's states, forecast, and publish the report."""
    overrides = with_fields(overrides, {"horizon": horizon})
    with open_run(target, overrides, as_of, out) as run, run.alone():
        data = fetch_data(run)
        decide_on_trial(run, data, publish, overrides, out)
        if earlier := find_unchanged(run, data):
            return deliver(run, earlier)

        from regimecast.tasks import analysis, continuity, judging, publishing

        start_tracking(run, data)
        past = continuity.read_past(run, data)
        with analysis.one_thread():
            history = continuity.check(run, analysis.prepare(run, data), past)
            results = analysis.analyse(run, history, continuity.previous_map(run, data, past))
            results = continuity.add_past(run, past, publishing.with_provenance(run, data, results))
            judgement = judging.judge(run, past, results)
            publishing.write_files(run, data, results)
        return deliver(run, publishing.publish_refresh(run, data, past, results, judgement))
