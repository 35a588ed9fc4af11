"""Fitting users' text and our settings into MLflow's names."""

import posixpath
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any

from mlflow.entities import Metric, Param

from regimecast.runtime.environment import without_secrets
from regimecast.runtime.state.target import short_digest
from regimecast.settings import Settings

_LONGEST_NAME = 240
_LONGEST_VALUE = 6000


def mlflow_name(name: str) -> str:
    """Return a name that MLflow takes. One that must change gains a digest, so that two never collide."""
    safe = re.sub(r"[^\w./ -]", "_", name)[:_LONGEST_NAME]
    # MLflow also refuses names that would not stay as they are when used as a path.
    if posixpath.normpath(safe) != safe or safe.startswith((".", "/")):
        safe = "/".join(part.strip(".") or "_" for part in safe.split("/"))[:_LONGEST_NAME].rstrip("/.")
    return name if safe == name else f"{safe}-{short_digest(name)}"


def as_metrics(values: Mapping[str, float], step: int = 0) -> list[Metric]:
    now = round(time.time() * 1000)
    return [Metric(mlflow_name(name), float(value), now, step) for name, value in values.items()]


def as_params(values: Mapping[str, Any]) -> list[Param]:
    return [
        Param(mlflow_name(name), without_secrets(str(value))[:_LONGEST_VALUE])
        for name, value in values.items()
    ]


def dotted(settings: Settings) -> dict[str, Any]:
    """Each setting under the key that --set takes. The series stay together, as there can be hundreds."""
    values = settings.model_dump(mode="json")
    series = settings.model_dump(mode="json", include={"series"}, exclude_defaults=True).get("series")
    return dict(_flatten({**values, "series": str(series)}))


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
