"""The averages, seasons and regression behind the published model, against independent answers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from regimecast.stats.averages import decayed, mean_of, median_of, running_mean
from regimecast.stats.axes import principal_axes
from regimecast.stats.seasonal import seasonal_steps
from regimecast.stats.shrinkage import pool_slopes, ridge_by_evidence, shrunk_slopes, sparse_slopes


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


def regressions(slopes, n_periods, rng):
    terms = rng.normal(size=(*slopes.shape, n_periods))
    outcomes = slopes[:, None] @ terms + rng.normal(size=(len(slopes), 1, n_periods))
    return terms, outcomes[:, 0], terms @ terms.mT, (terms @ outcomes.mT)[..., 0]


def test_slopes_are_the_posterior_mean():
    rng = np.random.default_rng(0)
    typical, variances = rng.normal(size=(1, 3)), np.array([0.5, 0.2, 0.1])
    (terms,), (outcomes,), gram, moments = regressions(typical + 1, 8, rng)
    covariance = terms.T * variances @ terms + np.eye(8)
    expected = typical[0] + variances * (terms @ np.linalg.solve(covariance, outcomes - typical[0] @ terms))
    assert_allclose(shrunk_slopes(gram, moments, typical, variances)[0], expected)


def test_pooling_recovers_the_law_that_the_slopes_came_from():
    rng = np.random.default_rng(0)
    traits, effects = np.c_[np.ones(2000), rng.normal(size=2000)], np.array([[0.5, -0.2], [0, 0.3]])
    slopes = traits @ effects + rng.normal(scale=[0.1, 0.4], size=(2000, 2))
    found, variances = pool_slopes(*regressions(slopes, 30, rng)[2:], traits)
    assert_allclose(found, effects, atol=0.03)
    assert_allclose(variances**0.5, [0.1, 0.4], atol=0.02)


def test_sparse_slopes_keep_what_matters_and_drop_most_of_the_rest():
    found = sparse_slopes(*regressions(np.tile([1.0, 0, 0, 0], (200, 1)), 100, np.random.default_rng(0))[2:])
    assert found[:, 0].mean() == pytest.approx(1, abs=0.03)
    assert (np.abs(found[:, 1:]) < 0.01).mean() > 0.6


def test_a_ridge_finds_two_terms_among_more_than_there_are_periods():
    rng = np.random.default_rng(0)
    terms, truth = rng.normal(size=(100, 120)), np.r_[2, -2, np.zeros(118)]
    slopes = ridge_by_evidence(terms, 5 + terms @ truth + rng.normal(size=100), np.ones(100))
    assert np.sum((slopes - truth) ** 2) < 0.1 * truth @ truth


@pytest.mark.parametrize("shape", [(6, 40), (40, 6)])
def test_principal_axes_are_those_of_the_singular_value_decomposition(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    left, singular, _ = np.linalg.svd(rows)
    values, vectors = principal_axes(rows, 3)
    assert_allclose(values[::-1], singular[:3] ** 2)
    assert_allclose(np.abs(vectors[:, ::-1].T @ left[:, :3]), np.eye(3), atol=1e-9)
