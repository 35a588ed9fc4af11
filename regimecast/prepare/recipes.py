"""How each series of the panel is made from the source's columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regimecast.errors import RegimecastError, suggest
from regimecast.panel import Derivation, SeriesInfo
from regimecast.panel.frequency import Frequency, infer_frequency, to_months
from regimecast.prepare.outliers import OutlierRule
from regimecast.prepare.scale import looks_like_a_rate, on_grid
from regimecast.settings import Settings
from regimecast.settings.data import SeriesSettings
from regimecast.sources.observations import RawSeries

_RATE_UNITS = ("percent", "per cent", "%", "basis point")
_UNLOGGED_CODES = (1, 2, 3)


@dataclass(frozen=True)
class Input:
    """One column of the source, and how it reaches the calendar."""

    column: str
    frequency: Frequency
    aggregate: str
    release_lag: int

    def periods(self, series: RawSeries, per_year: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the periods at which values stand in the panel, and those values."""
        months, values = to_months(self.column, series, self.frequency, self.aggregate)
        return months // (12 // per_year), values


@dataclass(frozen=True)
class Recipe:
    name: str
    inputs: tuple[Input, ...]
    how: SeriesSettings
    info: SeriesInfo
    named: bool
    """The user asked for this series, so it may not be dropped quietly."""
    in_basis_points: bool
    """Its first values have at most two decimals, as interest rates are quoted."""

    @cached_property
    def is_rate(self) -> bool:
        """Whether its units or its making say that changes mean more as differences than as ratios."""
        by_units = any(word in self.info.units.lower() for word in _RATE_UNITS)
        return by_units or self.info.code in _UNLOGGED_CODES or self.how.spread is not None

    @cached_property
    def frequency(self) -> Frequency:
        """That of the slowest input."""
        order = ["daily", "weekly", "monthly", "quarterly", "yearly"]
        return max((part.frequency for part in self.inputs), key=order.index)

    @property
    def has_readings(self) -> bool:
        """Whether single days or weeks are on the scale of the months, which adjusted ones are not."""
        return self.frequency in ("daily", "weekly") and not (self.how.seasonal or self.how.hp)

    @property
    def release_lag(self) -> int:
        """That of the last quarterly input to appear."""
        return max((part.release_lag for part in self.inputs if part.frequency == "quarterly"), default=0)

    @cached_property
    def outlier_rule(self) -> OutlierRule | None:
        chosen = self.how.outliers
        if chosen is None or chosen.rule == "none":
            return None
        return OutlierRule(chosen.rule, chosen.threshold, chosen.replace)

    def takes_logs(self, values: np.ndarray, per_year: int) -> bool:
        """Whether changes mean more as ratios: by the units or the code, else by these values."""
        if self.is_rate or (values <= 0).any():
            return False
        is_described = bool(self.info.units or self.info.code)
        return is_described or not looks_like_a_rate(values, per_year, self.in_basis_points)

    @property
    def bounds(self) -> tuple[float, float] | None:
        """None where the data must tell. A spread may turn negative, whatever its past."""
        if not (self.how.bounds or self.how.spread):
            return None
        low, high = self.how.bounds or (None, None)
        return -np.inf if low is None else low, np.inf if high is None else high

    def combine(self, parts: list[np.ndarray]) -> np.ndarray:
        """Return the series from its inputs on one calendar. A ratio to zero is infinite."""
        if self.how.ratio:
            with np.errstate(divide="ignore", invalid="ignore"):
                return np.where((parts[1] == 0) & ~np.isnan(parts[0]), np.inf, parts[0] / parts[1])
        return parts[0] - parts[1] if self.how.spread else parts[0]


def derivations(recipes: list[Recipe]) -> dict[str, Derivation]:
    """The spreads and ratios whose two inputs are among these series, all three as the source has them."""
    plain = [one for one in recipes if not (one.how.seasonal or one.how.hp)]
    names = {one.inputs[0]: one.name for one in plain if len(one.inputs) == 1}
    return {
        one.name: Derivation((names[one.inputs[0]], names[one.inputs[1]]), is_ratio=bool(one.how.ratio))
        for one in plain
        if len(one.inputs) == 2 and all(part in names for part in one.inputs)
    }


def make_recipes(columns: Mapping[str, RawSeries], settings: Settings) -> list[Recipe]:
    """Return a recipe for each series that the settings choose, given the source's newest `columns`."""
    listed = settings.series or {}
    others = columns if settings.keep_other_series or not listed else ()
    chosen = dict.fromkeys(others, SeriesSettings()) | listed
    for target in settings.targets or ():
        if target not in chosen:
            raise RegimecastError(f"The target {target} is not among the series. {suggest(target, chosen)}")

    def make_input(column: str, user: SeriesSettings) -> Input:
        if column not in columns:
            raise RegimecastError(f"The source has no series {column}. {suggest(column, columns)}")
        # A derived series takes its input as the panel has it, if the panel has it.
        how = chosen.get(column, user) if user.spread or user.ratio else user
        return Input(column, infer_frequency(columns[column].dates), how.aggregate, how.release_lag)

    recipes = []
    for name, how in chosen.items():
        inputs = tuple(make_input(column, how) for column in how.inputs(name))
        info = _describe(how, [columns[part.column].info for part in inputs])
        transform = settings.prepare.transform if how.transform == "auto" else how.transform
        how = how.model_copy(
            update={"transform": transform, "outliers": how.outliers or settings.prepare.outliers}
        )
        if transform == "fred_md" and info.code is None:
            raise RegimecastError(f"{name} has no FRED-MD code. Give it another transform, such as adf.")
        named = name in listed or name in (settings.targets or ())
        in_basis_points = bool(on_grid(columns[inputs[0].column].values[:12], 0.01).all())
        recipes.append(Recipe(name, inputs, how, info, named, in_basis_points))
    return recipes


def _describe(how: SeriesSettings, parts: list[SeriesInfo]) -> SeriesInfo:
    info = parts[0]
    if how.spread:
        info = SeriesInfo(" minus ".join(how.spread), info.units)
    elif how.ratio:
        info = SeriesInfo(" over ".join(how.ratio), "Ratio")
    return replace(info, title=how.title or info.title, units=how.units or info.units)
