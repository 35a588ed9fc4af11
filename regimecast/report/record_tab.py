"""The Record tab: the live record, the backtest and the held-out window, each apart from the others."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from regimecast.evaluate.chronology import Chronology
from regimecast.evaluate.result import Backtest
from regimecast.evaluate.significance import CONFIDENCE
from regimecast.models.registry import BENCHMARKS, CHAIN, PUBLISHED, YARDSTICK
from regimecast.panel import Panel
from regimecast.refresh.analysis import Analysis
from regimecast.refresh.publications import FRESH_MONTHS
from regimecast.refresh.track_record import TrackRecord
from regimecast.report import record_figures as figures
from regimecast.report.blocks import Cell, Plot, Section, Table, series_cell
from regimecast.report.trust import (
    SKILL,
    basis_sentence,
    coverage_sentence,
    headline_horizon,
    origin_span,
    scores_sentence,
    series_scores,
    usual_miss,
)
from regimecast.report.wording import (
    MISSING,
    NEGLIGIBLE,
    leading_first,
    model_name,
    number,
    percent,
    skill_phrase,
    unit_of,
    when,
)
from regimecast.support.phrases import count, period_word

WITH_MAP, WITHOUT_MAP = "regime", "regime_no_map"

SCORES_NOTE = (
    "Skill is how much smaller the CRPS, an error of the whole forecast distribution, was than the random "
    "walk's on the typical series. MAE, RMSE and CRPS average the series in their own transformed units."
)


def record_tab(analysis: Analysis, chronology: Chronology | None) -> Iterator[Section]:
    backtest, panel = analysis.backtest, analysis.panel
    names = leading_first(panel, panel.targets)
    if analysis.record:
        yield from (_live(part, panel, names) for part in analysis.record.parts())
        yield from _withdrawn(analysis.record)
    if len(backtest.losses) and len(series_scores(backtest)):
        yield _backtest(analysis, names)
        yield _calibration(backtest)
    else:
        yield Section("Backtest", ["No past forecast could be scored."])
    yield from _probabilities(backtest, chronology)
    yield _expost(analysis, names)
    yield from _failures(analysis)


def _live(record: TrackRecord, panel: Panel, names: list[str]) -> Section:
    fresh = count(FRESH_MONTHS[panel.per_year], "month")
    basis = (
        f"These forecasts were published over {fresh} after their data end, or after newer data had been "
        "loaded. Outcomes were known by then, so they are a replay and no evidence of foresight."
        if record.is_replay
        else f"Each of these forecasts was published within {fresh} of the end of its data, and before "
        "any newer data were loaded. No backtest enters them."
    )
    text = [basis, scores_sentence(record)]
    blocks: list[Table | Plot] = [
        Plot.by_series(
            panel, names, lambda name: figures.past_forecasts.spec(record, panel, name), width="full"
        )
    ]
    if len(record.losses):
        blocks.insert(0, _scores_table("Published forecasts, scored so far", record.scores(), SCORES_NOTE))
    return Section("Live record (replay)" if record.is_replay else "Live record", text, blocks)


def _withdrawn(record: TrackRecord) -> Iterator[Section]:
    rows = [
        [
            when(one.origin),
            f"{one.published_at:%Y-%m-%d}",
            f"{one.withdrawal.withdrawn_at:%Y-%m-%d}",
            one.run_id,
            one.withdrawal.reason,
        ]
        for one in record.withdrawn
        if one.withdrawal
    ]
    if rows:
        text = "These forecasts are kept, but enter no score. A corrected one counts in their place."
        head: list[Cell] = ["Data to", "Published", "Withdrawn", "Run", "Reason"]
        yield Section(
            "Withdrawn", [text], [Table(f"{count(len(rows), 'publication')} withdrawn", head, rows, n_text=5)]
        )


def _backtest(analysis: Analysis, names: list[str]) -> Section:
    backtest, panel, horizon = analysis.backtest, analysis.panel, headline_horizon(analysis)
    board, origins = backtest.leaderboard, backtest.common_origins
    extra = {
        "p-value": [_pvalue(value) for value in board["dm_pvalue"]],
        "Among the best": [
            MISSING if pd.isna(kept) else "yes" if kept else "no" for kept in board["in_confidence_set"]
        ],
    }
    note = (
        f"{SCORES_NOTE} The p-value is the Diebold-Mariano test's against the random walk. Among the best "
        f"means in the {CONFIDENCE:.0%} model confidence set. A dash marks too little evidence."
    )
    own = series_scores(backtest).reindex(names)
    rows = [
        [
            series_cell(panel, name, unit_of(panel, name).label),
            *(usual_miss(backtest, panel, name, horizon, model) for model in (PUBLISHED, YARDSTICK)),
            percent(skill, signed=True),
            percent(coverage),
        ]
        for name, skill, coverage in zip(names, own[SKILL], own["coverage80"].astype(float), strict=True)
    ]
    ahead = f"{count(horizon, period_word(panel))} ahead"
    head: list[Cell] = [
        "Series",
        ("Usual miss", ahead),
        ("Random walk's miss", ahead),
        ("Skill", "all horizons"),
        ("80% range held", "all horizons"),
    ]
    return Section(
        "Backtest",
        [
            f"Every model made {count(len(origins), 'forecast')} from past dates "
            f"({origin_span(origins, panel.per_year)}). {basis_sentence(backtest)}",
            _map_sentence(backtest),
        ],
        [
            _scores_table("Leaderboard, best first", board, note, extra),
            Plot(
                [figures.skill_by_horizon.spec(backtest)],
                "Above zero beats the random walk. A greyed model lost by far; click to draw it.",
            ),
            Plot.by_series(panel, names, lambda name: figures.past_forecasts.spec(backtest, panel, name)),
            Table(
                "The published forecast, by series", head, rows, "The usual miss is the mean absolute error."
            ),
        ],
    )


def _map_sentence(backtest: Backtest) -> str:
    """What the map adds, if the backtest ran the regime model both with and without it."""
    kept = 1 - backtest.leaderboard[SKILL].reindex([WITH_MAP, WITHOUT_MAP])
    if kept.isna().any():
        return ""
    gain = 1 - kept[WITH_MAP] / kept[WITHOUT_MAP]
    verdict = "" if gain >= NEGLIGIBLE else " Here the map describes the economy, and adds no accuracy."
    return (
        f"What the map adds: the regime model's errors were {skill_phrase(gain)} those of the same model "
        f"without it.{verdict}"
    )


def _calibration(backtest: Backtest) -> Section:
    models = [name for name in backtest.models if backtest.leaderboard.loc[name, "n"] > 0]
    labels = [model_name(name) for name in models]
    coverage = coverage_sentence(backtest, "The published")
    notes = {
        figures.pit_histogram: "Level is ideal. A hump means wide ranges, and high ends narrow ones.",
        figures.coverage_by_horizon: "Each line should lie on the dashed one of its colour.",
    }
    return Section(
        "Calibration",
        [f"A forecast is calibrated when its chances come true as often as they say. {coverage}"],
        [
            Plot([draw.spec(backtest, name) for name in models], note, "half", "Model", labels)
            for draw, note in notes.items()
        ],
    )


def _probabilities(backtest: Backtest, chronology: Chronology | None) -> Iterator[Section]:
    if backtest.regimes["brier"].notna().any() and len(scores := backtest.regime_scores()):
        head: list[Cell] = [
            "Model",
            "Brier score",
            ("Skill", "over same regime"),
            ("Skill", "over frequencies"),
        ]
        rows = [
            [model_name(name), number(brier, 3), *(percent(skill, signed=True) for skill in skills)]
            for name, brier, *skills in scores.itertuples()
        ]
        text = (
            "The Brier score is the squared error of the chances: 0 is perfect, and 2 is sure and wrong. "
            "The regimes were drawn afresh at each past date."
        )
        table = Table("Regime probabilities, scored", head, rows, width="half", marked=_marked(scores))
        yield Section("Regime probabilities", [text], [table, Plot([figures.regime_brier.spec(backtest)])])
    if len(backtest.recession) and len(scores := backtest.recession_scores()):
        n, n_recession = int(scores["n"].iloc[0]), int(scores["n_recession"].iloc[0])
        text = (
            f"Each model learned only from the recessions announced by its date. Of {count(n, 'forecast')} "
            f"with a known outcome, {n_recession} had a recession month in the year that followed. "
            "Recessions are rare, so these scores are rough."
        )
        rows = [
            [model_name(name), number(now, 3), number(year, 3)]
            for name, now, year in scores[["brier_now", "brier"]].itertuples()
        ]
        note = "Brier scores: 0 is perfect, and 1 is sure and wrong. The first model is the published one."
        table = Table(
            "Recession probabilities, scored",
            ["Model", "Now", "Within 12 months"],
            rows,
            note,
            marked=[0],
            width="half",
        )
        plot = Plot([figures.past_recession_probabilities.spec(backtest, chronology)])
        yield Section("Recession probabilities", [text], [table, plot])


def _expost(analysis: Analysis, names: list[str]) -> Section:
    expost, panel = analysis.expost, analysis.panel
    text = [
        f"One forecast from {when(expost.origin, full=True)}, set beside what followed. "
        "A single window is an illustration; the backtest is the evidence.",
        "The cell chain's figures here are in-sample: its map and transitions have seen this window, which "
        "flatters it. The other models are out of sample."
        if expost.in_sample
        else "Everything was refitted on the data up to that date.",
    ]
    blocks: list[Table | Plot] = [
        Plot.by_series(panel, names, lambda name: figures.expost_chart.spec(expost, panel, name)),
        Plot.by_series(
            panel,
            names,
            lambda name: figures.studentized_residuals.spec(expost, panel, name),
            "Outcome minus forecast, over the residuals' standard deviation.",
        ),
    ]
    if len(expost.losses):
        scores = expost.scores().sort_values("mae")
        rows = [
            [model_name(name, expost.is_in_sample(name)), number(mae, 4), number(crps, 4)]
            for name, mae, crps in scores[["mae", "crps"]].itertuples()
        ]
        note = (
            f"MAE of the {analysis.settings.mae_metric}, averaged over the series in their transformed units."
        )
        has_chain = CHAIN in scores.index
        note += " Repair gives the chain a way out of cells that would trap it." * has_chain
        title = f"Errors in the window{', with and without repair' * has_chain}"
        blocks.append(
            Table(title, ["Model", "MAE", "CRPS"], rows, note, marked=_marked(scores), width="half")
        )
    if len(expost.states):
        note = (
            f"State MAE: {number(expost.state_mae, 1)} cells. Cells are those of the map fitted for this "
            "window."
        )
        blocks.append(Plot([figures.expost_states.spec(expost, panel)], note))
    return Section(f"Held-out window{' (cell chain in-sample)' * expost.in_sample}", text, blocks)


def _failures(analysis: Analysis) -> Iterator[Section]:
    rows = [
        [model_name(name), where, reason]
        for where, failures in (
            ("This forecast", analysis.outlook.failures),
            ("Held-out window", analysis.expost.failures),
        )
        for name, reason in failures.items()
    ]
    for name, failed in analysis.backtest.failures.groupby("model", sort=False):
        origins = pd.DatetimeIndex(failed["origin"])
        where = f"Backtest: {count(len(origins), 'date')}, {origin_span(origins, analysis.panel.per_year)}"
        rows.append([model_name(name), where, failed["failure"].iloc[0]])
    if rows:
        text = (
            "Models are compared only on the dates at which all of them gave a forecast, bar any that "
            "never did."
        )
        yield Section(
            "Failures",
            [text],
            [Table("Models that gave no forecast", ["Model", "Where", "First reason"], rows, n_text=3)],
        )


def _scores_table(
    title: str, scores: pd.DataFrame, note: str, extra: dict[str, list[str]] | None = None
) -> Table:
    columns = {
        "Skill": [percent(value, 1, signed=True) for value in scores[SKILL]],
        "80% range held": [percent(value) for value in scores["coverage80"].astype(float)],
        **{name.upper(): [number(value, 4) for value in scores[name]] for name in ("mae", "rmse", "crps")},
        **(extra or {}),
    }
    models = [(model_name(name), name + ", a benchmark" * (name in BENCHMARKS)) for name in scores.index]
    rows = list(zip(models, *columns.values(), strict=True))
    return Table(title, ["Model", *columns], rows, note, marked=_marked(scores))


def _marked(scores: pd.DataFrame) -> list[int]:
    return np.flatnonzero(scores.index == PUBLISHED).tolist()


def _pvalue(value: float) -> str:
    return "under 0.01" if value < 0.01 else number(value, 2)
