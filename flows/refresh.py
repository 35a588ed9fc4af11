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
from regimecast.runtime.outcome import Outcome
from regimecast.tasks.data import fetch_data
from regimecast.tasks.run import open_run
from regimecast.tasks.tracking import deliver, start_tracking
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
) -> Outcome:
    """Fetch the data, map the economy's states, forecast, and publish the report."""
    with open_run(target, with_fields(overrides, {"horizon": horizon}), as_of, out) as run, run.alone():
        data = fetch_data(run)
        if earlier := find_unchanged(run, data):
            return deliver(run, earlier)

        from regimecast.tasks import analysis, continuity, publishing, registry

        start_tracking(run, data)
        with analysis.one_thread():
            results = analysis.analyse(run, data, continuity.previous_map(run, data))
            results = continuity.add_past(run, data, publishing.with_provenance(run, data, results))
            judgement = registry.judge(run, data, results)
            publishing.write_files(run, data, results)
        return deliver(run, publishing.publish_refresh(run, data, results, judgement))
