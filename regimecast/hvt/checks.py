"""What an HVT refuses, in words that name the cause."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError, suggest

MOST_CELLS = 2000
"""A layout's time and memory grow with the square of the cell count."""
CHOICES = {
    "method": ("kmeans", "kmedians", "kmedoids"),
    "distance": ("l1", "l2"),
    "error_metric": ("max", "mean"),
    "projection": ("sammon", "tsne", "umap"),
}
NUMBERS = (
    "n_cells",
    "depth",
    "n_factors",
    "n_regimes",
    "quant_error",
    "min_compression",
    "anomaly_threshold",
)


def check_parameters(parameters: dict[str, Any]) -> None:
    for name, choices in CHOICES.items():
        if (value := parameters[name]) not in choices:
            raise RegimecastError(f"{name} cannot be {value!r}. {suggest(str(value), choices)}")
    for name in NUMBERS:
        value, is_count = parameters[name], name.startswith("n_") or name == "depth"
        if value is None and name not in ("depth", "quant_error"):
            continue
        if not (isinstance(value, Integral if is_count else Real) and parameters[name] > 0):
            kind = "whole number" if is_count else "number"
            raise RegimecastError(f"{name} must be a positive {kind}, not {value!r}.")
    if (parameters["min_compression"] or 0) > 1:
        raise RegimecastError("min_compression is a share of at most 1, such as 0.8.")
    if (parameters["n_cells"] or 0) > MOST_CELLS:
        raise RegimecastError(f"n_cells cannot exceed {MOST_CELLS}. For more cells, raise depth.")


def check_columns(table: pd.DataFrame) -> None:
    if table.dtypes.eq(float).all() and np.isfinite(table.to_numpy()).all():
        return
    for name, column in table.items():
        try:
            if column.dtype.kind in "Mmc":
                raise TypeError
            finite = np.isfinite(column.to_numpy(float, na_value=np.nan))
        except (TypeError, ValueError):
            raise RegimecastError(
                f"Column {name} is not numeric. Drop it, or encode it with pandas.get_dummies."
            ) from None
        if not finite.all():
            raise RegimecastError(
                f"Column {name} is NaN or infinite in row {table.index[finite.argmin()]}. Fill or drop it."
            )
