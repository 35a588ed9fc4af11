import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from synthetic import history_of, ragged_panel, synthetic_levels

from regimecast import Analysis, Settings, load_settings
from regimecast.forecast import QUANTILE_COLUMNS
from regimecast.models.run import forecast_with
from regimecast.publish.outputs import write_backtest, write_forecast_workbook, write_refresh
from regimecast.publish.tables import calendar_years

NAMES = ["=1+1", "{=SUM(A1)}", "cell"]
LEVELS = synthetic_levels(130, 3).set_axis(NAMES, axis=1)
LEVELS.iloc[-1, 0] = np.nan
pytestmark = pytest.mark.filterwarnings("error", "ignore:The default load_merged_cells")


def analyse(levels, folder, as_of=None):
    levels.to_csv(folder / "panel.csv")
    return Analysis.run(load_settings(folder / "panel.csv", ["n_paths=120", "backtest.step=24"]), as_of)


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    return analyse(LEVELS, tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def out(analysis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    write_refresh(analysis, folder)
    write_forecast_workbook(analysis, folder / "forecast.xlsx")
    return folder


def test_the_published_quantiles_are_those_of_the_published_paths(out):
    forecast, paths = pd.read_parquet(out / "forecast.parquet"), pd.read_parquet(out / "paths.parquet")
    assert list(forecast) == [
        "model",
        "origin",
        "horizon",
        "date",
        "series",
        "scale",
        "mean",
        *QUANTILE_COLUMNS,
    ]
    assert forecast.attrs == {"format_version": 1}
    for scale in ("transformed", "level"):
        rows = forecast.query("model == 'ensemble' and scale == @scale").set_index(["horizon", "series"])
        expected = paths.groupby(["horizon", "series"], observed=True)[scale].quantile(0.9)
        assert len(rows) == 12 * 3 + 1
        assert_allclose(rows["q90"], expected[rows.index])


def test_states_and_metrics(analysis, out):
    states = pd.read_csv(out / "states.csv")
    assert list(states)[:5] == ["date", "cell", "regime", "quant_error", "anomaly"]
    metrics = json.loads((out / "metrics.json").read_text())
    assert (states["date"].iloc[-1], states["cell"].iloc[-1]) == ("2019-12-01", metrics["map"]["cell"])
    rows = pd.read_parquet(out / "backtest.parquet").query(
        "model == 'drift' and series == 'cell' and horizon > 0"
    )
    assert metrics["backtest"]["models"]["drift"]["by_series"]["cell"]["crps"] == pytest.approx(
        rows["crps"].mean()
    )
    assert_allclose(pd.read_csv(out / "regime_probabilities.csv").groupby("date")["probability"].sum(), 1)


def test_series_names_stay_text_in_spreadsheets(out):
    assert set(pd.read_csv(out / "forecast.csv")["series"]) == {"'=1+1", *NAMES[1:]}
    assert set(pd.read_excel(out / "forecast.xlsx", "Levels", engine="calamine")["series"]) == set(NAMES)
    with zipfile.ZipFile(out / "forecast.xlsx") as workbook:
        assert not any(b"</f>" in workbook.read(name) for name in workbook.namelist())


def test_hubverse_samples_are_whole_paths(analysis, out):
    table = pd.read_parquet(out / "hubverse.parquet")
    published = analysis.outlook.published
    sample = table.query("output_type == 'sample' and output_type_id == '7' and horizon > 0")[
        "value"
    ].to_numpy()
    assert (published.paths.reshape(120, -1) == sample).all(axis=1).any()
    median = table.query("output_type == 'quantile' and output_type_id == '0.5' and target == 'cell'")[
        "value"
    ]
    assert_allclose(median, np.median(published.paths[..., 2], axis=0))


def test_backtest_files(analysis, tmp_path):
    write_backtest(analysis.backtest, tmp_path)
    pit = pd.read_csv(tmp_path / "pit.csv")
    assert_allclose(pit.groupby(["model", "series", "horizon"], dropna=False)["share"].sum(), 1)
    assert set(pd.read_csv(tmp_path / "diebold_mariano.csv")["benchmark"]) == {
        "no_change",
        "drift",
        "autoregression",
    }


def test_as_of_gives_the_results_of_a_file_that_ends_there(tmp_path):
    cut, short = analyse(LEVELS, tmp_path, as_of="2018-06"), analyse(LEVELS[:"2018-06"], tmp_path)
    for part in ("outlook", "expost", "backtest"):
        assert_frame_equal(getattr(cut, part).table, getattr(short, part).table, check_exact=True)


@pytest.mark.parametrize(
    ("freq", "horizon", "years"), [("M", 20, [2019, 2020]), ("Q", 8, [2019, 2020, 2021])]
)
def test_calendar_years_by_hand(freq, horizon, years):
    panel = ragged_panel({"s0": "yoy_log", "s1": "yoy_diff", "s2": "log", "s3": "log"}, freq=freq)
    forecast = forecast_with("drift", panel, Settings(n_paths=21, horizon=horizon))
    table = calendar_years(forecast).set_index(["series", "year", "measure"])["q50"]
    paths = [
        panel.levels.combine_first(pd.DataFrame(path, forecast.periods, forecast.series))
        for path in forecast.values("level")
    ]

    def median(measure):
        return pytest.approx(np.median([measure(path) for path in paths]))

    assert list(table.index.unique("year")) == years
    assert table["s0", 2019, "average"] == median(lambda path: path["s0"]["2019"].mean())
    assert table["s1", 2020, "average_change"] == median(
        lambda path: path["s1"]["2020"].mean() - path["s1"]["2019"].mean()
    )
    assert table["s0", 2020, "q4_over_q4"] == median(
        lambda path: (
            100 * (path["s0"]["2020-10":"2020-12"].mean() / path["s0"]["2019-10":"2019-12"].mean() - 1)
        )
    )


@pytest.mark.parametrize("release_lag", [0, 1, 4])
def test_a_quarterly_series_counts_in_its_own_year_and_not_in_that_of_its_release(release_lag):
    levels = synthetic_levels(130, 2)[:-1]
    levels.loc[levels.index.month % 3 != 1, "s0"] = np.nan
    settings = Settings(n_paths=50, horizon=13, series={"s0": {"release_lag": release_lag}, "s1": {}})
    forecast = forecast_with("drift", history_of(levels, settings).latest, settings)
    table = calendar_years(forecast).set_index(["series", "year", "measure"])["q50"]

    def quarters(year):
        """Each path's four values; the file dates a quarter by its first month."""
        starts = pd.period_range(f"{year}-01", periods=10, freq="M")[::3]
        return np.transpose(
            [
                np.full(50, levels.loc[start, "s0"])
                if start + 2 <= forecast.origin
                else forecast.values("level")[:, forecast.periods.get_loc(start + 2), 0]
                for start in starts
            ]
        )

    now, before = quarters(2019), quarters(2018)
    assert table["s0", 2019, "average"] == pytest.approx(np.median(now.mean(axis=1)))
    assert table["s0", 2019, "q4_over_q4"] == pytest.approx(100 * np.median(now[:, 3] / before[:, 3] - 1))
    assert table["s0", 2020, "average"] == pytest.approx(np.median(quarters(2020).mean(axis=1)))
