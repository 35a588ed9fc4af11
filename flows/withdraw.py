"""Taking a published forecast back."""

from typing import Annotated

from pydantic import Field

from regimecast.errors import RegimecastError
from regimecast.flows.standalone import standalone_flow
from regimecast.runtime.tracking.links import mlflow_url
from regimecast.runtime.tracking.outcome import Outcome
from regimecast.settings import Settings
from regimecast.tasks.run import Run, closing, watched
from regimecast.tasks.tracking import deliver

_LONGEST_REASON = 1000


@standalone_flow
def withdraw(
    run_id: Annotated[str, Field(description="The refresh's id in MLflow.")],
    reason: Annotated[str, Field(description="What was wrong. Every later report shows it.")] = "",
) -> Outcome:
    """Mark a publication as withdrawn, restore the champion, and let a corrected run count."""
    from regimecast.tasks.withdrawing import target_of, withdraw_publication

    run_id, reason = run_id.strip(), " ".join(reason.split()) or "No reason was given."
    with watched(run_id) as (home, mlflow):
        if len(reason) > _LONGEST_REASON:
            raise RegimecastError(f"The reason has over {_LONGEST_REASON} characters. Shorten it.")
        run = Run(run_id, target_of(home, run_id), Settings(), mlflow)
        run.id = run_id
        with closing(run), run.alone():
            summary, url = withdraw_publication(run, reason), mlflow_url(home, run.experiment_id, run_id)
            return deliver(run, Outcome(run_id, run.target.run_folder(run_id), (), url, summary))
