"""The accuracy tables that the reference scripts do not print: python benchmarks/accuracy.py FOLDER

FOLDER is laid out like REGIMECAST_REFERENCE_DIR. Its accuracy/survey.py replays the surveys.
"""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from regimecast import Panel, Settings, load_settings
from regimecast.forecast import QUANTILES
from regimecast.models.run import forecast_with
from regimecast.sources.fetch import fetch
from regimecast.stats.proper_scores import pinball

LOGGED = ["CPIAUCSL", "INDPRO", "PAYEMS", "HOUST", "RETAILx", "OILPRICEx", "S&P 500"]
RATES = ["UNRATE", "GS10", "FEDFUNDS"]
TRANSFORMS = dict.fromkeys(LOGGED, "yoy_log") | dict.fromkeys(RATES, "yoy_diff")
ORIGINS = pd.period_range("1994-12", "2024-09", freq="M")[::3]


def against_the_survey(folder: Path) -> None:
    survey = runpy.run_path(str(folder / "accuracy" / "survey.py"))
    table = survey["evaluate"]()
    ratios = survey["ratios"](table)[[0, 4, "all"]]
    for decade, rows in table.groupby(table["survey"].str[:4].astype(int).clip(lower=2000) // 10 * 10):
        ratios[f"{decade}s"] = survey["ratios"](rows)["all"]
    inside = table["actual"].between(table["q10"], table["q90"])
    ratios["80% band"] = pd.concat(
        [inside.groupby(table["series"]).mean(), pd.Series({"all": inside.mean()})]
    )
    print(ratios.round(2).to_string())


def backtest(levels: pd.DataFrame, years: int = 100) -> tuple[pd.DataFrame, list]:
    """Each series' coverage and its loss over the random walk's with drift, and the forecasts."""
    truth = Panel.from_levels(levels, TRANSFORMS)
    settings, origins = Settings(horizon=truth.per_year), ORIGINS.asfreq(levels.index.freq)
    panels = [Panel.from_levels(levels.loc[:one].tail(years * truth.per_year), TRANSFORMS) for one in origins]
    forecasts = {
        name: [forecast_with(name, one, settings) for one in panels] for name in ("ensemble", "drift")
    }
    actual = np.array([truth.outcomes.loc[one + 1 : one + truth.per_year] for one in origins])
    ours, theirs = (np.array([one.quantiles() for one in made]) for made in forecasts.values())
    losses = [pinball(quantiles, actual, QUANTILES).sum(axis=(0, 1, 3)) for quantiles in (ours, theirs)]
    inside = (ours[..., 1] <= actual) & (actual <= ours[..., -2])
    table = pd.DataFrame(
        {"80% band": inside.mean(axis=(0, 1)), "over drift": np.divide(*losses)}, truth.series
    )
    return table, forecasts["ensemble"]


def bands(folder: Path) -> None:
    table = fetch(load_settings(folder / "data" / "fred-md" / "2026-02.csv")).to_frame().to_period("M")
    levels = table.loc["1971":"2025-09", list(TRANSFORMS)]
    monthly, forecasts = backtest(levels)
    rows = {
        "monthly": monthly.mean(),
        "six years of history": backtest(levels, years=6)[0].mean(),
        "quarterly": backtest(levels.groupby(levels.index.asfreq("Q")).mean())[0].mean(),
        "funds rate in quarter points": backtest(
            levels.assign(FEDFUNDS=(4 * levels["FEDFUNDS"]).round() / 4)
        )[0].iloc[-1],
    }
    print(pd.DataFrame(rows).T.round(2).to_string())
    equities, column = np.log(levels["S&P 500"]), LOGGED.index("S&P 500")
    odds = np.array([(one.paths[:, -1, column] < np.log(0.8)).mean() for one in forecasts])
    unrest = equities.diff().rolling(24).std()[ORIGINS]
    calm, fell = unrest < unrest.quantile(1 / 3), equities.diff(12)[ORIGINS + 12].to_numpy() < np.log(0.8)
    print(f"Equities down 20% in a year: {odds.mean():.1%} foreseen, {fell.mean():.1%} seen")
    print(f"After the calmest third of two-year spells: {odds[calm].mean():.1%}, {fell[calm].mean():.1%}")


if __name__ == "__main__":
    with threadpool_limits(1):
        bands(Path(sys.argv[1]))
        against_the_survey(Path(sys.argv[1]))
