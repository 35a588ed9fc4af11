"""What-if forecasts: the published paths, conditioned on assumptions."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError, suggest
from regimecast.evaluate.regimes import covers_map, regime_table, regimes_of_paths
from regimecast.forecast import Forecast, forecast_table
from regimecast.markov.state_map import StateMap
from regimecast.models.coherence import made_coherent
from regimecast.models.forecaster import generator_for
from regimecast.models.registry import PUBLISHED
from regimecast.models.run import forecast_with
from regimecast.scenarios.extrapolation import (
    Move,
    unlikely_results,
    unlikely_value,
    unseen_move,
    unseen_together,
)
from regimecast.settings import Settings
from regimecast.settings.scenario import Assumption, Shock
from regimecast.stats.conditioning import condition

CAVEAT = (
    "This is a conditional forecast, not a causal effect: it shows what has tended to go with these "
    "assumptions, not what they would bring about."
)


@dataclass(frozen=True, eq=False)
class Scenario:
    """A conditional forecast beside its baseline.

    Attributes
    ----------
    assumptions, warnings : tuple of str
        What was assumed, and which of it lies far outside what the model has seen, in plain words.
    """

    state_map: StateMap
    baseline: Forecast
    conditional: Forecast
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """Rows as in forecast.parquet, for the models `baseline` and `scenario`."""
        return pd.concat(
            [forecast_table(name, forecast) for name, forecast in self._sides.items()], ignore_index=True
        )

    @property
    def regime_probabilities(self) -> dict[str, pd.DataFrame]:
        """(period, regime) tables for `baseline` and `scenario`; empty unless most series are forecast."""
        if not covers_map(self.baseline, self.state_map):
            return {}
        return {
            name: regime_table(regimes_of_paths(side, self.state_map), side)
            for name, side in self._sides.items()
        }

    @property
    def _sides(self) -> dict[str, Forecast]:
        return {"baseline": self.baseline, "scenario": self.conditional}


def run_scenario(state_map: StateMap, settings: Settings) -> Scenario:
    """Apply `settings.scenario` to the published forecast: the starting regime, then shocks, then paths."""
    asked, panel = settings.scenario, state_map.panel
    if not (asked.assume or asked.shocks or asked.start_regime):
        raise RegimecastError("The scenario is empty. Give an assumed path, a shock or a starting regime.")
    named = [item.series for item in asked.assume] + [item.series for item in asked.shocks]
    for name in named:
        if name not in panel.series:
            raise RegimecastError(
                f"The scenario names {name}, which is not in the panel. {suggest(name, panel.series)}"
            )
    if not set(named) <= set(panel.targets):
        panel = replace(panel, targets=tuple(dict.fromkeys((*panel.targets, *named))))

    baseline = forecast_with(PUBLISHED, panel, settings)
    paths, words, warnings = baseline.working, [], []
    if asked.start_regime:
        rng = generator_for(settings.seed, "scenario", panel)
        paths = condition(paths, _regime_start(baseline, state_map, asked.start_regime, rng))
        words.append(
            f"The next quarter moves as in past spells of {state_map.regime_names[asked.start_regime]}."
        )
    jumps = np.full(paths.shape[1:], np.nan)
    for shock in asked.shocks:
        step, column, jump = _place(baseline, shock)
        jumps[step, column] = np.nan_to_num(jumps[step, column]) + jump
        words.append(f"{panel.title(shock.series)} jumps by {_amount(shock)} in {baseline.periods[step]}.")
        warnings += unseen_move(panel, Move(shock.series, jump, 1))

    assumed, moves = _assumed_values(baseline, asked.assume, jumps), []
    for assumption in asked.assume:
        steps, column, value = _assumed_steps(baseline, assumption)
        words.append(_describe(baseline, assumption, baseline.periods[steps[-1]]))
        n_periods = int(baseline.horizons[steps[-1]] + panel.lags[panel.target_columns[column]])
        moves.append(Move(assumption.series, value - _latest(baseline, column), n_periods))
        warnings += unseen_move(panel, moves[-1]) or unlikely_value(baseline, steps[-1], column, value)
    coherent = made_coherent(Forecast(panel, condition(_shocked(paths, jumps), assumed)))
    conditional = Forecast(panel, np.where(np.isnan(assumed), coherent.working, assumed))
    warnings = warnings or unseen_together(panel, moves) or unlikely_results(baseline, conditional, named)
    return Scenario(state_map, baseline, conditional, tuple(words), tuple(warnings))


def _regime_start(
    baseline: Forecast, state_map: StateMap, regime: int, rng: np.random.Generator
) -> np.ndarray:
    """Give each path, for its first quarter, the steps of a past quarter that ended in the regime."""
    panel = baseline.panel
    if regime not in state_map.regime_names:
        choices = "; ".join(f"{number}: {name}" for number, name in state_map.regime_names.items())
        raise RegimecastError(f"There is no regime {regime}. Choose from {choices}.")
    length, first = min(panel.per_year // 4, baseline.horizon), panel.n_nowcast
    months = state_map.states.index[state_map.states["regime"] == regime]
    if months.empty:
        raise RegimecastError(f"No month lies in regime {regime}. Choose another.")
    ends = rng.choice(panel.levels.index.get_indexer(months), baseline.n_paths)
    steps = panel.steps[list(baseline.series)]
    # Where a series has no step in that quarter, its usual one stands in.
    quarters = steps.fillna(steps.mean()).to_numpy()[np.maximum(ends[:, None] + np.arange(1 - length, 1), 0)]
    start = (
        baseline.working[:, first - 1, None] if first else panel.working.to_numpy()[-1, panel.target_columns]
    )
    assumed = np.full(baseline.working.shape, np.nan)
    assumed[:, :first] = baseline.working[:, :first]
    assumed[:, first : first + length] = start + quarters.cumsum(axis=1)
    return assumed


def _shocked(paths: np.ndarray, jumps: np.ndarray) -> np.ndarray:
    """Shift series from the steps of their (step, target) `jumps` onwards, which are NaN where there is none.

    The past and the series shocked before stay put, and the others follow by regression.
    """
    given = ~np.isnan(jumps)
    for step in np.flatnonzero(given.any(axis=1)):
        assumed = np.where(given[: step + 1].any(axis=0), paths, np.nan)
        assumed[:, step:] += np.nan_to_num(jumps[step])
        paths = np.concatenate([paths[:, :step], condition(paths, assumed)[:, step:]], axis=1)
    return paths


def _assumed_values(baseline: Forecast, assumptions: Iterable[Assumption], jumps: np.ndarray) -> np.ndarray:
    """The (step, target) working values that are pinned, and NaN elsewhere."""
    assumed = np.full(jumps.shape, np.nan)
    for assumption in assumptions:
        steps, column, value = _assumed_steps(baseline, assumption)
        if (np.abs(assumed[steps, column] - value) > 1e-12).any():
            raise RegimecastError(f"Two assumptions disagree about {assumption.series}. Remove one.")
        if assumption.hold and len(shocked := steps[~np.isnan(jumps[steps, column])]):
            raise RegimecastError(
                f"{assumption.series} is both held and shocked in {baseline.periods[shocked[0]]}. Remove one."
            )
        assumed[steps, column] = value
    return assumed


def _place(baseline: Forecast, shock: Shock) -> tuple[int, int, float]:
    """A shock's step, column and size on the working scale."""
    column = baseline.series.index(shock.series)
    step = _step_of(baseline, shock.month or str((baseline.origin + 1).asfreq("M")), column)
    centre = float(np.median(baseline.working[:, step, column]))
    return step, column, _changed(baseline, shock, centre) - centre


def _assumed_steps(baseline: Forecast, assumption: Assumption) -> tuple[np.ndarray, int, float]:
    """The steps that an assumption pins, its column, and the working value there."""
    column = baseline.series.index(assumption.series)
    steps = _open_steps(baseline, column)
    last = _step_of(baseline, assumption.by, column) if assumption.by else steps[-1]
    latest = _latest(baseline, column)
    if assumption.hold:
        return steps[steps <= last], column, latest
    if assumption.level is not None:
        return np.array([last]), column, _working(baseline, assumption.series, assumption.level)
    return np.array([last]), column, _changed(baseline, assumption, latest)


def _changed(baseline: Forecast, item: Assumption | Shock, start: float) -> float:
    level = np.exp(start) if baseline.panel.transforms[item.series].log else start
    return _working(
        baseline, item.series, level + abs(level) * (item.change_pct or 0) / 100 + (item.change or 0)
    )


def _working(baseline: Forecast, name: str, level: float) -> float:
    if not baseline.panel.transforms[name].log:
        return level
    if level <= 0:
        raise RegimecastError(
            f"{name} is modelled in logs, so it cannot be {level:g}. Assume a positive level."
        )
    return float(np.log(level))


def _open_steps(baseline: Forecast, column: int) -> np.ndarray:
    if not len(steps := np.flatnonzero(baseline.unknown[:, column])):
        raise RegimecastError(
            f"{baseline.series[column]} has no value due by {baseline.periods[-1]}. Choose a longer horizon."
        )
    return steps


def _latest(baseline: Forecast, column: int) -> float:
    return float(baseline.panel.working[baseline.series[column]].dropna().iloc[-1])


def _step_of(baseline: Forecast, month: str, column: int) -> int:
    """The step that holds a month's value, which for a quarterly series is its quarter's."""
    periods, period = baseline.periods[_open_steps(baseline, column)], pd.Period(month, "M")
    if baseline.series[column] in baseline.panel.release_lags:
        period = period.asfreq("Q")
    period = period.asfreq(periods.freq)
    if period not in periods:
        raise RegimecastError(
            f"{baseline.series[column]} is forecast from {periods[0]} to {periods[-1]}, not in {month}. "
            "Choose a month in that span, or a longer horizon."
        )
    return baseline.periods.get_loc(period)


def _amount(item: Assumption | Shock) -> str:
    return f"{item.change_pct:+g}%" if item.change_pct is not None else f"{item.change:+g}"


def _describe(baseline: Forecast, assumption: Assumption, period: pd.Period) -> str:
    title = baseline.panel.title(assumption.series)
    if assumption.hold:
        return f"{title} stays at its latest level through {period}."
    if assumption.level is not None:
        return f"{title} is {assumption.level:g} in {period}."
    return f"{title} moves by {_amount(assumption)} from its latest level by {period}."
