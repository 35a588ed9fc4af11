import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal
from statsmodels.regression.linear_model import yule_walker
from synthetic import ragged_panel, synthetic_panel

from regimecast.markov.regime_model import LongRunFrequencies, Persistence
from regimecast.models.autoregression import yule_walker_by_bic
from regimecast.models.run import forecast_with
from regimecast.panel import Panel
from regimecast.settings import Settings

MANY = Settings(n_paths=20_000)


def test_no_change_is_centred_on_each_last_transformed_value():
    panel = ragged_panel()
    forecast = forecast_with("no_change", panel, Settings(horizon=20))
    last = panel.transformed.ffill().iloc[-1].to_numpy()
    for centre in (np.median, np.mean):
        assert_allclose(centre(forecast.paths, axis=0), np.tile(last, (20, 1)), atol=1e-12)


def test_drift_has_the_moments_of_a_random_walk():
    panel = synthetic_panel()
    moved = forecast_with("drift", panel, MANY).working[:, -1] - panel.working.iloc[-1].to_numpy()
    assert_allclose(moved.mean(axis=0), 12 * panel.steps.mean(), atol=0.001)
    assert_allclose(moved.std(axis=0), 12**0.5 * panel.steps.std(), rtol=0.03)


def test_one_series_models_keep_the_correlation_between_series():
    panel = synthetic_panel()
    totals = forecast_with("drift", panel, MANY).working.sum(axis=1)
    assert_allclose(np.corrcoef(totals.T), panel.steps.corr(), atol=0.03)
    assert panel.steps.corr().min().min() > 0.2


def test_bic_finds_the_order_and_statsmodels_slopes():
    values = signal.lfilter([1], [1, -0.5, 0.3], np.random.default_rng(0).normal(size=2000))
    expected = yule_walker(values, 2, method="mle", result_object=True).rho
    assert_allclose(yule_walker_by_bic(values - values.mean(), 12), expected[::-1])


def test_autoregression_decays_towards_the_mean_step():
    steps = signal.lfilter([1], [1, -0.8], np.random.default_rng(1).normal(size=20_000))
    steps[-1] = 10
    levels = pd.DataFrame({"x": steps.cumsum()}, pd.period_range(end="2019-12", periods=20_000, freq="M"))
    paths = forecast_with("autoregression", Panel.from_levels(levels, "diff"), MANY).paths
    assert paths.mean(axis=0)[:4, 0] == pytest.approx(10 * 0.8 ** np.arange(1, 5), abs=0.5)


def test_regime_benchmarks():
    regimes = pd.Series([1, 1, 3, 1, 3], pd.period_range("2019-08", periods=5, freq="M"))
    expected = {Persistence: [0, 0, 1], LongRunFrequencies: [0.6, 0, 0.4]}
    for model, row in expected.items():
        assert_allclose(model().fit(regimes, 3, None).probabilities(2, None), [row, row])
