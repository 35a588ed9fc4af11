"""The frame around every flow run: its settings, its folders, and its closing whatever happens."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mlflow import MlflowClient
from prefect.runtime import flow_run

from regimecast.errors import reason_for
from regimecast.models.registry import check_model_names
from regimecast.runtime.environment import without_secrets
from regimecast.runtime.faults import explaining_faults, tidying
from regimecast.runtime.home import Home
from regimecast.runtime.progress import progress
from regimecast.runtime.servers.lifetime import PARENT_VARIABLE
from regimecast.runtime.servers.records import wait_for_records
from regimecast.runtime.state.out import prepare_out
from regimecast.runtime.state.target import Target
from regimecast.runtime.tracking import orphans
from regimecast.runtime.tracking.links import prefect_url
from regimecast.runtime.tracking.mlflow_store import experiment_for, open_store
from regimecast.runtime.tracking.webhook import notifying
from regimecast.settings import Settings
from regimecast.settings.load import load_settings


class Run:
    """One run of a flow on a target. A plain class, so that Prefect does not search it for futures."""

    folder: Path
    """Where its files are written until they are published."""
    id: str
    """In MLflow, once tracking has started."""

    def __init__(
        self,
        argument: str,
        target: Target,
        settings: Settings,
        mlflow: MlflowClient,
        as_of: str | None = None,
        out: Path | None = None,
    ) -> None:
        self.flow: str = flow_run.flow_name
        self.flow_run_id: str = flow_run.id
        self.home, self.target, self.settings, self.mlflow = target.home, target, settings, mlflow
        self.argument, self.as_of, self.out = argument, as_of, out
        self.experiment_id = experiment_for(mlflow, self.home, target.key)
        self.notes = list(target.notes)
        """What the summary should say about the run itself."""
        self.trial = False

    @property
    def publishes(self) -> bool:
        """Whether a refresh may enter the record and the registry."""
        return not (self.as_of or self.trial)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Wait for the target's other refreshes, and hold off later ones."""
        name = f"refresh-{self.target.key}"
        if self.home.is_locked(name):
            progress.info("Waiting for another refresh of %s", self.target.key)
        with self.home.lock(name):
            yield


@contextmanager
def open_run(argument: str, overrides: Sequence[str], as_of: str | None, out: str | None) -> Iterator[Run]:
    """Run the body of a flow on the target that `argument` names."""
    with watched(argument) as (home, mlflow):
        settings = load_settings(argument, overrides)
        check_model_names(settings)
        target = Target.claim(home, argument, settings.name, overrides)
        run = Run(
            argument,
            target,
            settings,
            mlflow,
            as_of,
            prepare_out(out, home, flow_run.flow_name) if out else None,
        )
        with closing(run):
            yield run


@contextmanager
def watched(label: str) -> Iterator[tuple[Home, MlflowClient]]:
    """Open the stores and close earlier orphans; explain and report a failure."""
    home, served = Home.find(), os.environ.get(PARENT_VARIABLE)
    verdict = "stopped"
    try:
        with notifying(flow_run.flow_name, label, prefect_url(home, flow_run.id)), explaining_faults(home):
            home.check_space()
            mlflow = open_store(home)
            orphans.close_orphans(home, mlflow)
            yield home, mlflow
        verdict = "finished"
    except Exception as error:
        verdict = f"failed. {without_secrets(reason_for(error))}"
        raise
    finally:
        if served:
            print(f"{flow_run.flow_name} of {label} {verdict}", file=sys.stderr)


@contextmanager
def closing(run: Run) -> Iterator[None]:
    """However the body ends, leave no run open. What cannot be closed now is left marked for the next run."""
    with orphans.running(run.home, run.flow_run_id, run.flow, run.target.key, run.experiment_id) as folder:
        run.folder = folder
        try:
            # Before the unfinished files go, while a full disk still looks full.
            with explaining_faults(run.home):
                yield
        except BaseException as error:
            with suppress(Exception):
                status = "FAILED" if isinstance(error, Exception) else "KILLED"
                orphans.end_mlflow_runs(run.mlflow, run.experiment_id, run.flow_run_id, status)
                recorded = wait_for_records()
                orphans.end_task_runs(run.flow_run_id)
                # A signal can stop a task before it has a record, and then none will come.
                if recorded or status == "KILLED":
                    orphans.forget(run.home, run.flow_run_id)
            raise
        with tidying("wait for Prefect's records"):
            wait_for_records()
        orphans.forget(run.home, run.flow_run_id)
