"""A fitted HVT as versioned JSON. Numbers come back to the last digit."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from regimecast.errors import RegimecastError
from regimecast.hvt.estimator import HVT
from regimecast.hvt.space import Space
from regimecast.support.disk import NewerFormat, check_format, replacing

VERSION = 1
KIND = "regimecast HVT"
Stored = TypeVar("Stored")


def save(hvt: HVT, path: str | Path) -> None:
    write_document(path, KIND, encode(hvt))


def load(path: str | Path) -> HVT:
    return read_document(path, KIND, decode)


def encode(hvt: HVT) -> dict[str, Any]:
    check_is_fitted(hvt, "cells_")
    parameters = hvt.get_params()
    if isinstance(hvt.random_state, np.random.RandomState):
        parameters["random_state"] = None
    return {
        "parameters": parameters,
        "feature_names": getattr(hvt, "feature_names_in_", None),
        "space": {name: part for name, part in vars(hvt.space_).items() if part is not None},
        "cells": hvt.cells_.to_dict("list"),
        "sites": hvt.sites_,
        "centroids": hvt.centroids_.to_numpy(),
        "anomaly_thresholds": hvt.anomaly_thresholds_,
    }


def decode(document: dict[str, Any]) -> HVT:
    hvt, names = HVT(**document["parameters"]), document["feature_names"]
    hvt.space_ = Space(**{name: np.array(part) for name, part in document["space"].items()})
    hvt.sites_ = np.array(document["sites"])
    ids = pd.RangeIndex(1, len(hvt.sites_) + 1, name="cell")
    hvt.cells_ = pd.DataFrame(document["cells"], ids)
    hvt.centroids_ = pd.DataFrame(document["centroids"], ids, names)
    hvt.anomaly_thresholds_ = np.array(document["anomaly_thresholds"])
    hvt.n_features_in_ = len(hvt.space_.mean)
    if names is not None:
        hvt.feature_names_in_ = np.array(names, dtype=object)
    return hvt


def write_document(path: str | Path, kind: str, content: dict[str, Any]) -> None:
    """Replace the file in one step, so that a failed write leaves the old one."""
    text = json.dumps({"format": kind, "version": VERSION, **content}, default=lambda array: array.tolist())
    with replacing(Path(path)) as file:
        file.write(text.encode())


def read_document(path: str | Path, kind: str, build: Callable[[dict[str, Any]], Stored]) -> Stored:
    content = Path(path).read_bytes()
    try:
        document = json.loads(content)
        if document["format"] != kind:
            raise KeyError(kind)
        check_format(path, document["version"], VERSION)
        return build(document)
    except NewerFormat:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise RegimecastError(
            f"{path} is damaged, or is not a {kind}. Fit and save the map again."
        ) from error
