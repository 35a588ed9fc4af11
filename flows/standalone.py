"""Flows that can be called with no server running, and the fields that their forms share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, ParamSpec

from prefect import Flow
from prefect.runtime import flow_run
from pydantic import BeforeValidator, Field

from regimecast.runtime.session import session
from regimecast.runtime.tracking.outcome import Outcome

P = ParamSpec("P")

_as_text = BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)
MONTH = r"^\d{4}-(0[1-9]|1[0-2])$"
TargetField = Annotated[
    str, Field(min_length=1, description="A preset's name, a YAML file or a data file."), _as_text
]
AsOfField = Annotated[
    Annotated[str, Field(pattern=MONTH)] | None,
    Field(description="The last month of observations to use, as YYYY-MM. Such a run enters no live record."),
]
OverridesField = Annotated[
    Sequence[Annotated[str, Field(pattern="^[^=]+=")]],
    Field(description="Settings to replace, each as KEY=VALUE, such as hvt.n_cells=76."),
]
OutField = Annotated[str | None, Field(description="A folder that gets a copy of the run's files."), _as_text]


class StandaloneFlow(Flow[P, Outcome]):
    """Called from Python, it starts and stops the state folder's server, not Prefect's temporary one."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with session():
            return super().__call__(*args, **kwargs)


def standalone_flow(function: Callable[P, Outcome]) -> StandaloneFlow[P]:
    return StandaloneFlow(function, flow_run_name=_run_name, persist_result=False)


def with_fields(overrides: Sequence[str], fields: dict[str, Any]) -> list[str]:
    """Add the form's filled fields, given under their dotted keys, to the overrides."""
    return [*overrides, *(f"{key}={value}" for key, value in fields.items() if value is not None)]


def _run_name() -> str:
    subject = next(value for key, value in flow_run.parameters.items() if key in ("target", "run_id"))
    return f"{flow_run.flow_name} {Path(subject).stem}"
