"""How the ensemble weights, joins and survives its members, and how well it forecasts."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import synthetic_panel

from regimecast.errors import RegimecastError
from regimecast.forecast import QUANTILES, Forecast
from regimecast.models.drift import Drift
from regimecast.models.ensemble import Ensemble, combine
from regimecast.models.run import forecast_with
from regimecast.panel import Panel
from regimecast.settings import Settings
from regimecast.stats.proper_scores import pinball

pytestmark = pytest.mark.filterwarnings("error")


def ensemble_of(*members, panel=None, **options):
    return Ensemble(Settings(ensemble={"members": members, "record_years": 2} | options)).fit(
        panel or synthetic_panel()
    )


def draw(model, n_paths=1000):
    return model.forecast(12, n_paths, np.random.default_rng(0)).working


def fail(*_):
    raise ArithmeticError("no luck")


@pytest.fixture
def biased_drift(monkeypatch):
    """Puts `drift` far too high, and lists the origins at which it is asked."""
    origins, forecast = [], Drift.forecast

    def biased(self, *arguments):
        origins.append(self.panel_.origin)
        return Forecast(self.panel_, forecast(self, *arguments).working + 0.2)

    monkeypatch.setattr(Drift, "forecast", biased)
    return origins


def test_two_normal_laws_combine_to_their_mean_centre_and_spread():
    rng = np.random.default_rng(0)
    samples = [rng.normal(centre, spread, (1, 1, 20_000)) for centre, spread in ((0, 1), (8, 5))]
    combined = combine(samples, np.array([0.75, 0.25]), np.array([15_000, 5_000]))
    assert combined.shape == (1, 1, 20_000)
    assert_allclose(np.quantile(combined, [0.1587, 0.5, 0.8413]), [0, 2, 4], atol=0.1)


def test_combining_keeps_dependence_and_released_values():
    rng = np.random.default_rng(0)
    samples = [np.array([[[0.1] * 300, x, -2 * x]]) for x in rng.normal(size=(2, 300))]
    combined = combine(samples, np.array([0.3, 0.7]), np.array([90, 210]))[0]
    assert_array_equal(combined[0], 0.1)
    assert_allclose(combined[2], -2 * combined[1])


def test_a_member_with_a_bad_record_loses_its_weight(biased_drift):
    model = ensemble_of("projection", "drift")
    assert model.weights_["drift"] < 0.01
    assert sum(model.weights_.values()) == pytest.approx(1)
    assert [str(origin) for origin in biased_drift] == ["2018-12", "2017-12"]
    alone, equal = draw(ensemble_of("projection")), draw(ensemble_of("projection", "drift", record_years=0))
    assert_allclose(draw(model).mean(axis=0), alone.mean(axis=0), atol=0.01)
    assert (equal - alone).mean() == pytest.approx((draw(ensemble_of("drift")) - alone).mean() / 2, abs=0.005)


def test_without_a_record_the_weights_are_equal(biased_drift):
    model = ensemble_of("projection", "drift", panel=synthetic_panel(n_periods=40))
    assert model.weights_ == {"projection": 0.5, "drift": 0.5}


def test_updating_keeps_the_weights():
    panel = synthetic_panel()
    model = ensemble_of("regime", "projection", panel=panel.until(panel.origin - 7))
    updated = model.updated(panel)
    assert updated.weights_ == model.weights_ != ensemble_of("regime", "projection", panel=panel).weights_
    assert updated.forecast(1, 20, np.random.default_rng(0)).origin == panel.origin


@pytest.mark.parametrize("n_paths", [1, 21, 333])
def test_any_number_of_paths(n_paths):
    assert len(draw(ensemble_of("projection", "drift", "no_change"), n_paths)) == n_paths


@pytest.mark.parametrize(
    ("method", "fault", "reason"),
    [
        ("fit", fail, "no luck"),
        ("forecast", fail, "no luck"),
        ("forecast", lambda self, h, n, _: Forecast(self.panel_, np.full((n, h, 4), np.nan)), "not finite"),
    ],
)
def test_a_failing_member_is_left_out_and_named(monkeypatch, caplog, method, fault, reason):
    monkeypatch.setattr(Drift, method, fault)
    assert_array_equal(draw(ensemble_of("drift", "projection")).shape, (1000, 12, 4))
    assert "2019-12 leaves out drift" in caplog.text
    assert reason in caplog.text
    with pytest.raises(RegimecastError, match=f"Every member.*drift.*{reason}"):
        draw(ensemble_of("drift"))


def losses_and_coverage(levels, transforms, rows, name):
    """Each series' CRPS over 12 months, and the share of outcomes in the 80% band."""
    truth = Panel.from_levels(levels, transforms)
    forecasts = [forecast_with(name, truth.until(levels.index[row]), Settings()) for row in rows]
    quantiles = np.array([forecast.quantiles() for forecast in forecasts])
    actual = np.array([truth.outcomes.iloc[row + 1 : row + 13] for row in rows])
    inside = (quantiles[..., 1] <= actual) & (actual <= quantiles[..., -2])
    return 0.1 * pinball(quantiles, actual, QUANTILES).sum(axis=-1).mean(axis=(0, 1)), inside.mean()


def test_the_articles_panel_has_about_half_the_error_of_r_and_honest_bands(reference_dir):
    levels = pd.read_csv(reference_dir / "data/hvt/macro_eco_data_2024.csv", index_col="t")
    levels.index = pd.PeriodIndex(levels.index.str.replace("/", "-"), freq="M")
    first, last = levels.index.get_indexer(pd.PeriodIndex(["2009-12", "2023-12"], freq="M"))
    losses, coverage = losses_and_coverage(levels, "yoy_log", range(first, last + 1, 3), "ensemble")
    assert losses.mean() <= 0.52 * 0.193
    assert 0.76 <= coverage <= 0.84
