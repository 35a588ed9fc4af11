import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from regimecast.errors import RegimecastError
from regimecast.markov.variable_length.covlmc import COVLMC

pytestmark = pytest.mark.filterwarnings("error")


def driven(n, seed=0):
    """After a 1, the log-odds of another are 1 + 2 * (the last x - 5). After a 0 the chance is 0.3."""
    rng = np.random.default_rng(seed)
    x, symbols = rng.normal(5, size=n), [0]
    for row in range(1, n):
        symbols.append(int(rng.random() < (expit(1 + 2 * (x[row - 1] - 5)) if symbols[-1] else 0.3)))
    return np.array(symbols), pd.DataFrame({"x": x})


@pytest.fixture(scope="module")
def fitted():
    return COVLMC().fit(*driven(3000))


def test_bic_finds_the_true_model(fitted):
    coefficients = fitted.coefficients()
    assert list(coefficients) == [(0,), (1,)]
    assert coefficients[0,].loc[1].to_dict() == pytest.approx({"intercept": np.log(3 / 7)}, rel=0.1)
    assert coefficients[1,].loc[1].to_dict() == pytest.approx({"intercept": -9, "x_1": 2}, rel=0.1)
    assert "`-- 1 (covariate lags: 1)" in fitted.draw()


def test_a_row_never_sees_its_own_covariates(fitted):
    symbols, x = np.ones(9, int), np.full(9, 5.0)
    changed = fitted.predict_proba(symbols, x + (np.arange(9) == 4)) != fitted.predict_proba(symbols, x)
    assert np.flatnonzero(changed[:, 1]).tolist() == [5]


def test_simulation_uses_each_steps_covariates(fitted):
    paths = fitted.simulate(3, [5, 20, 20, -20, 5], history=[0, 1], n_paths=50, random_state=0)
    assert_array_equal(paths, [[1, 1, 0]] * 50)


def test_units_do_not_matter(fitted):
    symbols, x = driven(3000)
    rescaled = COVLMC().fit(symbols, 1e9 + 1e6 * x).predict_proba(symbols, 1e9 + 1e6 * x)
    assert_allclose(rescaled, fitted.predict_proba(symbols, x), atol=1e-7)


def test_a_categorical_covariate_gives_each_levels_frequency():
    symbols, x = driven(1000)
    band = pd.cut(x["x"], [0, 4.5, 5.5, 10], labels=["low", "mid", "high"]).astype(str)
    model = COVLMC(max_depth=1).fit(symbols, band)
    expected = symbols[1:][(symbols[:-1] == 1) & (band[:-1] == "mid")].mean()
    assert model.predict_proba([1], ["mid"], include_next=True)[1, 1] == pytest.approx(expected)
    with pytest.raises(RegimecastError, match="never 'other'"):
        model.predict([1], ["other"])


@pytest.mark.parametrize("n_columns", [0, 1])
def test_a_constant_covariate_or_none_leaves_a_plain_chain(n_columns):
    symbols, x = driven(2000)
    model = COVLMC().fit(symbols, 0 * x.iloc[:, :n_columns])
    assert model.covariate_depth_ == 0
    assert 1 <= model.depth_ <= 2


def test_a_redundant_covariate_changes_nothing(fitted):
    symbols, x = driven(3000)
    both = x.assign(twice=2 * x["x"])
    assert_allclose(
        COVLMC().fit(symbols, both).predict_proba(symbols, both), fitted.predict_proba(symbols, x)
    )


def test_a_column_of_dates_is_refused():
    symbols, x = driven(200)
    with pytest.raises(RegimecastError, match="date is not numeric"):
        COVLMC().fit(symbols, x.assign(date=pd.date_range("2000", periods=200)))


def test_separated_outcomes_give_finite_certainty_and_a_penalty_tempers_it():
    x = np.random.default_rng(0).normal(size=200)
    symbols = np.r_[False, x[:-1] > 0]
    plain, tempered = (COVLMC(penalty=penalty).fit(symbols, x) for penalty in (0, 1))
    assert_array_equal(plain.predict(symbols, x)[1:], symbols[1:])
    assert tempered.log_likelihood(symbols, x).value < -10 < plain.log_likelihood(symbols, x).value


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["specific", "extended"])
def test_the_chosen_row_of_the_path_describes_the_model(seed, kind):
    symbols, x = driven(300, seed)
    symbols = np.where(np.random.default_rng(seed).random(300) < 0.03, np.nan, symbols)
    # A state that only ever comes first.
    symbols[0] = 2 if seed % 2 else 0
    model = COVLMC("aic", likelihood=kind, min_size=2, min_depth=seed % 3).fit(symbols, x)
    row = model.tuning_.set_index("alpha").loc[model.alpha_]
    assert np.isfinite(row["aic"])
    assert_allclose(
        model.log_likelihood(symbols, x), row[["log_likelihood", "n_parameters", "n_observations"]]
    )


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (None, "needs covariates"),
        ([1.0], "1 rows, but 2"),
        ([1.0, np.nan], "x has no finite value at 1"),
        (pd.DataFrame({"y": [1, 2]}), "x is absent"),
        (["low", "high"], "x held numbers"),
    ],
)
def test_bad_covariates_are_named(fitted, covariates, message):
    with pytest.raises(RegimecastError, match=message):
        fitted.predict([0, 1], covariates)


@pytest.fixture
def cac(reference_dir):
    prices = pd.read_csv(reference_dir / "reference/mixvlmc/eu_stock_markets.csv")
    change = prices.pop("CAC").pct_change()[1:]
    return np.select([change >= 0.005, change <= -0.005], ["Up", "Down"], "Stay"), prices[1:]


def test_cac_matches_r(reference_dir, cac):
    folder, model = reference_dir / "reference/mixvlmc", COVLMC("aic").fit(*cac)
    assert (model.n_contexts_, model.depth_, model.covariate_depth_) == (5, 2, 2)
    expected = pd.read_csv(folder / "cac_probs.csv")[["p_Down", "p_Stay", "p_Up"]]
    assert_allclose(model.predict_proba(*cac, include_next=True), expected, atol=1e-7)
    path = model.tuning_[["alpha", "depth", "n_contexts", "log_likelihood", "covariate_depth", "aic", "bic"]]
    assert_allclose(path, pd.read_csv(folder / "cac_tuning.csv"), rtol=1e-5)
    nodes = {node["context"]: node for node in json.loads((folder / "cac_nodes.json").read_text())}
    coefficients = model.coefficients()
    assert_allclose(coefficients["Stay", "Stay"][1:], nodes["Stay Stay"]["model"]["coefficients"], rtol=1e-4)
    assert_allclose(coefficients["Up", "Stay"][1:], nodes["Stay"]["merged_model"]["coefficients"], rtol=1e-4)
    metrics = model.metrics(*cac)
    assert (round(metrics.accuracy, 4), round(metrics.auc, 4)) == (0.4067, 0.5526)
    assert metrics.confusion.loc["Stay"].tolist() == [453, 625, 467]


def test_untuned_cac_matches_r(cac):
    model = COVLMC(None, alpha=0.05).fit(*cac)
    found = [model.log_likelihood(*cac, kind=kind) for kind in ("truncated", "specific", "extended")]
    assert_allclose(found, [(-1973.98325, 54, 1857), (-1973.98325, 56, 1859), (-1976.4435, 68, 1859)])
