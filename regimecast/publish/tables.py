"""A forecast's paths in the shapes that analysts and forecast hubs ask for."""

import numpy as np
import pandas as pd

from regimecast.forecast import QUANTILE_COLUMNS, QUANTILES, Forecast

HUB_SAMPLES = 100
_BAND = {"q10": 0.1, "q50": 0.5, "q90": 0.9}


def paths_table(forecast: Forecast) -> pd.DataFrame:
    """A row for each path and unreleased value, on both scales."""
    labels, unknown = pd.DataFrame(forecast.row_labels()).astype({"series": "category"}), forecast.unknown
    table = labels.take(np.tile(np.arange(len(labels)), forecast.n_paths)).reset_index(drop=True)
    table.insert(0, "path", np.repeat(np.arange(1, forecast.n_paths + 1, dtype=np.int32), len(labels)))
    return table.assign(
        transformed=forecast.values()[:, unknown].ravel(), level=forecast.values("level")[:, unknown].ravel()
    )


def calendar_years(forecast: Forecast) -> pd.DataFrame:
    """Median and 80% band of three measures, for each calendar year that the forecast completes.

    `average` is the year's mean level. `average_change` sets it against the year before, and `q4_over_q4`
    does so for the fourth quarter's mean; both are in per cent for a logged series and in its own units
    otherwise, as `unit` says. They are worked out path by path, with released months at their actual values.
    A month that is never published is left out of every year.
    """
    panel, per_year = forecast.panel, forecast.panel.per_year
    first_year = forecast.periods[0].year
    last_year = (forecast.periods[-1] + 1).year - 1
    start = pd.Period(f"{first_year - 1}-01", forecast.origin.freq)
    past = (
        panel.levels[list(forecast.series)]
        .reindex(pd.period_range(start, forecast.periods[0] - 1))
        .to_numpy()
    )
    levels = np.concatenate(
        [np.broadcast_to(past, (forecast.n_paths, *past.shape)), forecast.values("level")], axis=1
    )
    n_years = last_year - first_year + 2
    years = levels[:, : n_years * per_year].reshape(forecast.n_paths, n_years, per_year, -1)
    logged = panel.logged[panel.target_columns]

    def change(means: np.ndarray) -> np.ndarray:
        return np.diff(means, axis=1) / np.where(logged, means[:, :-1] / 100, 1)

    def mean(periods: slice) -> np.ndarray:
        published = ~panel.skipped[periods, panel.target_columns]
        sums = years[:, :, periods].sum(axis=2, where=published)
        return sums / np.where(published.any(axis=0), published.sum(axis=0), np.nan)

    average, fourth = mean(slice(None)), mean(slice(-per_year // 4, None))
    measures = {"average": average[:, 1:], "average_change": change(average), "q4_over_q4": change(fourth)}
    quantiles = {name: np.quantile(values, list(_BAND.values()), axis=0) for name, values in measures.items()}
    rows = [
        (
            name,
            year,
            measure,
            "level" if measure == "average" else "per cent" if logged[column] else "difference",
            *band[:, row, column],
        )
        for column, name in enumerate(forecast.series)
        for row, year in enumerate(range(first_year, last_year + 1))
        for measure, band in quantiles.items()
    ]
    return pd.DataFrame(rows, columns=["series", "year", "measure", "unit", *_BAND])


def hubverse_table(forecast: Forecast) -> pd.DataFrame:
    """Quantiles and joint samples of the transformed values, in the hubverse's model-output format.

    Rows that share a sample's `output_type_id` belong to one path.
    """
    frame = forecast.to_frame()
    tasks = pd.DataFrame(
        {
            "origin_date": frame["origin"].dt.date,
            "target": frame["series"],
            "horizon": frame["horizon"],
            "target_date": frame["date"].dt.date,
        }
    )
    chosen = np.random.default_rng(0).choice(
        forecast.n_paths, min(HUB_SAMPLES, forecast.n_paths), replace=False
    )
    outputs = {
        "quantile": ([f"{level:g}" for level in QUANTILES], frame[QUANTILE_COLUMNS].to_numpy().T),
        "sample": (
            [str(number + 1) for number in range(len(chosen))],
            forecast.values()[chosen][:, forecast.unknown],
        ),
    }
    return pd.concat(
        [
            tasks.take(np.tile(tasks.index, len(ids))).assign(
                output_type=kind, output_type_id=np.repeat(ids, len(tasks)), value=values.ravel()
            )
            for kind, (ids, values) in outputs.items()
        ],
        ignore_index=True,
    )
