"""Variable-length Markov chains whose transitions depend on covariates."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from regimecast.errors import RegimecastError
from regimecast.markov.variable_length.context_model import ContextModel, Criterion, Likelihood
from regimecast.markov.variable_length.context_tree import ContextTree
from regimecast.markov.variable_length.covariate_pruning import Pruner, Pruning, split_by
from regimecast.markov.variable_length.covariates import CovariateCoding

FIRST_ALPHA = 0.5


class COVLMC(ContextModel):
    """A VLMC with a logistic model in each context, on as many covariate lags as it has symbols, or fewer.

    A symbol is never predicted from the covariates of its own row.

    Parameters
    ----------
    criterion, likelihood, alpha, max_depth, smoothing
        As for `VLMC`.
    min_size : float
        Occurrences that a context needs for each of its coefficients. A node gets all its children or none.
    min_depth : int
        Contexts up to this length are kept apart whenever they occur; only their lags are tested.
    penalty : float
        Ridge penalty on the slopes of the standardised covariates, for contexts with few observations.

    Attributes
    ----------
    classes_, n_contexts_, depth_, alpha_, tuning_, criterion_value_
        As for `VLMC`.
    covariate_depth_ : int
        The longest lag that a context uses.
    """

    def __init__(
        self,
        criterion: Criterion | None = "bic",
        *,
        likelihood: Likelihood = "truncated",
        alpha: float = 0.05,
        min_size: float = 5,
        min_depth: int = 0,
        max_depth: int = 100,
        smoothing: float = 0.0,
        penalty: float = 0.0,
    ) -> None:
        self.criterion = criterion
        self.likelihood = likelihood
        self.alpha = alpha
        self.min_size = min_size
        self.min_depth = min_depth
        self.max_depth = max_depth
        self.smoothing = smoothing
        self.penalty = penalty

    def fit(self, symbols: ArrayLike, covariates: ArrayLike) -> Self:
        """Learn from a sequence and a row of numeric or categorical covariates for each symbol."""
        self._start_fit(symbols)
        if not (self.min_size > 0 and self.penalty >= 0):
            raise RegimecastError("min_size must be above 0, and penalty cannot be negative.")
        self.coding_ = CovariateCoding(covariates)
        codes, values = self._read(symbols, covariates)
        tree = ContextTree.grow(codes, len(self.classes_), self.max_depth, self._admit)
        pruner = Pruner(tree, codes, values, self.penalty, self.min_depth)
        if self.criterion:
            self.alpha_, leaves = self._tune(pruner)
        else:
            self.alpha_, leaves = self.alpha, pruner.prune(pruner.unpruned(), self.alpha)[0]
        groups = leaves | pruner.fallbacks(leaves, self.alpha_)
        owner = np.full(len(tree.depth), -1)
        for index, group in enumerate(groups):
            owner[list(group)] = index
        self._models = [pruner.model(*item) for item in groups.items()]
        self._owner = owner[owner >= 0]
        self.covariate_depth_ = max(leaves.values())
        self._adopt(tree.subtree(owner >= 0))
        return self

    def coefficients(self) -> dict[tuple, pd.DataFrame]:
        """Each context's log-odds against its first possible state, in the covariates' own units.

        Rows are states. Columns are the intercept and NAME_j for lag j.
        """
        tables = {}
        for context, node in zip(self.contexts().index, np.flatnonzero(self.tree_.is_context), strict=True):
            model = self._models[self._owner[node]]
            slopes = model.slopes / np.tile(self.coding_.scale, model.lags)[:, None]
            table = np.vstack([model.intercepts - np.tile(self.coding_.mean, model.lags) @ slopes, slopes]).T
            names = [f"{name}_{lag + 1}" for lag in range(model.lags) for name in self.coding_.names]
            reference = table[np.isfinite(model.intercepts).argmax()]
            tables[context] = pd.DataFrame(table - reference, self.classes_, ["intercept", *names])
        return tables

    def _admit(self, depth: int, sizes: np.ndarray, parent_counts: np.ndarray) -> np.ndarray:
        if depth <= self.min_depth:
            return sizes > 0
        needed = self.min_size * max(sizes.shape[1] - 1, 1) * (1 + len(self.coding_.names) * depth)
        return np.broadcast_to((sizes >= needed).all(axis=1, keepdims=True), sizes.shape)

    def _tune(self, pruner: Pruner) -> tuple[float, Pruning]:
        """Prune ever harder, each time just enough to overturn the weakest rejection."""
        alpha, leaves, path = FIRST_ALPHA, pruner.unpruned(), []
        while True:
            leaves, p_values = pruner.prune(leaves, alpha)
            path.append((alpha, leaves))
            if not (below := [p for p in p_values if 0 < p <= alpha]):
                break
            alpha = float(np.nextafter(max(below), 0))
        longest = _depth(pruner, path[0][1])
        table = pd.DataFrame([self._assess(pruner, *step, longest) for step in path])
        return path[self._choose(table)]

    def _assess(self, pruner: Pruner, alpha: float, leaves: Pruning, longest: int) -> dict[str, float]:
        depth, past = _depth(pruner, leaves), pruner.past
        skip = {"truncated": longest, "specific": depth, "extended": 0}[self.likelihood]
        value = sum(pruner.score(*item, max(skip, 1)) for item in leaves.items())
        groups = dict(leaves)
        if self.likelihood == "extended":
            groups |= (fallbacks := pruner.fallbacks(leaves, alpha))
            for (node,), lags in fallbacks.items():
                rows = pruner.rows[node]
                if node:
                    value += pruner.score_rows((node,), lags, rows[past[rows] == pruner.tree.depth[node]])
        if not skip:
            # The root predicts each symbol that has no predecessor.
            value += pruner.score_rows((0,), 0, np.flatnonzero(past == 0))
        free = int(((past >= 0) & (past < skip)).sum()) if self.likelihood == "specific" else 0
        return {
            "alpha": alpha,
            "depth": depth,
            "n_contexts": sum(map(len, leaves)),
            "covariate_depth": max(leaves.values()),
            "log_likelihood": value,
            "n_parameters": sum(pruner.model(*item).n_parameters for item in groups.items()) + free,
            "n_observations": int((past >= skip).sum()) + free,
        }

    def _read(self, symbols: ArrayLike, covariates: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
        codes = self._encode(symbols)
        return codes, self.coding_.encode(covariates, needed=codes >= 0)

    def _unsmoothed(self, nodes: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        logs = np.empty((len(rows), len(self.classes_)))
        for owner, which in split_by(self._owner[nodes], np.arange(len(rows))):
            logs[which] = self._models[owner].log_probabilities(values, rows[which])
        return np.exp(logs)

    def _n_parameters(self, extended: bool) -> int:
        owners = self._owner if extended else self._owner[(self.tree_.children < 0).all(axis=1)]
        return sum(self._models[owner].n_parameters for owner in np.unique(owners))

    def _describe(self, node: int) -> str:
        if not self.tree_.is_context[node]:
            return ""
        owner = self._owner[node]
        others = [other for other in np.flatnonzero(self._owner == owner) if other != node]
        shared = f", shared with {self.classes_[self.tree_.symbol[others]].tolist()}" if others else ""
        return f"(covariate lags: {self._models[owner].lags}{shared}) n={self.tree_.counts[node].sum()}"


def _depth(pruner: Pruner, leaves: Pruning) -> int:
    return int(pruner.tree.depth[max(leaves)[0]])
