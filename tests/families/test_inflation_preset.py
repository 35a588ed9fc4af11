import pandas as pd

from regimecast.evaluate.backtest import backtest_origins
from regimecast.models.registry import compared_models
from regimecast.prepare.history import History
from regimecast.settings.load import load_settings
from regimecast.sources.fetch import fetch


def test_the_preset_reads_fred_md_and_names_its_models():
    settings = load_settings("inflation")
    assert settings.source == load_settings("fred-md").source
    assert settings.targets == ("CPIAUCSL",)
    assert {"penalized", "factor", "autoregression"} <= set(compared_models(settings))


def test_both_families_forecast_cpi_through_2020(reference_dir):
    settings = load_settings("inflation", [f"source.path={reference_dir / 'data/fred-md/2026-02.csv'}"])
    origins = pd.PeriodIndex(["2015-06", "2020-04"], freq="M")
    table = backtest_origins(
        History(fetch(settings), settings), settings, origins, only=settings.models
    ).table
    assert len(table) == 2 * 2 * 12 and table["failure"].isna().all()
    assert (table["mean"] - table["actual"]).abs().groupby(table["horizon"]).max()[1] < 0.005
    assert table["mean"].between(-0.03, 0.04).all()
