import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import signal, stats
from synthetic import synthetic_panel

from regimecast.errors import RegimecastError
from regimecast.models.bvar import BVAR, MAX_SERIES
from regimecast.panel import Panel
from regimecast.stats.bvar import BayesianVAR, Posterior
from regimecast.stats.common_volatility import CommonVolatility

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def posterior_of(x, y, precision):
    rows = np.hstack([x, y])
    return Posterior.of(rows.T @ rows, len(rows), precision)


def leader_and_follower(rng, n_periods=600):
    """The second series' step is 0.8 of the first's a period earlier, plus noise."""
    steps = rng.normal(size=(n_periods, 2))
    steps[1:, 1] += 0.8 * steps[:-1, 0]
    return steps


def test_the_posterior_is_least_squares_with_dummy_observations(rng):
    x, y, dummies = rng.normal(size=(30, 4)), rng.normal(size=(30, 2)), rng.normal(size=(6, 4))
    posterior = posterior_of(x, y, dummies.T @ dummies)
    x, y = np.vstack([x, dummies]), np.vstack([y, np.zeros((6, 2))])
    slopes = np.linalg.lstsq(x, y)[0]
    assert_allclose(posterior.mean, slopes)
    assert_allclose(posterior.scatter, np.eye(2) + (y - x @ slopes).T @ (y - x @ slopes))


def test_the_evidence_is_the_product_of_the_one_step_densities(rng):
    x, y = rng.normal(size=(12, 3)), rng.normal(size=(12, 2))

    def by_steps(precision):
        total = 0
        for row in range(len(x)):
            before = posterior_of(x[:row], y[:row], precision)
            doubt = 1 + x[row] @ np.linalg.solve(x[:row].T @ x[:row] + precision, x[row])
            dof = before.dof - 1
            total += stats.multivariate_t(x[row] @ before.mean, doubt * before.scatter / dof, dof).logpdf(
                y[row]
            )
        return total

    tight, loose = np.diag([50.0, 20, 5]), np.eye(3)
    gap = posterior_of(x, y, tight).log_evidence - posterior_of(x, y, loose).log_evidence
    assert gap == pytest.approx(by_steps(tight) - by_steps(loose))


def test_draws_have_the_posteriors_moments(rng):
    x = rng.normal(size=(20, 2)) @ [[1, 0.8], [0, 0.6]]
    posterior = posterior_of(x, rng.normal(size=(20, 2)) @ [[1, 0.8], [0, 0.6]], np.eye(2))
    slopes, roots = posterior.draw(100_000, rng)
    assert_allclose((roots.mT @ roots).mean(axis=0), posterior.covariance, rtol=0.01)
    expected = np.kron(np.linalg.inv(x.T @ x + np.eye(2)), posterior.covariance)
    assert_allclose(np.cov(slopes.reshape(-1, 4).T), expected, rtol=0.05)


def test_volatility_follows_a_rough_spell_but_not_one_wild_period(rng):
    distances = rng.chisquare(5, 400)
    distances[100] *= 1000
    distances[200:300] *= 9
    variances = np.exp(CommonVolatility.fit(distances, 5).filter(distances))
    assert variances[105] < 2
    assert 6 < variances[230:300].mean() / variances[330:].mean() < 12


def test_a_shock_carries_into_the_follower_a_period_later(rng):
    paths = BayesianVAR().fit(leader_and_follower(rng)).simulate(2, 20_000, rng)
    assert np.polyfit(paths[:, 0, 0], paths[:, 1, 1], 1)[0] == pytest.approx(0.8, abs=0.12)
    assert paths[:, 0].std(axis=0) == pytest.approx([1, 1], abs=0.12)


def test_a_pandemic_sets_no_slope(rng):
    calm = leader_and_follower(rng)
    wild = calm.copy()
    wild[400:403] += [[-40, -40], [25, 30], [15, 10]]
    before, after = (BayesianVAR().fit(steps) for steps in (calm, wild))
    assert after.weights_[400 - 12] < 0.02
    responses = [var.posterior_.mean[0, 1] * var.scale_[1] / var.scale_[0] for var in (before, after)]
    assert responses[1] == pytest.approx(responses[0], abs=0.12)


def test_the_prior_is_tight_for_random_walks_and_loose_for_momentum(rng):
    noise = rng.normal(size=(400, 3))
    assert BayesianVAR().fit(noise).tightness_.overall <= 0.05
    assert BayesianVAR().fit(signal.lfilter([1], [1, -0.8], noise, axis=0)).tightness_.overall >= 0.3


def test_seasons_continue_in_step(rng):
    pattern = np.array([5.0, -5, 2, -2])
    steps = (np.resize(pattern, 122) + rng.normal(size=122))[:, None]
    paths = BayesianVAR(5, 4).fit(steps).simulate(4, 2000, rng)
    assert_allclose(paths.mean(axis=0)[:, 0], np.roll(pattern, -2), atol=0.6)


def test_an_unreleased_step_follows_the_released_one(rng):
    steps = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 2000)
    steps[-1] = 2, np.nan
    paths = BayesianVAR().fit(steps).simulate(0, 5000, rng)[:, 0]
    assert_allclose(paths[:, 0], 2)
    assert (paths[:, 1].mean(), paths[:, 1].std()) == pytest.approx((1.6, 0.6), abs=0.1)


def test_a_late_starter_keeps_its_spread_and_its_correlation(rng):
    steps = rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 600)
    steps[:480, 1] = np.nan
    first = BayesianVAR().fit(steps).simulate(1, 5000, rng)[:, 0]
    assert_allclose(np.cov(first.T), [[1, 0.8], [0.8, 1]], atol=0.2)


@pytest.mark.parametrize("n_series", [1, 3])
def test_pegged_constant_and_duplicate_series_give_sane_paths(rng, n_series):
    pegged = np.append(rng.normal(size=100), np.zeros(300))
    steps = np.column_stack([pegged, pegged, np.full(400, 0.5)])[:, :n_series]
    totals = BayesianVAR().fit(steps).simulate(12, 500, rng).sum(axis=1)
    assert_allclose(np.median(totals, axis=0), [0, 0, 6][:n_series], atol=0.1)


def test_units_and_base_years_change_nothing():
    levels = synthetic_panel(n_series=3).levels
    one, other = (
        BVAR().fit(Panel.from_levels(table)).forecast(12, 50, np.random.default_rng(0)).paths
        for table in (levels, levels * pd.Series([1e6, 1, 0.01], levels.columns))
    )
    assert_allclose(one, other, atol=1e-6)


def test_a_panel_past_the_limit_is_refused():
    with pytest.raises(RegimecastError, match=f"up to {MAX_SERIES} series"):
        BVAR().fit(synthetic_panel(n_series=MAX_SERIES + 1))
