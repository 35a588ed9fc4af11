"""The recession odds on US data: their Brier scores, their agreement with the paths, and their two constants.

    uv run python benchmarks/recession.py FOLDER

FOLDER is laid out like REGIMECAST_REFERENCE_DIR, with FRED-MD and FRED-QD of February 2026.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from regimecast.evaluate.chronology import chronology_for
from regimecast.evaluate.recession import NOW, PATHS_MODEL, YEAR, recession_probabilities
from regimecast.evaluate.recession_paths import RecessionProbit, recession_chances, recession_odds
from regimecast.forecast import Forecast
from regimecast.models.registry import PUBLISHED
from regimecast.models.run import forecast_with
from regimecast.prepare.history import History
from regimecast.prepare.yield_curve import term_spread
from regimecast.settings import Settings
from regimecast.sources.fetch import fetch

GDP = "GDPC1"
PANELS = {
    "broad": "GDPC1,UNRATE,PAYEMS,INDPRO,CLAIMSx,FEDFUNDS,PPICMM,CPIAUCSL,BAA,OILPRICEx,EXSZUSx,S&P 500",
    "activity": "GDPC1,UNRATE,PAYEMS,INDPRO,W875RX1,CMRMTSPLx,HOUST,AWHMAN,CPIAUCSL",
    "markets": "CPIAUCSL,BAA,OILPRICEx,EXSZUSx,S&P 500",
}
"""Each also holds GS10 and TB3MS, and these spreads."""
SPREADS = {
    "broad": {"TERM": ["GS10", "TB3MS"], "CREDIT": ["BAA", "GS10"]},
    "activity": {},
    "markets": {"CREDIT": ["BAA", "AAA"]},
}
ORIGINS = pd.period_range("1985-03", "2023-12", freq="M")[::3]
SHOWN = ["2000-09", "2007-03", "2008-06", "2009-03", "2020-03", "2023-06"]
FOLDS = 5


def cross_validate(history: History, settings: Settings) -> pd.Series:
    """The Brier score of each choice of spans and penalty, in blocks of months before the first origin."""
    panel = history.at(ORIGINS[0])
    labels = chronology_for(panel, settings).during(panel.levels.index, panel.origin)
    working, curve = panel.working.to_numpy()[None], term_spread(panel, settings)
    blocks, scores = np.arange(len(labels)) * FOLDS // len(labels), {}
    for spans, penalty in product([(3, 12), (1, 3, 6, 12)], [0.03, 0.1, 0.3, 1, 3, 10]):
        chances = np.full(len(labels) - 12, np.nan)
        for block in range(FOLDS):
            probit = RecessionProbit.fit(
                panel, np.where(blocks == block, np.nan, labels), curve, spans, penalty
            )
            np.copyto(chances, probit.chances(working, 12, len(chances))[0], where=blocks[12:] == block)
        scores[str(spans), penalty] = np.nanmean((chances - labels[12:]) ** 2)
    return pd.Series(scores)


def two_falling_quarters(forecast: Forecast) -> np.ndarray:
    """On which paths GDP falls twice in a row within the next four quarters, from an origin that ends one."""
    falls = np.diff(forecast.working[:, -13::3, forecast.series.index(GDP)]) < 0
    return (falls[:, 1:] & falls[:, :-1]).any(axis=1)


def replay(history: History, settings: Settings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By origin: each model's chances, and what the paths with and without two falling quarters are given."""
    chances, agreement = {}, {}
    for origin in ORIGINS:
        forecast = forecast_with(PUBLISHED, history.at(origin), settings)
        odds = recession_probabilities(forecast.panel, forecast, settings)
        odds["paths without the curve"] = recession_odds(forecast, settings, use_curve=False).to_dict()
        chances[origin] = {
            (months, model): one[months] for months in (NOW, YEAR) for model, one in odds.items()
        }
        if GDP in forecast.series:
            falling, worst = (
                two_falling_quarters(forecast),
                recession_chances(forecast, settings)[:, 1:].max(axis=1),
            )
            agreement[origin] = {
                "odds": worst.mean(),
                "falling": falling.mean(),
                "both": (worst * falling).mean(),
            }
    return pd.DataFrame(chances).T, pd.DataFrame(agreement).T


def main(folder: Path) -> None:
    paths = [str(folder / f"data/{name}/2026-02.csv") for name in ("fred-md", "fred-qd")]
    observations = fetch(Settings(source={"kind": "fred-md", "path": paths}))
    validated = {}
    for name, columns in PANELS.items():
        series = {column: {} for column in [*columns.split(","), "GS10", "TB3MS"]}
        series |= {spread: {"spread": parts} for spread, parts in SPREADS[name].items()}
        settings = Settings(series=series, n_paths=500)
        history = History(observations, settings)
        validated[name] = cross_validate(history, settings)
        chances, agreement = replay(history, settings)
        dates, today = chronology_for(history.latest, settings), history.latest.origin
        outcomes = {NOW: dates.during(ORIGINS, today), YEAR: dates.follows(ORIGINS, today)}
        errors = pd.concat({one: chances[one].sub(outcomes[one], axis=0) ** 2 for one in outcomes}, axis=1)
        scores = {"all": errors.mean(), "to 2018": errors[:"2018-12"].mean()}
        print(f"\n{name}: Brier scores at {len(ORIGINS)} origins\n{pd.DataFrame(scores).round(3)}")
        shown = chances.loc[pd.PeriodIndex(SHOWN, freq="M")].T
        print(shown.round(2))
        print(f"Mean odds {chances[YEAR, PATHS_MODEL].mean():.2f}; frequency {outcomes[YEAR].mean():.2f}")
        if len(agreement):
            odds, falling, both = agreement.mean()
            print(
                f"Paths with two falling quarters: {falling:.2f} of all, correlated "
                f"{agreement['odds'].corr(agreement['falling']):.2f} with the odds. They are given "
                f"{both / falling:.2f}, and the others {(odds - both) / (1 - falling):.2f}."
            )
            print(agreement.loc[shown.columns, ["odds", "falling"]].T.round(2))
    table = pd.DataFrame(validated)
    print(f"\nCross-validation before {ORIGINS[0]}\n{table.assign(mean=table.mean(axis=1)).round(4)}")


if __name__ == "__main__":
    pd.set_option("display.width", 200, "display.max_columns", None)
    main(Path(sys.argv[1]))
