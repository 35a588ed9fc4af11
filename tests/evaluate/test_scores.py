import numpy as np
import pandas as pd
import pytest
import scoringrules
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import pdist
from synthetic import synthetic_levels

from regimecast.evaluate import scores
from regimecast.evaluate.regimes import brier_scores
from regimecast.evaluate.significance import confidence_set_pvalues, diebold_mariano
from regimecast.evaluate.summary import skill
from regimecast.forecast import QUANTILE_COLUMNS, QUANTILES
from regimecast.models.run import forecast_with
from regimecast.panel import Panel
from regimecast.settings import Settings

LEVELS = synthetic_levels()
TRUTH = Panel.from_levels(LEVELS)
FORECAST = forecast_with("drift", Panel.from_levels(LEVELS[:-8]), Settings(n_paths=1000))
ACTUALS = scores.actuals_for(FORECAST, TRUTH)


def test_crps_and_pit_by_brute_force():
    rows = pd.DataFrame(scores.score_rows(FORECAST, ACTUALS, "mean")).set_index(["horizon", "series"])
    sample, actual = FORECAST.paths[:, 4, 2], np.log(LEVELS["s2"]["2019-09"] / LEVELS["s2"]["2018-09"])
    row = rows.loc[5, "s2"]
    assert row["actual"] == pytest.approx(actual)
    assert row["crps"] == pytest.approx(
        abs(sample - actual).mean() - abs(sample - sample[:, None]).mean() / 2
    )
    assert row["pit"] == np.mean(sample < actual)
    assert row["point"] == pytest.approx(sample.mean())
    assert rows.loc[9:, ["actual", "crps", "pit"]].isna().all().all()


def test_crps_is_that_of_scoringrules():
    expected = scoringrules.crps_ensemble(ACTUALS, FORECAST.paths, m_axis=0, backend="numpy")
    assert_allclose(scores.score_rows(FORECAST, ACTUALS, "median")["crps"], expected.ravel())


def test_energy_score_by_brute_force():
    spread = FORECAST.panel.transformed.std(ddof=0).to_numpy()
    errors = (FORECAST.paths[:, 7] - ACTUALS[7]) / spread
    energy = scores.energy_scores(FORECAST, ACTUALS)
    assert energy[7] == pytest.approx(
        np.linalg.norm(errors, axis=1).mean() - pdist(errors).mean() / 2, rel=0.03
    )
    assert np.isnan(energy[8:]).all()


def test_crps_from_quantiles_is_near_the_normal_closed_form():
    table = pd.DataFrame([stats.norm.ppf(QUANTILES)], columns=QUANTILE_COLUMNS).assign(actual=0.7)
    exact = 0.7 * (2 * stats.norm.cdf(0.7) - 1) + 2 * stats.norm.pdf(0.7) - np.pi**-0.5
    assert scores.crps_from_quantiles(table)[0] == pytest.approx(exact, rel=0.01)


def test_modes_of_discrete_and_smooth_samples():
    discrete = np.repeat([1.0, 2.0, 3.0, 9.0], [250, 240, 210, 300])
    smooth = stats.gamma(3).ppf(np.linspace(0.001, 0.999, 1000))
    assert_allclose(scores.modes(np.array([discrete, smooth])), [9, 2], atol=0.05)


def test_a_forecast_is_restated_in_todays_transforms():
    restated = scores.in_transforms_of(Panel.from_levels(LEVELS, "yoy_diff"), FORECAST)
    assert_allclose(restated.paths[:, 0], FORECAST.values("level")[:, 0] - LEVELS.loc["2018-05"].to_numpy())


def test_skill_is_free_of_units():
    rows = pd.DataFrame({"model": list("aabb"), "series": list("xyxy"), "crps": [1, 2000, 4, 2000]})
    assert skill(rows, "b").to_dict() == pytest.approx({"a": 0.5, "b": 0})


def test_brier_scores():
    assert_allclose(brier_scores(np.array([[1, 0], [1, 0], [0.5, 0.5]]), np.array([1, 2, 2])), [0, 2, 0.5])


def test_diebold_mariano_allows_for_overlap():
    rng = np.random.default_rng(0)
    differences = [np.convolve(rng.normal(size=180), np.ones(12), "valid") for _ in range(200)]
    false_alarms = np.mean([diebold_mariano(one, 0 * one, overlap=12)[1] < 0.05 for one in differences])
    assert np.mean([stats.ttest_1samp(one, 0).pvalue < 0.05 for one in differences]) > 0.4
    assert false_alarms < 0.08
    statistic, pvalue = diebold_mariano(differences[0] - 6, 0 * differences[0], overlap=12)
    assert statistic < 0
    assert pvalue < 0.01


def test_the_confidence_set_drops_only_the_clear_loser():
    losses = pd.DataFrame(np.random.default_rng(0).normal([1, 1, 3], 1, (100, 3)), columns=["a", "b", "bad"])
    pvalues = confidence_set_pvalues(losses.assign(twin=losses["a"]), overlap=1)
    assert list(pvalues.index[pvalues > 0.1]) == ["a", "b", "twin"]
    assert confidence_set_pvalues(losses[:5], overlap=1).isna().all()
