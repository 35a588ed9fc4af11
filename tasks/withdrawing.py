"""Taking a publication back. Nothing is deleted, and a withdrawal that was cut short can be repeated."""

import re
from datetime import UTC, datetime

import pandas as pd
from mlflow.entities.model_registry import ModelVersion

from regimecast.errors import RegimecastError
from regimecast.publish.champion import Version, predecessor
from regimecast.publish.withdrawals import add_withdrawal
from regimecast.refresh.publications import Publication, Withdrawal, standing
from regimecast.runtime.home import Home
from regimecast.runtime.state.target import Target
from regimecast.runtime.tracking.outcome import Summary
from regimecast.tasks.continuity import live_record
from regimecast.tasks.registry import CHAMPION, REPLACED_TAG, WITHDRAWN_TAG, Registry, has_won
from regimecast.tasks.run import Run
from regimecast.tasks.step import step
from regimecast.tasks.unchanged import FINGERPRINT_TAG, tracked_run


def target_of(home: Home, run_id: str) -> Target:
    """The target whose folder holds the run."""
    found = re.fullmatch(r"\w+", run_id) and next(home.folder("targets").glob(f"*/runs/{run_id}"), None)
    if not found:
        raise RegimecastError(
            f"The state folder {home.path} has no finished run {run_id}. "
            "Copy the id from the run's summary, its report's Data tab or the MLflow UI."
        )
    return Target(home, found.parents[1].name)


@step("Withdraw the publication")
def withdraw_publication(run: Run, reason: str) -> Summary:
    """The record is marked first, since it is what every later refresh reads."""
    record, registry = live_record(run), Registry.read(run.mlflow, run.target.key)
    publications, version = record.publications(), registry.version_of(run.id)
    published = next((one for one in publications if one.run_id == run.id), None)
    if not (published or version):
        raise RegimecastError(
            f"Run {run.id} published nothing: it is neither in the live record nor a registered model. "
            "Name the refresh that did."
        )
    tracked = tracked_run(run.mlflow, run.id)
    asked = Withdrawal(reason, datetime.now(UTC), tracked.data.tags.get(FINGERPRINT_TAG) if tracked else None)
    withdrawal = add_withdrawal(record.folder, run.id, asked)
    day = withdrawal.withdrawn_at.date()
    summary: Summary = [f"Run {run.id} of {run.target.key} was withdrawn on {day}: {withdrawal.reason}"]
    if tracked and tracked.info.lifecycle_stage == "active":
        run.mlflow.set_tag(run.id, WITHDRAWN_TAG, withdrawal.reason)
    if version:
        summary.append(_unseat(registry, version, withdrawal.reason))
    if published:
        summary.append(_successor(record.publications(), published.origin))
    return [*summary, "Nothing is deleted. Copies made with --out stay until the next refresh replaces them."]


def _successor(publications: list[Publication], origin: pd.Period) -> str:
    if first := next((one for one in standing(publications) if one.origin == origin), None):
        return f"From {origin}, the record now scores run {first.run_id}. If that is wrong too, withdraw it."
    return f"From {origin}, the record will score the next forecast that is published."


def _unseat(registry: Registry, version: ModelVersion, reason: str) -> str:
    mlflow, name, number = registry.mlflow, registry.name, int(version.version)
    mlflow.set_model_version_tag(name, str(number), WITHDRAWN_TAG, reason)
    if not registry.champion or int(registry.champion.version) != number:
        return registry.standing_of(version)
    versions = {
        int(one.version): Version(
            WITHDRAWN_TAG in one.tags, not has_won(one), int(one.tags.get(REPLACED_TAG, 0)) or None
        )
        for one in registry.versions()
    }
    if restored := predecessor(versions, number):
        registry.crown(restored)
        return f"Model {name} version {restored} is the champion again, in place of version {number}."
    mlflow.delete_registered_model_alias(name, CHAMPION)
    return f"Model {name} has no champion until the next refresh: no earlier version stands."
