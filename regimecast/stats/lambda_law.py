"""The generalized lambda law, in the form of Freimer, Kollia, Mudholkar and Lin."""

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import boxcox, expit
from scipy.stats import rv_continuous

_FARTHEST_LOG_ODDS = 300.0


class GeneralizedLambda(rv_continuous):
    """Has the quantile function (u^left - 1) / left - ((1 - u)^right - 1) / right.

    A shape below 0 gives its side a power tail, 0 an exponential one, and above 0 a bound.
    """

    def _argcheck(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.isfinite(left) & np.isfinite(right)

    def _get_support(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return boxcox(0, left), -boxcox(0, right)

    def _ppf(self, level: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return boxcox(level, left) - boxcox(1 - level, right)

    def _cdf(self, x: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return expit(_log_odds(x, left, right))

    def _pdf(self, x: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        odds = _log_odds(x, left, right)
        return 1 / (expit(odds) ** (left - 1) + expit(-odds) ** (right - 1))


def _log_odds(x: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Invert the quantile function on the log-odds scale, which keeps both tails precise."""

    def quantile(odds: np.ndarray | float, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        # Through arcsinh, power tails become straight lines, which the root finder crosses at once.
        return np.arcsinh(boxcox(expit(odds), left) - boxcox(expit(-odds), right))

    bracket = (-_FARTHEST_LOG_ODDS, _FARTHEST_LOG_ODDS)
    target = np.arcsinh(x).clip(*(quantile(end, left, right) for end in bracket))
    return find_root(
        lambda odds, target, *shapes: quantile(odds, *shapes) - target,
        bracket,
        args=(target, left, right),
        tolerances={"xatol": 1e-13},
    ).x


genlambda = GeneralizedLambda(name="genlambda", shapes="left, right")
