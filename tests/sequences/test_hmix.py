import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import ragged_panel, synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.models.registry import make_forecaster
from regimecast.panel import Panel
from regimecast.settings import Settings
from regimecast.stats.hidden_chain import HiddenChain
from regimecast.stats.hidden_mixture import HiddenMixture

pytestmark = pytest.mark.filterwarnings("error")


def prices(n=300, seed=0):
    return 100 * np.exp(np.random.default_rng(seed).normal(0, 0.01, n).cumsum())


def cycling(first=0):
    """Blocks of four returns of about +5%, 0 and -5% in turn, after a remainder of two."""
    means = np.repeat(np.roll([0.05, 0, -0.05], -first).tolist() * 20, 4)
    return 100 * np.exp(np.r_[0, 0, 0, means + np.random.default_rng(0).normal(0, 0.002, 240)].cumsum())


def test_next_state_equals_the_sum_over_every_path():
    chain, symbols = HiddenChain.random(2, 3, np.random.default_rng(0)), np.array([2, 0, 1, 1])
    weights = np.zeros(2)
    for path in product(range(2), repeat=5):
        moves = chain.transitions[path[:-1], path[1:]].prod()
        weights[path[-1]] += chain.start[path[0]] * moves * chain.emissions[path[:-1], symbols].prod()
    assert_allclose(chain.next_state(symbols), weights / weights.sum())


def test_viterbi_training_takes_over_when_a_state_is_never_left():
    chain = HiddenChain(np.array([1.0, 0]), np.full((2, 2), 0.5), np.eye(2))
    trained = chain.train(np.array([0, 0, 0, 0, 1]), pseudo_count=0)
    assert_allclose(trained.transitions, [[0.75, 0.25], [0.5, 0.5]], atol=1e-5)


def test_baum_welch_matches_r_from_the_same_start(reference_dir):
    saved = json.loads((reference_dir / "reference/hmix/amzn_model.json").read_text())
    symbols = np.array(saved["observations"]) - 1
    start = HiddenChain(*(np.array(saved["initial"][key]) for key in ("start", "transition", "emission")))
    trained = start.train(symbols, pseudo_count=0, tolerance=0)
    assert_allclose(trained.transitions, saved["trained"]["transition"], atol=1e-5)
    assert_allclose(trained.emissions, saved["trained"]["emission"], atol=1e-5)
    assert_allclose(trained.next_state(symbols) @ trained.emissions, saved["next_symbol_probs"], atol=1e-5)


def test_amzn_beats_r_at_its_origins(reference_dir):
    amzn = pd.read_csv(reference_dir / "reference/hmix/dummy_set.csv")["AMZN.Close"]
    scores = HiddenMixture(7, n_clusters=5, n_hidden=3).backtest(amzn, n_tests=5)
    assert scores.index.tolist() == [962, 1201, 1440, 1679, 1918]
    assert scores.to_numpy().mean() < 3.05


@pytest.mark.parametrize(("first", "expected"), [(0, 0.2), (1, 0), (2, -0.2)])
def test_the_next_block_comes_from_the_right_cluster(first, expected):
    series = cycling(first)
    model = HiddenMixture(4, n_clusters=3, n_hidden=4).fit(series)
    assert len(model.blocks_.symbols) == 60
    pairs = zip(model.blocks_.next_states, model.blocks_.chains, strict=True)
    assert sum(state @ chain.emissions for state, chain in pairs).argmax() == model.blocks_.symbols[0]
    assert np.log(np.median(model.paths_[:, -1]) / series[-1]) == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("least", [0, 1])
def test_counts_stay_whole_and_keep_their_sign(sign, least):
    counts = sign * (np.r_[np.random.default_rng(0).poisson(2, 200), 0] + least)
    model = HiddenMixture(5).fit(counts)
    for values in (model.paths_, model.laws_.rvs(500, 0), model.laws_.ppf([[0.001], [0.999]])):
        assert (sign * values).min() == least
        assert_array_equal(values, values.round())


def test_a_series_that_changes_sign_moves_by_differences():
    model = HiddenMixture(3).fit(np.arange(30) - 28.5)
    assert_allclose(model.laws_.ppf(0.5), [1.5, 2.5, 3.5])


@pytest.mark.parametrize("value", [0, 7, -2.5])
def test_a_constant_series_stays_put(value):
    model = HiddenMixture(20).fit(np.full(9, value))
    assert_allclose(model.laws_.ppf([[0.01], [0.99]]), value)
    assert_allclose(model.crps(np.full(20, value + 1)), 1)


def test_crps_is_the_integral_even_far_outside_the_paths():
    model, actual = HiddenMixture(2).fit(prices()), np.array([90.0, 300.0])
    x = np.linspace(0, 400, 20_001)[:, None]
    integral = np.trapezoid((model.laws_.cdf(x) - (x >= actual)) ** 2, x, axis=0)
    assert_allclose(model.crps(actual), integral, atol=0.02)


def test_backtest_refits_on_each_origins_past():
    series = prices()
    scores = HiddenMixture(5).backtest(series, n_tests=3)
    assert scores.index.tolist() == [150, 222, 295]
    assert_array_equal(scores.loc[222], HiddenMixture(5).fit(series[:222]).crps(series[222:227]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: HiddenMixture().fit([1, 2, 3]), "needs 9 values"),
        (lambda: HiddenMixture().fit([*range(20), np.nan]), "position 20"),
        (lambda: HiddenMixture(0).fit(prices()), "horizon"),
        (lambda: HiddenMixture(200).backtest(prices()), "shorten the horizon"),
        (lambda: HiddenMixture(2).fit(prices()).crps([1]), "Pass 2 actual"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(RegimecastError, match=message):
        call()


def forecast(panel, horizon=12, **options):
    model = make_forecaster("hmix", Settings(horizon=horizon, hmix=options)).fit(panel)
    return model.forecast(horizon, 300, np.random.default_rng(0))


def test_the_forecaster_follows_the_hidden_chain_past_one_block():
    levels = synthetic_levels(243, 1).assign(s0=cycling())
    paths = forecast(Panel.from_levels(levels), block_length=4, n_clusters=3, n_hidden=4).working[..., 0]
    growth = np.median(paths, axis=0)[3::4] - np.log(cycling()[-1])
    assert_allclose(growth, [0.2, 0.2, 0], atol=0.07)


@pytest.mark.parametrize(("n_periods", "freq", "horizon"), [(36, "M", 120), (14, "Q", 8), (240, "M", 1)])
@pytest.mark.parametrize("transform", ["yoy_log", "yoy_diff"])
def test_the_forecaster_smooths_short_and_ragged_histories(n_periods, freq, horizon, transform):
    paths = forecast(ragged_panel(transform, n_periods=n_periods, freq=freq), horizon).paths
    assert paths.shape == (300, horizon, 4)
    assert np.isfinite(paths).all()
    assert len(np.unique(paths[:, 0, 3])) > 290


def test_the_forecaster_keeps_signs_and_whole_numbers_only_where_history_did():
    walk = np.random.default_rng(0).normal(size=240).cumsum()
    walk -= walk[-1]
    levels = synthetic_levels(n_series=1).assign(
        s0=np.abs(walk), s1=np.r_[-1, 1, walk[2:]], s2=prices(240).round()
    )
    panel = Panel.from_levels(levels, {"s0": "yoy_diff", "s1": "yoy_diff", "s2": "yoy_log"})
    rate, balance, count = forecast(panel).values("level").T
    assert balance.min() < rate.min() == 0 < rate.max()
    assert_allclose(count, count.round())
