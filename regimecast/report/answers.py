"""The first screen: where the economy is, what was like it, where it is heading, and how sure that is."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regimecast.evaluate.chronology import Chronology
from regimecast.evaluate.recession import NOW, YEAR
from regimecast.markov.state_map import StateMap
from regimecast.models.registry import PUBLISHED
from regimecast.refresh.analysis import Analysis
from regimecast.report import style
from regimecast.report.blocks import Cell, Table, series_cell
from regimecast.report.data_figures import known_values
from regimecast.report.forecast_figures import fan_quantiles, shown_moves, shown_paths
from regimecast.report.series import recession_spans, shown_history
from regimecast.report.trust import headline_horizon, trust_answer, usual_miss
from regimecast.report.wording import (
    chance,
    headline_series,
    percent,
    regime_name,
    unit_of,
    usual_scale,
    when,
)
from regimecast.support.phrases import period_word

N_ANALOGUES, YEARS_APART = 3, 2
LIKENESS = ((0.5, "close"), (1.0, "fair"), (np.inf, "loose"))
"""By the root mean square distance, in standard deviations."""
SPARK_WIDTH, SPARK_HEIGHT, SPARK_YEARS = 120, 30, 3


@dataclass(frozen=True)
class Headline:
    """One series' row. `past`, `median` and `band` are the points of a small SVG fan chart."""

    series: Cell
    latest: Cell
    forecast: str
    range: str
    miss: str
    past: str
    median: str
    band: str


@dataclass(frozen=True)
class Strip:
    """A time line, with places and widths in per cent of its length."""

    colour: str
    spells: list[tuple[float, float]]
    recessions: list[tuple[float, float]]
    analogues: list[float]
    years: list[tuple[float, int]]


@dataclass(frozen=True)
class Answers:
    """Each list of sentences opens with the short answer."""

    now: list[str]
    strip: Strip
    analogues: Table
    heading: list[str]
    target: str
    headlines: list[Headline]
    trust: list[str]


def answer(analysis: Analysis, chronology: Chronology | None) -> Answers:
    state_map, panel = analysis.state_map, analysis.panel
    names, horizon = headline_series(panel), headline_horizon(analysis)
    analogues = closest_periods(state_map)
    return Answers(
        now=_now(state_map, names),
        strip=_strip(state_map, chronology, analogues.index),
        analogues=_analogue_table(state_map, chronology, analogues),
        heading=_heading(analysis, horizon, names[0]),
        target=when(panel.origin + horizon),
        headlines=[_headline(analysis, name, horizon) for name in names],
        trust=trust_answer(analysis),
    )


def closest_periods(state_map: StateMap) -> pd.Series:
    """The distances of the periods most like the latest: closest first, and years from it and each other."""
    rows = state_map.hvt.space_.apply(state_map.features.to_numpy())
    distances = np.sqrt(((rows - rows[-1]) ** 2).sum(axis=1) / (rows.var(axis=0).sum() or 1))
    ordinals, apart = state_map.features.index.asi8, YEARS_APART * state_map.panel.per_year
    chosen = [len(rows) - 1]
    while len(chosen) <= N_ANALOGUES:
        free = np.flatnonzero((np.abs(ordinals[:, None] - ordinals[chosen]) >= apart).all(axis=1))
        if not len(free):
            break
        chosen.append(free[distances[free].argmin()])
    return pd.Series(distances[chosen[1:]], state_map.features.index[chosen[1:]])


def _now(state_map: StateMap, names: list[str]) -> list[str]:
    panel, regimes = state_map.panel, state_map.states["regime"]
    word, same = period_word(panel), (regimes == regimes.iloc[-1]).to_numpy()
    stay = len(same) if same.all() else int(same[::-1].argmin())
    since = f"since {when(regimes.index[-stay], full=True)}" if stay > 1 else f"since this {word}"
    label, own = regime_name(state_map, regimes.iloc[-1]), state_map.latest_name
    share = f"covers {percent(same.mean())} of the {word}s since {regimes.index[0].year}"
    sentences = [
        _capital(own),
        f"It has been in this regime {since}. The regime, one of {state_map.n_regimes}, {share}."
        if own == label
        else f"{_capital(since)} it has been nearest to the regime “{label}”. "
        f"That regime, one of {state_map.n_regimes}, {share} and is named after their average.",
    ]
    histories = {name: values for name in names if len(values := known_values(panel, name)) > 1}
    ranks = {
        name: float((values[:-1] < values[-1]).mean() + (values[:-1] <= values[-1]).mean()) / 2
        for name, values in histories.items()
    }
    if ranks:
        name = max(ranks, key=lambda name: abs(ranks[name] - 0.5))
        unit, rank = unit_of(panel, name), ranks[name]
        side, beyond = ("higher", rank) if rank > 0.5 else ("lower", 1 - rank)
        sentences.append(
            f"{'The reading that stands out' if len(names) > 1 else 'The latest reading'}: "
            f"{panel.title(name)}, {unit.phrase(histories[name][-1])}, {side} than in "
            f"{percent(np.floor(100 * beyond) / 100)} of past {word}s."
        )
    if state_map.states["anomaly"].iloc[-1]:
        sentences.append(f"The latest {word} is unlike almost any before it, so history is a weak guide.")
    return sentences


def _analogue_table(state_map: StateMap, chronology: Chronology | None, analogues: pd.Series) -> Table:
    if analogues.empty:
        return Table("None to compare with", [], [], f"The map covers under {YEARS_APART} years.")
    panel, regimes = state_map.panel, state_map.states["regime"]
    today = panel.origin.asfreq("M", "end")
    slumps = chronology.follows(analogues.index, today) == 1 if chronology else [False] * len(analogues)
    rows: list[list[Cell]] = []
    for (period, distance), slump in zip(analogues.items(), slumps, strict=True):
        later = regimes.get(period + panel.per_year)
        then = "not mapped" if later is None else regime_name(state_map, later)
        then = "the same regime as now" if later == regimes.iloc[-1] else then
        likeness = next(word for limit, word in LIKENESS if distance < limit)
        rows.append(
            [
                when(period),
                likeness,
                (_capital(then), "with a recession in that year") if slump else _capital(then),
            ]
        )
    closest = when(analogues.index[0], full=True)
    title = (
        f"{closest} comes closest"
        if analogues.iloc[0] < LIKENESS[1][0]
        else f"None closely; {closest} is nearest"
    )
    note = f"Matched on all series at once, leaving out the last {YEARS_APART} years."
    return Table(title, ["Period", "Match", "Regime a year later"], rows, note, n_text=3)


def _heading(analysis: Analysis, horizon: int, lead: str) -> list[str]:
    state_map, outlook, panel = analysis.state_map, analysis.outlook, analysis.panel
    chances = outlook.regime_probabilities.iloc[horizon - 1]
    current, target = state_map.states["regime"].iloc[-1], when(panel.origin + horizon, full=True)
    if chances.max() > 0.5:
        short = "Probably the same regime" if chances.idxmax() == current else "Probably a different regime"
    else:
        short = "Probably a different regime" if chances[current] < 0.35 else "No regime stands out"
    sentences = [f"{short} in {target}", f"The chance of the current regime is {chance(chances[current])}."]
    if len(others := chances.drop(current)) and others.max() >= 0.05:
        rival = regime_name(state_map, others.idxmax())
        sentences.append(f"The likeliest alternative is “{rival}”, at {chance(others.max())}.")
    if outlook.recession:
        now, year = map(chance, outlook.recession_by_horizon[[NOW, YEAR]])
        sentences.append(f"Recession within 12 months: {year}. Under way now: {now}.")
    if analysis.changes and len((moves := shown_moves(analysis.changes, panel, lead))["date"]):
        unit, date = unit_of(panel, lead), pd.Period(moves["date"][-1], panel.origin.freq)
        sentences.append(
            f"Since the last refresh, the {when(date)} forecast of {panel.title(lead)} went from "
            f"{unit.shown(moves['previous'][-1])} to {unit.shown(moves['current'][-1])}."
        )
    return sentences


def _headline(analysis: Analysis, name: str, horizon: int) -> Headline:
    panel, forecast = analysis.panel, analysis.outlook.published
    # Up to a year ahead, a level's errors are those of its yearly change.
    scale = usual_scale(panel, name)
    unit, paths = unit_of(panel, name, scale), shown_paths(forecast, name, scale)[1]
    column = forecast.series.index(name)
    lag = int(panel.lags[panel.target_columns[column]])
    horizons = np.append(-lag, forecast.horizons[forecast.unknown[:, column]])
    horizons = horizons[horizons <= horizon]
    fan = fan_quantiles(paths[: len(horizons)])
    low, median, high = fan[0.1], fan[0.5], fan[0.9]
    history = shown_history(panel, name, scale)[0]
    past = history[: len(history) - lag][-SPARK_YEARS * panel.per_year :]

    x = np.linspace(0, SPARK_WIDTH, len(past) + lag + horizons[-1])
    ahead, everything = x[len(past) - 1 + lag + horizons], np.concatenate([past, low, high])
    top, bottom = np.nanmax(everything), np.nanmin(everything)

    def points(x: np.ndarray, y: np.ndarray) -> str:
        y = SPARK_HEIGHT * (top - y) / (top - bottom or 1)
        return " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y, strict=True) if np.isfinite(b))

    return Headline(
        series=series_cell(panel, name, "" if unit.suffix and not unit.is_change else unit.label),
        latest=(unit.shown(past[-1]), when(panel.origin - lag) * (lag > 0)),
        forecast=unit.shown(median[-1])
        + f" ({when(panel.origin + horizons[-1])})" * bool(horizons[-1] < horizon),
        range=unit.between(low[-1], high[-1]),
        miss=usual_miss(analysis.backtest, panel, name, horizon, PUBLISHED),
        past=points(x[: len(past)], past),
        median=points(ahead, median),
        band=points(np.append(ahead, ahead[::-1]), np.append(low, high[::-1])),
    )


def _strip(state_map: StateMap, chronology: Chronology | None, analogues: pd.PeriodIndex) -> Strip:
    regimes, months = state_map.states["regime"], 12 // state_map.panel.per_year
    starts = regimes.index.asfreq("M", "start").asi8
    length = starts[-1] + months - starts[0]

    def place(month: float) -> float:
        return round(100 * (month - starts[0]) / length, 2)

    def spans(pairs: list[tuple[int, int]]) -> list[tuple[float, float]]:
        return [(place(start), round(place(stop) - place(start), 2)) for start, stop in pairs]

    own = starts[regimes == regimes.iloc[-1]]
    runs = np.split(own, np.flatnonzero(np.diff(own) > months) + 1)
    step = next((step for step in (1, 2, 5, 10, 20) if length <= 12 * 7 * step), 50)
    years = [
        (place(12 * (year - 1970)), year)
        for year in range(regimes.index[0].year, regimes.index[-1].year + 1)
        if year % step == 0
    ]
    return Strip(
        colour=style.colour(regimes.iloc[-1]),
        spells=spans([(run[0], run[-1] + months) for run in runs]),
        recessions=spans(recession_spans(chronology, regimes.index[0], regimes.index[-1])),
        analogues=[place(month + months / 2) for month in analogues.asfreq("M", "start").asi8],
        years=[(at, year) for at, year in years if 3 <= at <= 97],
    )


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
