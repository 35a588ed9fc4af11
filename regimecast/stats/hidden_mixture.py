"""hmix on a plain series: a law for each step ahead, and its backtest."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from regimecast.errors import RegimecastError
from regimecast.stats.checks import as_series, check_count
from regimecast.stats.hidden_blocks import LEAST_BLOCKS, HiddenBlocks
from regimecast.stats.mixture import Mixture
from regimecast.stats.proper_scores import crps_of_ordered
from regimecast.stats.support import Support

LEAST_VALUES = LEAST_BLOCKS + 1
REDRAWS = 10


class HiddenMixture(BaseEstimator):
    """Forecasts a series from its own past blocks of returns, weighted by a hidden Markov model.

    Returns are log changes if the series keeps one strict sign, and differences otherwise.

    Parameters
    ----------
    horizon : int
        Steps ahead, and the length of a block if the history holds eight of them.
    n_clusters, n_hidden : int
        Kinds of block, and hidden states behind them.
    n_starts : int
        Hidden Markov models, each trained from its own Dirichlet start. Their forecasts are averaged.
    pseudo_count : float
        Added to every transition and emission count. 0 gives plain maximum likelihood.
    n_paths : int
        Paths that the laws are fitted to.

    Attributes
    ----------
    laws_ : Mixture
        With `pdf`, `cdf`, `ppf` and `rvs`. `laws_[0]` is the law of the next value.
    paths_ : ndarray of shape (n_paths, horizon)
    blocks_ : HiddenBlocks
        The cluster sequence and the trained chains.
    """

    def __init__(
        self,
        horizon: int = 12,
        *,
        n_clusters: int = 5,
        n_hidden: int = 3,
        n_starts: int = 3,
        pseudo_count: float = 0.5,
        n_paths: int = 4000,
        random_state: Any = 0,
    ) -> None:
        self.horizon = horizon
        self.n_clusters = n_clusters
        self.n_hidden = n_hidden
        self.n_starts = n_starts
        self.pseudo_count = pseudo_count
        self.n_paths = n_paths
        self.random_state = random_state

    def fit(self, series: ArrayLike) -> Self:
        """Learn from evenly spaced values, oldest first, and forecast from the last."""
        for name in ("horizon", "n_clusters", "n_hidden", "n_starts", "n_paths"):
            check_count(name, getattr(self, name))
        if not self.pseudo_count >= 0:
            raise RegimecastError("pseudo_count cannot be negative.")
        values, rng = as_series(series, "hmix", LEAST_VALUES), np.random.default_rng(self.random_state)
        support, logged = Support.of(values), bool(values.min() > 0 or values.max() < 0)
        self.blocks_ = HiddenBlocks.fit(
            np.diff(np.log(np.abs(values)) if logged else values),
            self.horizon,
            rng,
            n_clusters=self.n_clusters,
            n_hidden=self.n_hidden,
            n_starts=self.n_starts,
            pseudo_count=self.pseudo_count,
        )
        self.paths_ = self._draw_paths(values[-1], logged, support, rng)
        self.laws_ = Mixture.fit(self.paths_, support)
        return self

    def crps(self, actual: ArrayLike) -> np.ndarray:
        """Score each step's law against the `horizon` values that followed, in the series' units."""
        check_is_fitted(self)
        if np.shape(actual) != (self.horizon,):
            raise RegimecastError(f"Pass {self.horizon} actual values, one for each step.")
        return crps_of_ordered(np.sort(self.laws_.even_sample(3000).T), np.asarray(actual, float))

    def backtest(self, series: ArrayLike, n_tests: int = 10, warmup: float = 0.5) -> pd.DataFrame:
        """Return the CRPS by origin and step, refitting on the values up to each origin alone.

        An origin is a number of leading values. They are evenly spaced from the share `warmup` of the
        series to one horizon before its end.
        """
        check_count("n_tests", n_tests)
        check_count("horizon", self.horizon)
        values = as_series(series, "hmix", LEAST_VALUES)
        first, last = warmup * len(values), len(values) - self.horizon
        if not LEAST_VALUES <= first <= last:
            raise RegimecastError(
                f"A warmup of {warmup} must leave {LEAST_VALUES} of {len(values)} values to learn from and "
                f"{self.horizon} to score. Change it, shorten the horizon or pass a longer series."
            )
        origins = np.unique(np.linspace(first, last, n_tests).round().astype(int))
        scores = [clone(self).fit(values[:end]).crps(values[end : end + self.horizon]) for end in origins]
        steps = pd.RangeIndex(1, self.horizon + 1, name="step")
        return pd.DataFrame(scores, pd.Index(origins, name="origin"), steps)

    def _draw_paths(
        self, last: float, logged: bool, support: Support, rng: np.random.Generator
    ) -> np.ndarray:
        """A path that leaves the support is drawn again; one that keeps doing so is held at the edge."""
        paths, pending = np.empty((self.n_paths, self.horizon)), np.arange(self.n_paths)
        lower, upper = support.edges
        for _ in range(REDRAWS):
            changes = self.blocks_.sample_returns(self.horizon, len(pending), rng).cumsum(axis=1)
            drawn = paths[pending] = last * np.exp(changes) if logged else last + changes
            pending = pending[((drawn < lower) | (drawn > upper)).any(axis=1)]
            if not len(pending):
                break
        return support.nearest(paths)
