"""The averages, seasons and regression behind the step model, against independent answers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from regimecast.stats.averages import decayed, mean_of, median_of, running_mean
from regimecast.stats.seasonal import seasonal_steps
from regimecast.stats.shrinkage import shrunk_slopes


def test_decayed_average_by_hand():
    assert_allclose(decayed(np.array([[4.0, 0, 8]]), 0.5), [[0, 2, 1, 4.5]])


def test_running_mean_is_that_of_pandas_one_period_late():
    values = np.random.default_rng(0).normal(size=(2, 60))
    values[0, :9] = values[1, 20:31] = np.nan
    expected = pd.DataFrame(values.T).ewm(alpha=0.1).mean().fillna(0).to_numpy().T
    assert_allclose(running_mean(values, 0.9)[:, 1:], expected)


def test_a_late_start_only_shifts_a_running_mean():
    values = np.random.default_rng(0).normal(size=(1, 30))
    late = np.hstack([np.full((1, 50), np.nan), values])
    assert_allclose(running_mean(late, 0.9, 5, weight=4)[:, 50:], running_mean(values, 0.9, 5, weight=4))


def test_means_and_medians_pass_over_gaps():
    values = np.array([[9, np.nan, 1, 2], [np.nan] * 4])
    assert_allclose(mean_of(values), [[4], [0]])
    assert_allclose(median_of(values), [[2], [0]])


@pytest.mark.parametrize("per_year", [12, 4])
def test_a_seasonal_pattern_is_found_and_continued_in_phase(per_year):
    rng = np.random.default_rng(0)
    n = 10 * per_year + 3
    pattern = np.resize(rng.normal(size=per_year), n + per_year)
    pattern -= pattern[:per_year].mean()
    steps = 2 + pattern[:n] + rng.normal(scale=0.05, size=(2, n))
    steps[1, : 2 * per_year + 1] = steps[1, -2:] = np.nan
    assert_allclose(seasonal_steps(steps, per_year)[:, -per_year:], [pattern[-per_year:]] * 2, atol=0.12)


def test_noise_gets_hardly_any_seasons():
    assert seasonal_steps(np.random.default_rng(0).normal(size=(40, 240)), 12).std() < 0.06


def test_slopes_are_the_posterior_mean_of_the_mixture():
    rng = np.random.default_rng(0)
    terms, outcomes, weights = rng.normal(size=(3, 8)), rng.normal(size=8), rng.uniform(0.2, 1, 8)
    typical, penalties = rng.normal(scale=0.3, size=(3, 2)), np.array([2.0, 5, 9])
    prior = np.diag(1 / penalties)
    covariance = terms.T @ prior @ terms + np.diag(1 / weights)
    evidence = [multivariate_normal(mean @ terms, covariance).pdf(outcomes) for mean in typical.T]
    means = [
        mean + prior @ terms @ np.linalg.solve(covariance, outcomes - mean @ terms) for mean in typical.T
    ]
    slopes = shrunk_slopes(terms[None], outcomes[None], weights[None], typical, penalties[None], 1)
    assert_allclose(slopes[0], np.average(means, axis=0, weights=evidence))
