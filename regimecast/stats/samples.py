"""Checks on the data and options that the model families are given."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import ValidationError

from regimecast.errors import RegimecastError
from regimecast.settings.section import Section


def check_options(model: object, section: type[Section]) -> None:
    """Hold a model's arguments to the limits of the settings of the same names."""
    try:
        section.model_validate(
            {key: value for key, value in vars(model).items() if key in section.model_fields}
        )
    except ValidationError as error:
        fault = error.errors()[0]
        raise RegimecastError(f"{fault['loc'][0]} cannot be {fault['input']!r}. {fault['msg']}.") from None


def check_horizon(horizon: int) -> None:
    if horizon < 1:
        raise RegimecastError(f"The horizon cannot be {horizon}. Give 1 or more.")


def as_series(values: ArrayLike, model: str, minimum: int, gaps: bool = False) -> np.ndarray:
    """Return one series as floats. It has at least `minimum` values, and NaN only if `gaps` allows."""
    series = _as_floats(values, model)
    if series.ndim == 2 and series.shape[1] == 1:
        series = series[:, 0]
    if series.ndim != 1:
        raise RegimecastError(f"{model} takes one series, not shape {series.shape}. Pass one column.")
    unusable = np.isinf(series) if gaps else ~np.isfinite(series)
    if unusable.any():
        row = unusable.argmax()
        raise RegimecastError(f"{model} cannot use {series[row]} at position {row}. Drop or fill it.")
    if (n_known := np.isfinite(series).sum()) < minimum:
        raise RegimecastError(f"{model} needs {minimum} values, but has {n_known}. Give it a longer history.")
    return series


def as_table(values: ArrayLike, model: str, columns: pd.Index | None = None) -> pd.DataFrame:
    """Return a complete table of floats, a row for each period. `columns` are those it was fitted on."""
    labelled = isinstance(values, pd.DataFrame)
    table = pd.DataFrame(values)
    if columns is not None and not labelled and table.shape[1] == len(columns):
        table.columns = columns
    if columns is not None and not table.columns.equals(columns):
        if not columns.isin(table.columns).all():
            raise RegimecastError(f"{model} was fitted on {len(columns)} other columns. Pass those.")
        table = table[columns]
    numbers = _as_floats(table, model)
    if not np.isfinite(numbers).all():
        row, column = np.argwhere(~np.isfinite(numbers))[0]
        place = f"column {table.columns[column]}, row {table.index[row]}"
        raise RegimecastError(f"{model} cannot use {numbers[row, column]} in {place}. Drop or fill it.")
    return pd.DataFrame(numbers, table.index, table.columns, copy=False)


def paired(predictors: ArrayLike, target: ArrayLike, model: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Return predictors and a target, which may have NaN, on the same periods."""
    table, series = as_table(predictors, model), as_series(target, model, minimum=2, gaps=True)
    labelled = isinstance(predictors, pd.DataFrame) and isinstance(target, pd.Series)
    if len(table) != len(series) or (labelled and not table.index.equals(pd.Series(target).index)):
        raise RegimecastError(f"{model} needs the same periods in the predictors and the target. Align them.")
    return table, series


def mean_and_scale(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation. A constant column's is infinite, so it scales to zero."""
    mean, scale = values.mean(axis=0), values.std(axis=0)
    return mean, np.where(scale > 1e-12 * np.abs(mean), scale, np.inf)


def _as_floats(values: ArrayLike, model: str) -> np.ndarray:
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise RegimecastError(f"{model} takes numbers only ({error}). Remove the rest.") from None
