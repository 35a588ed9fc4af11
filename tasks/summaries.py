"""The short summary of each kind of run, for the terminal and the Prefect UI."""

import math
from collections.abc import Mapping, Sequence

from regimecast.evaluate.backtest import Backtest
from regimecast.evaluate.recession import NOW, YEAR
from regimecast.evaluate.tuning import Tuning
from regimecast.forecast import Forecast
from regimecast.models.registry import PUBLISHED, YARDSTICK
from regimecast.refresh.analysis import Analysis
from regimecast.report.series import shown_history
from regimecast.report.wording import (
    chance,
    headline_series,
    number,
    percent,
    skill_phrase,
    unit_of,
    when,
)
from regimecast.runtime.tracking.outcome import Summary, Table
from regimecast.scenarios.scenario import CAVEAT, Scenario
from regimecast.support.phrases import count

_MOST_NOTES = 4
_MOST_TRIALS = 5
_SKILL = f"skill_{YARDSTICK}"


def of_refresh(name: str, analysis: Analysis) -> Summary:
    panel, state_map, outlook = analysis.panel, analysis.state_map, analysis.outlook
    today = state_map.states.iloc[-1]
    regime = int(today["regime"])
    label = state_map.regime_names[regime]
    summary: Summary = [
        f"{name}, with data to {when(panel.origin, full=True)}.",
        f"Now: {state_map.latest_name}. "
        + f"Regime {regime} of {state_map.n_regimes}"
        + f", named after its average: {label}" * (state_map.latest_name != label)
        + "."
        + " This period is unlike any before it." * bool(today["anomaly"]),
        f"Cell {int(today['cell'])} of {len(state_map.cells)}, "
        f"of which {percent(state_map.compression)} are under the error threshold.",
        _forecasts({"Forecast": outlook.published}, headline_series(panel)),
    ]
    if outlook.recession:
        now, year = map(chance, outlook.recession_by_horizon[[NOW, YEAR]])
        summary.append(f"Chance of a recession within 12 months: {year}. Under way now: {now}.")
    summary.append(_record(analysis.backtest))
    if (record := analysis.record) and len(record.losses):
        live, replay = record.scores().loc[PUBLISHED], " (a replay of old data)" * record.is_replay
        summary.append(f"Live record{replay}, {count(int(live['n']), 'outcome')}: {_judged(live)}")
    if record and record.withdrawn:
        summary.append(f"Withdrawn from the record: {count(len(record.withdrawn), 'publication')}.")
    if changes := analysis.changes:
        summary.append(
            f"Since the last refresh (data to {when(changes.previous_origin)}): "
            f"{count(len(changes.new_values), 'new value')} and "
            f"{count(len(changes.revised_values), 'revision')}."
        )
    failures = [f"{model} gave no forecast. {reason}" for model, reason in outlook.failures.items()]
    return [*summary, *notes([*failures, *panel.notes, *state_map.notes])]


def of_backtest(name: str, backtest: Backtest) -> Summary:
    origins = backtest.origins
    table = [["Model", "MAE", "CRPS", f"Skill over {YARDSTICK}", "In 80% band", "Failures"]]
    for model, row in backtest.leaderboard.iterrows():
        scores = [
            number(row["mae"]),
            number(row["crps"]),
            percent(row[_SKILL], 1, True),
            percent(row["coverage80"]),
        ]
        table.append([str(model), *scores, str(row["failures"])])
    first_failures = backtest.failures.drop_duplicates("model").itertuples()
    return [
        f"{name}: {count(len(origins), 'origin')} from {origins[0]:%Y-%m} to {origins[-1]:%Y-%m}, "
        f"on {backtest.basis}.",
        table,
        *(f"{one.model} failed at {one.origin:%Y-%m}. {one.failure}" for one in first_failures),
    ]


def of_tuning(name: str, tuning: Tuning) -> Summary:
    def described(changes: Mapping[str, object]) -> str:
        return ", ".join(f"{key}={'default' if value is None else value}" for key, value in changes.items())

    winner, split = tuning.winner, tuning.split
    shown = {one.trial.number: one for one in (winner, *tuning.ranked[: _MOST_TRIALS - 1], tuning.results[0])}
    table = [["Trial", "Selection", "Held out"]] + [
        [
            f"{index}: {described(one.trial.changes) or 'the present settings'}",
            number(one.selection, 3),
            number(one.holdout, 3),
        ]
        for index, one in shown.items()
    ]
    return [
        f"{name}: {count(len(tuning.results), 'trial')}, "
        f"selected on {split.selection[0]} to {split.selection[-1]} and "
        f"reported on {split.holdout[0]} to {split.holdout[-1]}. "
        "CRPS as a share of a drifting random walk's:",
        table,
        tuning.verdict,
    ]


def of_scenario(name: str, scenario: Scenario) -> Summary:
    panel = scenario.baseline.panel
    sides = {"Baseline": scenario.baseline, "Scenario": scenario.conditional}
    return [
        f"{name}, with data to {when(panel.origin, full=True)}.",
        *scenario.assumptions,
        _forecasts(sides, headline_series(panel)),
        *(f"Warning: {warning}" for warning in scenario.warnings),
        CAVEAT,
        *notes(panel.notes),
    ]


def notes(texts: Sequence[str]) -> list[str]:
    more = [f"A refresh's report has {count(len(texts) - _MOST_NOTES, 'more note')}."] * (
        len(texts) > _MOST_NOTES
    )
    return [f"Note: {text}" for text in texts[:_MOST_NOTES]] + more


def _forecasts(sides: Mapping[str, Forecast], names: Sequence[str]) -> Table:
    """Each side's median at the last horizon, with the last side's 80% range."""
    *_, last = sides.values()
    panel = last.panel
    bands = [side.quantiles([0.1, 0.5, 0.9]) for side in sides.values()]
    units = {name: unit_of(panel, name) for name in names}
    yearly = all(panel.transforms[name].yearly for name in names)
    heading = "Change on a year earlier" if yearly else "Series"
    table = [[heading, "Latest", *(f"{label}, {when(last.periods[-1])}" for label in sides), "80% range"]]
    for name, unit in units.items():
        column = last.series.index(name)
        if not len(steps := last.unknown[:, column].nonzero()[0]):
            continue
        ends, period = [band[steps[-1]] for band in bands], last.periods[steps[-1]]
        low, _, high = ends[-1][column]
        table.append(
            [
                panel.title(name)
                + f" ({unit.label})" * (not yearly)
                + f", {when(period)}" * (period < last.periods[-1]),
                unit.shown(shown_history(panel, name)[0][-1 - panel.lags[panel.series.index(name)]]),
                *(unit.text(end[column, 1]) for end in ends),
                unit.span(low, high),
            ]
        )
    return table


def _record(backtest: Backtest) -> str:
    ours, theirs = (backtest.leaderboard.loc[model] for model in (PUBLISHED, YARDSTICK))
    return (
        f"Backtest, {count(len(backtest.common_origins), 'origin')}: {_judged(ours)} "
        f"Pooled over series, MAE is {number(ours['mae'])} against {number(theirs['mae'])}, "
        f"CRPS {number(ours['crps'])} against {number(theirs['crps'])}."
    )


def _judged(scores: Mapping[str, float]) -> str:
    if not math.isfinite(scores[_SKILL]):
        return "no comparison with a benchmark is possible."
    return (
        f"on the typical series, CRPS is {skill_phrase(scores[_SKILL])} a random walk with drift's. "
        f"{percent(scores['coverage80'])} of outcomes fell in the 80% range."
    )
