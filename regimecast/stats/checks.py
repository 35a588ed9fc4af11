"""Checks on the arguments and data that the map and the model families are given."""

from collections.abc import Sequence
from functools import cache
from numbers import Integral
from typing import get_type_hints

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import TypeAdapter, ValidationError

from regimecast.errors import RegimecastError, suggest


def check_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise RegimecastError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise RegimecastError(f"{name} cannot be {value!r}. {suggest(str(value), choices)}")


def check_options(model: object, *names: str) -> None:
    """Hold a dataclass's arguments to their annotations."""
    for name in names:
        try:
            _validator(type(model), name).validate_python(value := getattr(model, name))  # type: ignore[arg-type]
        except ValidationError as error:
            raise RegimecastError(f"{name} cannot be {value!r}. {error.errors()[0]['msg']}.") from None


@cache
def _validator(owner: type, name: str) -> TypeAdapter:
    return TypeAdapter(get_type_hints(owner, include_extras=True)[name])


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


def check_time_order(values: object) -> None:
    """Many downloads list the newest date first, and a model of those rows would forecast the past."""
    dates = getattr(values, "index", None)
    if not isinstance(dates, pd.DatetimeIndex | pd.PeriodIndex):
        return
    if dates.is_monotonic_decreasing and not dates.is_monotonic_increasing:
        raise RegimecastError("The dates run newest first. Put them in time order with sort_index().")


def as_series(values: ArrayLike, model: str, minimum: int, gaps: bool = False) -> np.ndarray:
    """Return one series as floats. It has at least `minimum` values, and NaN only if `gaps` allows."""
    check_time_order(values)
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
        given = set(table.columns)
        if absent := [label for label in columns if label not in given]:
            raise RegimecastError(f"{model} was fitted with column {absent[0]}. Pass a table that has it.")
        table = table[columns]
    check_columns(table)
    return pd.DataFrame(table.to_numpy(float, copy=True), table.index, table.columns, copy=False)


def paired(predictors: ArrayLike, target: ArrayLike, model: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Return predictors and a target, which may have NaN, on the same periods."""
    table = as_table(predictors, model)
    series = as_series(_as_floats(target, model), model, minimum=2, gaps=True)
    indexes = [given.index for given in (predictors, target) if isinstance(given, pd.DataFrame | pd.Series)]
    if len(table) != len(series) or (len(indexes) == 2 and not indexes[0].equals(indexes[1])):
        raise RegimecastError(f"{model} needs the same periods in the predictors and the target. Align them.")
    return table, series


def _as_floats(values: ArrayLike, model: str) -> np.ndarray:
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise RegimecastError(f"{model} takes numbers only ({error}). Remove the rest.") from None
