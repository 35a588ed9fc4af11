"""What the record says about the published forecast, in plain words."""

from functools import lru_cache

import numpy as np
import pandas as pd

from regimecast.evaluate.recession import BASE_RATE
from regimecast.evaluate.result import Backtest
from regimecast.evaluate.significance import CONFIDENCE, MIN_ORIGINS
from regimecast.models.registry import BENCHMARKS, PUBLISHED, YARDSTICK
from regimecast.panel import Panel
from regimecast.refresh.analysis import Analysis
from regimecast.refresh.track_record import TrackRecord
from regimecast.report.record_figures import rows_by_series
from regimecast.report.wording import NEGLIGIBLE, percent, skill_phrase, unit_of, when
from regimecast.support.phrases import count, period_word

COVERAGE_SLACK = 0.05
SKILL = f"skill_{YARDSTICK}"
RIVALS = {"no_change": "assuming no change", "autoregression": "an autoregression"}


def trust_answer(analysis: Analysis) -> list[str]:
    """A verdict, then the evidence for it."""
    backtest, live = analysis.backtest, live_sentences(analysis.record)
    if backtest.losses.empty or np.isnan((own := backtest.leaderboard.loc[PUBLISHED])[SKILL]):
        return ["It is untested", "No past forecast could be scored beside a benchmark.", *live]
    skill, origins = own[SKILL], backtest.common_origins
    rival = min(
        (name for name in BENCHMARKS if name != YARDSTICK), key=lambda name: own.fillna(1)[f"skill_{name}"]
    )
    over_rival, by_series = own[f"skill_{rival}"], series_scores(backtest)[SKILL].dropna()
    n_ahead, clear = int((by_series >= NEGLIGIBLE).sum()), _is_significant(backtest)

    if len(origins) < MIN_ORIGINS:
        verdict = "Its record is too short to judge"
    elif skill < NEGLIGIBLE:
        verdict = "It has not beaten a random walk"
    elif over_rival < NEGLIGIBLE:
        verdict = "It has beaten some benchmarks, not all"
    elif 2 * n_ahead <= len(by_series):
        verdict = "Ahead of benchmarks, on some series only"
    else:
        verdict = "It has beaten simple benchmarks" if clear else "Ahead of benchmarks, but not clearly"

    errors = (
        f"In {count(len(origins), 'past forecast')} ({origin_span(origins, backtest.per_year)}), its errors "
        f"were {skill_phrase(skill)} those of a random walk with drift"
    )
    errors += (
        f", and {skill_phrase(over_rival)} those of {RIVALS[rival]}." if np.isfinite(over_rival) else "."
    )
    if abs(skill) >= NEGLIGIBLE:
        errors += f" The gap to the random walk {'is unlikely to' if clear else 'could'} be chance."
    if len(by_series) > 1:
        errors += f" It beat the random walk on {n_ahead} of {len(by_series)} series."
    ranges = " ".join([coverage_sentence(backtest), *_weak_probabilities(analysis)])
    return [verdict, errors, ranges, basis_sentence(backtest), *live]


@lru_cache(maxsize=1)
def series_scores(backtest: Backtest) -> pd.DataFrame:
    """The published forecast's scores, by series."""
    scores = backtest.scores("series")
    return scores[scores.index.get_level_values(0) == PUBLISHED].droplevel(0)


def _is_significant(backtest: Backtest) -> bool:
    """The test averages the series in another way than the skill does, so both must point the same way."""
    test = backtest.diebold_mariano().set_index(["model", "benchmark"]).loc[PUBLISHED, YARDSTICK]
    ahead = backtest.leaderboard.loc[PUBLISHED, SKILL] > 0
    return bool(test["pvalue"] < 1 - CONFIDENCE and (test["statistic"] < 0) == ahead)


def _weak_probabilities(analysis: Analysis) -> list[str]:
    """Own up where the first screen's chances have done no better than historical frequencies."""
    backtest, outlook, weak = analysis.backtest, analysis.outlook, []
    if backtest.regimes["brier"].notna().any():
        horizon = headline_horizon(analysis)
        skill = backtest.regime_scores("horizon")["skill_long_run"].get(
            (outlook.regime_model, horizon), np.nan
        )
        weak += [f"a regime {count(horizon, period_word(analysis.panel))} ahead"] * bool(skill < NEGLIGIBLE)
    if outlook.recession and len(backtest.recession):
        brier = backtest.recession_scores()["brier"]
        weak += ["recession"] * bool(brier.get(outlook.recession_model, 0) >= brier.get(BASE_RATE, np.inf))
    return [f"Its chances of {' and of '.join(weak)} did no better than historical frequencies."] * bool(weak)


def headline_horizon(analysis: Analysis) -> int:
    """A year ahead, or as far as the forecast goes."""
    return min(analysis.settings.horizon, analysis.panel.per_year)


def coverage_sentence(backtest: Backtest, whose: str = "Its") -> str:
    coverage = backtest.leaderboard.loc[PUBLISHED, "coverage80"]
    if len(backtest.common_origins) < MIN_ORIGINS:
        reading = "which are few"
    elif abs(coverage - 0.8) <= COVERAGE_SLACK:
        reading = "about as they should"
    else:
        reading = "so they have been too narrow" if coverage < 0.8 else "so they have been on the wide side"
    return f"{whose} 80% ranges held {percent(coverage)} of the outcomes, {reading}."


def basis_sentence(backtest: Backtest) -> str:
    if backtest.basis == "true vintages":
        return "Each past forecast saw only the data as they stood at its date (true vintages)."
    return (
        f"Each past forecast saw only the data up to its date, with {backtest.basis}. "
        f"Later revisions to those data can flatter the record."
    )


def live_sentences(record: TrackRecord | None) -> list[str]:
    """The live record in one paragraph, if there is one."""
    if record is None:
        return []
    n = len(record.withdrawn)
    withdrawn = f" {count(n, 'publication')} {'was' if n == 1 else 'were'} withdrawn." * bool(n)
    return [scores_sentence(record) + withdrawn]


def scores_sentence(record: TrackRecord) -> str:
    scored = record.losses[record.losses["model"] == PUBLISHED]
    if scored.empty:
        return f"No {'replayed' if record.is_replay else 'live'} forecast has an outcome yet."
    own = record.scores().loc[PUBLISHED]
    skill, n_origins = own[SKILL], scored["origin"].nunique()
    errors = f"errors were {skill_phrase(skill)} the random walk's, and " * bool(np.isfinite(skill))
    return (
        f"{'In a replay of old data' if record.is_replay else 'Live'}, over "
        f"{count(n_origins, 'published forecast')} with outcomes, {errors}the 80% ranges held "
        f"{percent(own['coverage80'])}.{' It is early to judge by that.' * (n_origins < 12)}"
    )


def origin_span(origins: pd.DatetimeIndex, per_year: int) -> str:
    ends = pd.PeriodIndex([origins.min(), origins.max()], freq="M" if per_year == 12 else "Q")
    return " to ".join(dict.fromkeys(map(when, ends)))


def usual_miss(backtest: Backtest, panel: Panel, series: str, horizon: int, model: str) -> str:
    """The mean absolute error at one horizon over the common origins, in the series' shown unit."""
    unit, rows = unit_of(panel, series), rows_by_series(backtest).get((model, series))
    if not rows:
        return unit.gap(np.nan)
    # A quarterly series has an outcome in only one month of three.
    slack = 2 if series in panel.release_lags else 0
    kept = (horizon - slack <= rows["horizon"]) & (rows["horizon"] <= horizon) & ~np.isnan(rows["actual"])
    kept[kept] = np.isin(rows["origin"][kept], backtest.common_origins.to_numpy())
    misses = np.abs(unit.convert(rows["actual"][kept]) - unit.convert(rows["point"][kept]))
    return unit.gap(misses.mean() if len(misses) else np.nan)
