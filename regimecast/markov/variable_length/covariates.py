"""Covariates as standardised numbers, coded the same way in training and afterwards."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import qr

from regimecast.errors import RegimecastError

MAX_LEVELS = 100


class CovariateCoding:
    """A numeric column stays one column. Any other gives an indicator for each level but its first.

    Columns that are constant, or that others determine, say nothing and are left out.
    """

    def __init__(self, covariates: ArrayLike | None) -> None:
        table = _as_table(covariates)
        self.columns = list(table)
        self.levels = {
            name: pd.Categorical(column).remove_unused_categories().categories
            for name, column in table.items()
            if not pd.api.types.is_numeric_dtype(column)
        }
        for name, levels in self.levels.items():
            if len(levels) > MAX_LEVELS:
                raise RegimecastError(
                    f"Covariate {name} is not numeric and has over {MAX_LEVELS} levels. Convert or drop it."
                )
        numbers = self._numbers(table).replace([np.inf, -np.inf], np.nan)
        numbers = numbers.loc[:, numbers.max() > numbers.min()]
        if not numbers.empty:
            scores = ((numbers - numbers.mean()) / numbers.std()).fillna(0)
            triangle, order = qr(scores.to_numpy(), mode="r", pivoting=True)
            rank = (np.abs(triangle.diagonal()) > 1e-7 * abs(triangle[0, 0])).sum()
            numbers = numbers.iloc[:, np.sort(order[:rank])]
        self.names = list(numbers)
        self.mean, self.scale = numbers.mean().to_numpy(), numbers.std().to_numpy()

    def encode(self, covariates: ArrayLike | None, needed: np.ndarray) -> np.ndarray:
        """Return an array of shape (n, len(names)). The rows marked `needed` must be complete."""
        table = _as_table(covariates)
        if len(table) != len(needed):
            raise RegimecastError(
                f"The covariates have {len(table)} rows, but {len(needed)} are needed: one for each symbol."
            )
        if not isinstance(covariates, pd.DataFrame) and table.shape[1] == len(self.columns):
            table = table.set_axis(self.columns, axis=1)
        if absent := [name for name in self.columns if name not in table]:
            raise RegimecastError(f"Covariate {absent[0]} is absent. Pass the columns used in training.")
        table = table[self.columns]
        for row, column in np.argwhere(table.isin([np.inf, -np.inf]) | table.isna()):
            if needed[row]:
                raise RegimecastError(
                    f"Covariate {self.columns[column]} has no finite value at {table.index[row]}. "
                    "Fill it, or make that row's symbol missing."
                )
        return (self._numbers(table)[self.names].to_numpy() - self.mean) / self.scale

    def _numbers(self, table: pd.DataFrame) -> pd.DataFrame:
        numbers = {}
        for name, column in table.items():
            if name not in self.levels:
                if not pd.api.types.is_numeric_dtype(column):
                    raise RegimecastError(f"Covariate {name} held numbers in training. Pass numbers.")
                numbers[name] = column.to_numpy(float, na_value=np.nan)
                continue
            codes = self.levels[name].get_indexer(column)
            if unknown := column[(codes < 0) & column.notna().to_numpy()].tolist():
                raise RegimecastError(
                    f"Covariate {name} was never {unknown[0]!r} in training. Refit with it."
                )
            for code, level in enumerate(self.levels[name][1:], start=1):
                numbers[f"{name}={level}"] = codes == code
        return pd.DataFrame(numbers, range(len(table)), dtype=float)


def _as_table(covariates: ArrayLike | None) -> pd.DataFrame:
    if covariates is None:
        raise RegimecastError("COVLMC needs covariates. Pass one row for each symbol, or use VLMC.")
    table = pd.DataFrame(covariates).infer_objects()
    if table.columns.has_duplicates:
        raise RegimecastError("Two covariates have the same name. Rename one.")
    return table.rename(columns=lambda name: f"x{name}" if isinstance(name, int) else name)
