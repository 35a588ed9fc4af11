import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from regimecast.stats.lambda_law import genlambda
from regimecast.stats.mixture import Mixture
from regimecast.stats.support import Support

pytestmark = pytest.mark.filterwarnings("error")
LEVELS = np.array([0.001, 0.1, 0.5, 0.9, 0.999])


@pytest.mark.parametrize(
    ("shape", "law"), [(0, stats.logistic()), (1, stats.uniform(-1, 2)), (-0.2, stats.tukeylambda(-0.2))]
)
def test_lambda_law_has_its_known_special_cases(shape, law):
    x = np.linspace(-8.1, 8.1, 40)
    assert_allclose(genlambda.cdf(x, shape, shape), law.cdf(x), atol=1e-10)
    assert_allclose(genlambda.pdf(x, shape, shape), law.pdf(x), atol=1e-10)
    assert_allclose(genlambda.ppf(LEVELS, shape, shape), law.ppf(LEVELS), atol=1e-10)


def test_lambda_law_has_a_shape_for_each_side():
    assert genlambda.support(0.5, -0.1) == (-2, np.inf)
    assert_allclose(genlambda.cdf(genlambda.ppf(LEVELS, 0.5, -0.1), 0.5, -0.1), LEVELS)
    assert genlambda.cdf([-1e300, 1e300], 0, 0) == pytest.approx([0, 1])


@pytest.mark.parametrize(
    ("index", "truth"),
    [(0, stats.gennorm(1.3, 4, 2)), (1, stats.genlogistic(3, 4, 2)), (2, genlambda(0.2, -0.1, 4, 2))],
)
def test_each_family_recovers_its_own_parameters(index, truth):
    mixture = Mixture.fit(truth.ppf((np.arange(5000) + 0.5) / 5000))
    assert_allclose(mixture.components[index].parameters, truth.args, rtol=0.03)


@pytest.mark.parametrize("support", [Support(), Support(lower=0.0)])
def test_pdf_cdf_ppf_and_rvs_describe_one_law(support):
    law = Mixture.fit(np.random.default_rng(0).gamma(1.5, size=2000), support)
    assert_allclose(law.cdf(law.ppf(LEVELS)), LEVELS, atol=1e-9)
    x = np.linspace(*law.ppf([0.001, 0.999]), 4000)
    assert np.trapezoid(law.pdf(x), x) == pytest.approx(0.998, abs=1e-3)
    assert stats.kstest(law.rvs(5000, 0), law.cdf).pvalue > 0.01
    assert stats.kstest(law.even_sample(3000), law.cdf).statistic < 0.001
    assert_allclose(law.ppf([0, 1, 2]), [support.lower, np.inf, np.nan], atol=1e-12)
    assert (law.pdf(-0.1) == 0) == (law.cdf(-0.1) == 0) == (support.lower == 0)


def test_tails_reach_past_the_sample():
    sample = np.random.default_rng(0).normal(size=500)
    law = Mixture.fit(sample)
    assert_allclose(law.ppf([0.005, 0.995]), stats.norm.ppf([0.005, 0.995]), rtol=0.15)
    assert law.cdf(sample.min() - 1) > 0


def test_whole_numbers_get_a_discrete_law():
    counts = np.random.default_rng(0).poisson(3, 3000)
    law, values = Mixture.fit(counts, Support.of(counts)), np.arange(-2, 60)
    assert law.pdf(values).sum() == pytest.approx(1)
    assert_allclose(law.pdf(values), stats.poisson.pmf(values, 3), atol=0.03)
    assert_allclose(np.bincount(law.rvs(20_000, 0).astype(int))[:6] / 20_000, law.pdf(range(6)), atol=0.01)
    assert (law.pdf(2.5), law.ppf(0.5)) == (0, 3)


def test_steps_are_fitted_and_drawn_apart():
    samples = np.random.default_rng(0).normal([0, 100], [1, 5], (1000, 2))
    laws = Mixture.fit(samples)
    assert_allclose(laws.ppf(LEVELS[:, None])[:, 1], Mixture.fit(samples[:, 1]).ppf(LEVELS))
    assert [law.cdf(50).round() for law in laws] == [1, 0]
    assert abs(np.corrcoef(laws.rvs(2000, 0).T)[0, 1]) < 0.1


@pytest.mark.parametrize(
    ("values", "expected"),
    [([3, 5], [1, 1, 2]), ([0, 1.5], [0, 0.4, 2.2]), ([-3, -5], [-1, -1, -1]), ([-1, 0.5], [-1.4, 0.4, 2.2])],
)
def test_support_keeps_sign_and_wholeness(values, expected):
    assert Support.of(np.array(values)).nearest(np.array([-1.4, 0.4, 2.2])).tolist() == expected
