import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

from regimecast.errors import RegimecastError
from regimecast.stats.factor_autoregression import FactorAutoregression
from regimecast.stats.factors import Factors, bai_ng_criterion

pytestmark = pytest.mark.filterwarnings("error")


def factor_panel(n_rows=300):
    """Three factors, which drive 25, 15 and 8 columns."""
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(n_rows, 3))
    values = np.repeat(truth, [25, 15, 8], axis=1) + rng.normal(0, 0.5, (n_rows, 48))
    return pd.DataFrame(values * rng.uniform(0.1, 100, 48) + 7).add_prefix("x"), truth


def led_by_the_third_factor(truth):
    series = np.random.default_rng(1).normal(0, 0.5, len(truth))
    for period in range(2, len(truth)):
        series[period] += 1 + 0.5 * series[period - 2] + truth[period - 1, 2]
    return pd.Series(series)


def test_components_are_those_of_the_correlation_matrix():
    table, _ = factor_panel()
    factors = Factors(count=3).fit(table)
    assert_allclose(factors.explained_, np.linalg.eigvalsh(table.corr())[::-1] / 48)
    scores = factors.transform(table)
    assert_allclose(scores.cov(ddof=0), np.eye(3), atol=1e-10)
    assert_allclose(factors.loadings_["F2"], table.corrwith(scores["F2"]))


def test_bai_ng_is_the_papers_formula_and_finds_the_count():
    table, _ = factor_panel()
    factors = Factors().fit(table)
    scaled = ((table - table.mean()) / table.std(ddof=0)).to_numpy()
    left, singular, right = np.linalg.svd(scaled, full_matrices=False)
    expected = [
        np.log(np.mean((scaled - left[:, :k] * singular[:k] @ right[:k]) ** 2))
        + k * (48 + 300) / (48 * 300) * np.log(48)
        for k in range(9)
    ]
    assert_allclose(bai_ng_criterion(factors.explained_.to_numpy(), 300, 48), expected, atol=1e-10)
    assert factors.n_factors_ == 3


@pytest.mark.parametrize("share", [0.3, 0.8, 0.95, 1.0])
def test_the_fewest_factors_that_explain_a_share(share):
    factors = Factors(count="variance", variance=share).fit(factor_panel()[0])
    explained = factors.explained_.to_numpy()
    assert explained[: factors.n_factors_ - 1].sum() < share <= explained[: factors.n_factors_].sum() + 1e-9


def test_the_first_pls_factor_weights_by_correlation_with_the_target():
    table, truth = factor_panel()
    target = pd.Series(truth[:, 2])
    first = Factors("pls", 2).fit(table, target).transform(table)["F1"]
    assert abs(first.corr(table / table.std() @ table.corrwith(target))) == pytest.approx(1)


def test_no_more_factors_than_the_rank():
    table, _ = factor_panel(5)
    assert Factors(count=20).fit(table).n_factors_ == 4


@pytest.mark.parametrize("selection", ["bic", "cv"])
def test_a_minor_factor_and_the_right_lags_are_chosen(selection):
    table, truth = factor_panel(600)
    model = FactorAutoregression(selection=selection, max_lags=4).fit(table, led_by_the_third_factor(truth))
    assert list(model.coef_.index[model.coef_.abs() > 0.2]) == [("F3", 0), ("own", 1)]
    assert selection == "cv" or list(model.coef_.index) == [("F3", 0), ("own", 0), ("own", 1)]
    assert model.cv_errors_.std() == pytest.approx(0.53, abs=0.05)


def test_cross_validation_picks_by_its_own_errors():
    table, truth = factor_panel()
    series = led_by_the_third_factor(truth)
    by_bic, by_cv = (
        FactorAutoregression(selection=how, horizon=6).fit(table, series) for how in ("bic", "cv")
    )
    assert (by_cv.cv_errors_**2).mean() < (by_bic.cv_errors_**2).mean()


@pytest.mark.parametrize("method", ["pca", "pls"])
def test_the_chosen_regression_is_least_squares(method):
    table, truth = factor_panel()
    series = led_by_the_third_factor(truth)
    model = FactorAutoregression(Factors(method), horizon=2).fit(table, series)
    outcomes = series.rolling(2).mean().shift(-2)
    sources = model.factors_.transform(table).assign(own=series)
    design = np.column_stack(
        [
            sources[source].shift(lag, fill_value=outcomes.mean() if source == "own" else 0)
            for source, lag in model.coef_.index
        ]
    )
    expected = LinearRegression().fit(design[:-2], outcomes[:-2])
    assert_allclose([model.intercept_, *model.coef_], [expected.intercept_, *expected.coef_], atol=1e-6)
    assert model.forecast_ == pytest.approx(expected.predict(design[-1:])[0])


@pytest.mark.parametrize("method", ["pca", "pls"])
def test_later_rows_cannot_change_an_earlier_folds_errors(method):
    table, truth = factor_panel()
    series = led_by_the_third_factor(truth)
    honest = FactorAutoregression(Factors(method), horizon=3).fit(table, series).cv_errors_
    table.iloc[160:, :9] *= 50
    series[163:] += 50
    altered = FactorAutoregression(Factors(method), horizon=3).fit(table, series).cv_errors_
    assert honest.index[0] == 150
    assert_allclose(honest.loc[:159], altered.loc[:159])


@pytest.mark.parametrize("method", ["pca", "pls"])
def test_sharing_components_changes_nothing(method):
    table, truth = factor_panel()
    series, shared = led_by_the_third_factor(truth), {}
    FactorAutoregression(Factors(method)).fit(table, truth[:, 0], shared)
    alone, sharing = (FactorAutoregression(Factors(method)).fit(table, series, how) for how in (None, shared))
    assert alone.forecast_ == sharing.forecast_


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: Factors("pls").fit(x), "needs a target"),
        (lambda x: Factors().fit(x[:0]), "no rows"),
        (lambda x: FactorAutoregression(max_lags=-1).fit(x, x["x0"]), "max_lags must be"),
        (lambda x: Factors(count=0).fit(x), "count cannot be 0"),
        (lambda x: FactorAutoregression(selection="aic").fit(x, x["x0"]), "selection cannot be 'aic'"),
        (lambda x: FactorAutoregression(horizon=0).fit(x, x["x0"]), "horizon must be a whole number"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(RegimecastError, match=message):
        call(factor_panel()[0])
