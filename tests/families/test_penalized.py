import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet, LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from regimecast.errors import RegimecastError
from regimecast.stats.cross_validation import time_folds
from regimecast.stats.penalized import PenalizedRegression

pytestmark = pytest.mark.filterwarnings("error")
SCHEMES = ["recursive", "rolling", "kfold"]


def sparse_problem(n_rows=160, n_columns=20):
    """x3 matters most and x7 next, though x7 has the larger coefficient."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(5, 1, (n_rows, n_columns))).add_prefix("x")
    table["x3"] *= 100
    return table, 4 + 0.02 * table["x3"] - table["x7"] + rng.normal(0, 0.5, n_rows)


def dated(table):
    return table.set_axis(pd.period_range("2000-01", periods=len(table), freq="M"))


def oracle(kind, penalty, table, target):
    """scikit-learn's own estimator on standardised data, as a function that predicts in original units."""
    ratio = 1 if kind == "lasso" else 0.5
    model = Ridge(len(table) * penalty) if kind == "ridge" else ElasticNet(penalty, l1_ratio=ratio, tol=1e-10)
    pipeline = make_pipeline(StandardScaler(), model).fit(table, target / np.std(target))
    return lambda rows: pipeline.predict(rows) * np.std(target)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("horizon", [1, 6])
def test_no_training_outcome_overlaps_a_test_outcome(scheme, horizon):
    known = np.ones(110, bool)
    known[:10] = known[40] = known[-horizon:] = False
    for train, test in time_folds(known, scheme, 5, horizon):
        assert known[train].all() and known[test].all()
        assert np.abs(train[:, None] - test).min() == horizon
        assert scheme == "kfold" or train.max() < test.min()


def test_the_three_schemes():
    def spans(scheme):
        return [(train.tolist(), test.tolist()) for train, test in time_folds(np.ones(6, bool), scheme, 2)]

    assert spans("recursive") == [([0, 1, 2], [3, 4]), ([0, 1, 2, 3, 4], [5])]
    assert spans("rolling") == [([0, 1, 2], [3, 4]), ([2, 3, 4], [5])]
    assert spans("kfold") == [([3, 4, 5], [0, 1, 2]), ([0, 1, 2], [3, 4, 5])]


@pytest.mark.parametrize("kind", ["lasso", "ridge", "elastic_net"])
def test_coefficients_are_in_original_units(kind):
    table, target = sparse_problem()
    model = PenalizedRegression(kind).fit(table, target)
    expected = oracle(kind, model.penalty_, table, target)(table)
    assert_allclose(model.intercept_ + table @ model.coef_, expected, atol=0.01)
    assert_allclose(model.predict(table[table.columns[::-1]]), expected, atol=0.01)
    assert_allclose(model.path_.loc[model.penalty_], model.coef_)
    assert list(model.leading_predictors(2).index) == ["x3", "x7"]
    assert (model.coef_ == 0).any() == (kind != "ridge")


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_fold_scales_for_itself(scheme):
    table, target = sparse_problem()
    table.iloc[-30:] *= 3
    model = PenalizedRegression("ridge", cv=scheme, horizon=3).fit(table, target)
    penalty, losses = model.cv_curve_.index[12], []
    for train, test in time_folds(np.ones(160, bool), scheme, 5, 3):
        predict = oracle("ridge", penalty, table.iloc[train], target[train])
        losses.append(np.mean((target[test] - predict(table.iloc[test])) ** 2))
    assert_allclose(model.cv_curve_.loc[penalty], [np.mean(losses), pd.Series(losses).sem()])


def test_one_standard_error_picks_the_strongest_penalty_within_reach():
    least, sparse = (
        PenalizedRegression("lasso", rule=rule).fit(*sparse_problem()) for rule in ("minimum", "one_se")
    )
    curve = least.cv_curve_
    assert least.penalty_ == curve["error"].idxmin()
    assert sparse.penalty_ == curve.index[curve["error"] <= curve.loc[least.penalty_].sum()].max()
    assert sparse.penalty_ > least.penalty_


def test_unpenalized_columns_are_fitted_by_least_squares():
    table, target = sparse_problem()
    model = PenalizedRegression("lasso", unpenalized=["x7"]).fit(table, target)
    strongest = model.path_.iloc[0]
    assert strongest["x7"] == pytest.approx(LinearRegression().fit(table[["x7"]], target).coef_[0])
    assert not strongest.drop("x7").any()
    assert_allclose((target - model.predict(table)) @ table["x7"], 0, atol=1e-8)
    assert "x7" not in model.leading_predictors().index


def test_arrays_wider_than_long_with_a_constant_column():
    table, target = sparse_problem(60, 150)
    table["x0"] = 0.1
    model = PenalizedRegression("lasso").fit(table.to_numpy(), target.to_numpy())
    assert list(model.leading_predictors(2).index) == [3, 7]
    assert model.coef_[0] == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, y: PenalizedRegression("laso").fit(x, y), "kind cannot be 'laso'"),
        (lambda x, y: PenalizedRegression().fit(x.shift(), y), "Column x0 is NaN or infinite in row 0"),
        (lambda x, y: PenalizedRegression().fit(x.assign(day="1 May"), y), "Column day is not numeric"),
        (lambda x, y: PenalizedRegression().fit(x, y[::-1]), "same periods"),
        (lambda x, y: PenalizedRegression().fit(x["x3"], y[::-1]), "same periods"),
        (lambda x, y: PenalizedRegression().fit(x, y[::-1].to_frame()), "same periods"),
        (lambda x, y: PenalizedRegression().fit(dated(x)[::-1], y.to_numpy()), "newest first"),
        (lambda x, y: PenalizedRegression().fit(x, y).predict(dated(x).iloc[-1]), "column x0"),
        (lambda x, y: PenalizedRegression(horizon=150).fit(x, y), "too few to cross-validate"),
        (lambda x, y: PenalizedRegression(unpenalized=["z"]).fit(x, y), "names z"),
        (lambda x, y: PenalizedRegression().fit(x, y).predict(x.iloc[:, 1:]), "column x0"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(RegimecastError, match=message):
        call(*sparse_problem())
