import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from synthetic import ragged_panel, synthetic_levels, synthetic_panel

from regimecast.errors import RegimecastError
from regimecast.markov.regime_memory import fade_to_mean
from regimecast.models.registry import make_regime_model
from regimecast.panel import Panel
from regimecast.settings import Settings

pytestmark = pytest.mark.filterwarnings("error")
BOTH = pytest.mark.parametrize("name", ["vlmc", "covlmc"])


def probabilities(name, regimes, n_regimes, panel, horizon=6, **settings):
    if not isinstance(regimes, pd.Series):
        regimes = pd.Series(regimes, panel.levels.index[-len(regimes) :])
    model = make_regime_model(name, Settings(**settings)).fit(regimes, n_regimes, panel)
    return model.probabilities(horizon, np.random.default_rng(0))


def test_vlmc_knows_how_long_a_regime_lasts():
    regimes, panel = [1, 1, 1, 2, 2, 2] * 30, synthetic_panel()
    assert_allclose(probabilities("vlmc", regimes, 2, panel)[:, 0], [1, 1, 1, 0, 0, 0], atol=0.15)
    first_order = probabilities("vlmc", regimes, 2, panel, vlmc={"max_depth": 1, "smoothing": 0})
    assert first_order[0, 0] == pytest.approx(29 / 89)


@BOTH
def test_no_move_is_counted_across_a_gap(name):
    panel = synthetic_panel()
    regimes = pd.Series([1, 2, 0, 3, 1, 0] * 39 + [1, 2, 1, 2, 1, 2], panel.levels.index)
    assert probabilities(name, regimes[regimes > 0], 3, panel)[0].argmax() == 0


@BOTH
def test_horizons_count_from_the_origin_when_the_regimes_end_early(name):
    panel = synthetic_panel()
    regimes = pd.Series([1, 2, 3] * 80, panel.levels.index)[:-1]
    assert probabilities(name, regimes, 3, panel, 3).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "settings",
    [{}, {"recession": {"yield_curve": "GS10"}}, {"vlmc": {"covariates": "GS10"}}],
)
def test_covlmc_follows_its_covariate(settings):
    rng, levels, chances = np.random.default_rng(0), synthetic_levels(), []
    spread = rng.normal(size=240)
    regimes = np.r_[1, 1 + (spread[:-1] + rng.normal(scale=0.5, size=239) < 0)]
    for latest in (-2, 2):
        rates = levels.assign(GS10=3 + np.r_[spread[:-1], latest], TB3MS=3 + rng.normal(scale=0.01, size=240))
        panel = Panel.from_levels(rates, "level")
        chances.append(probabilities("covlmc", regimes, 2, panel, **settings)[:, 1])
    assert chances[0][0] > 0.9 > 0.1 > chances[1][0]
    assert_allclose(chances[0][-1], chances[1][-1], atol=0.1)


def test_without_a_yield_curve_the_common_cycle_is_the_covariate():
    panel = synthetic_panel()
    regimes = pd.Series([1, 2] * 120, panel.levels.index)
    component = make_regime_model("covlmc").fit(regimes, 2, panel).covariates_["first_component"]
    assert abs(component.corr(panel.transformed.mean(axis=1))) > 0.98


def test_unknown_values_fade_from_the_last_known_one():
    filled = fade_to_mean(pd.Series([np.nan, 9, 9, 11, 11, np.nan, np.nan]))
    assert filled.tolist() == [10, 9, 9, 11, 11, 10.25, 10.0625]


def test_a_misspelt_covariate_is_named():
    with pytest.raises(RegimecastError, match=r"cannot hold S1\. Did you mean s1"):
        probabilities("covlmc", [1, 2], 2, synthetic_panel(), vlmc={"covariates": ["S1"]})


@BOTH
@pytest.mark.parametrize("seed", range(16))
def test_any_history_gives_distributions(name, seed):
    rng = np.random.default_rng(seed)
    panel = ragged_panel(n_periods=int(rng.integers(36, 200)), freq="MQ"[seed % 2], seed=seed)
    n_regimes, n_seen, length = [(1, 1, 30), (4, 1, 30), (6, 4, 1), (8, 7, 200)][seed // 4]
    runs = np.repeat(rng.integers(n_seen, size=200) + 1, rng.integers(1, 9, 200))
    regimes = pd.Series(runs[: len(panel.levels)], panel.levels.index)[-length:]
    regimes = regimes[np.r_[rng.random(len(regimes) - 1) > 0.1, True]]
    settings = {"criterion": "aic", "covariates": ["s0", "s2"] if seed % 3 else None}
    found = probabilities(name, regimes, n_regimes, panel, vlmc=settings)
    assert found.shape == (6, n_regimes)
    assert found.min() > 0
    assert_allclose(found.sum(axis=1), 1)
