from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from synthetic import synthetic_panel

from regimecast.models.registry import make_forecaster
from regimecast.panel import SeriesInfo
from regimecast.report import predictor_figures as figures
from regimecast.settings import Settings
from regimecast.stats.factors import Factors
from regimecast.stats.penalized import PenalizedRegression

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
TABLE, NOISE = RNG.normal(size=(120, 8)) * np.arange(1, 9), RNG.normal(size=120)


def test_regression_figures_show_the_fit():
    model = PenalizedRegression("lasso").fit(TABLE, TABLE[:, 1] - TABLE[:, 4] + NOISE)
    leading = figures.leading_predictors(model, multiplier=10)
    assert leading.layout.yaxis.ticktext[:2] == ("4", "1")
    assert_allclose(leading.data[0].x[:2], [-50, 20], rtol=0.2)
    path = figures.coefficient_path(model)
    (strongest,) = (trace for trace in path.data if trace.name == "4")
    assert_allclose(strongest.y, model.path_[4] * TABLE[:, 4].std())
    curve = figures.cross_validation_curve(model)
    assert curve.data[1].x[curve.data[1].y.argmin()] == curve.layout.shapes[0].x0 == model.penalty_


def test_an_empty_model_says_so():
    figure = figures.leading_predictors(PenalizedRegression(rule="one_se").fit(TABLE, NOISE))
    assert "kept no predictor" in figure.layout.annotations[0].text


def test_factor_figures_show_the_fit():
    factors = Factors(count=2).fit(TABLE)
    kept, left_out, cumulative = figures.scree(factors).data
    assert (len(kept.y), len(left_out.y)) == (2, 6)
    assert_allclose(cumulative.y, factors.explained_.cumsum())
    heat = figures.loadings(factors)
    assert_allclose(heat.data[0].z, factors.loadings_.loc[list(map(int, heat.layout.yaxis.ticktext))])


@pytest.mark.parametrize(
    ("name", "method", "count"),
    [("drift", "pca", 0), ("penalized", "pca", 12), ("factor", "pca", 2), ("factor", "pls", 5)],
)
def test_figures_are_few_and_titles_stay_text(name, method, count):
    panel = synthetic_panel(n_periods=60, n_series=5)
    panel = replace(panel, info={series: SeriesInfo(f"<b>%{{x}} {series}") for series in panel.series})
    found = figures.predictor_figures(make_forecaster(name, Settings(factor={"method": method})).fit(panel))
    assert len(found) == count
    for figure in found.values():
        assert "<b>" not in str(figure.to_dict())
