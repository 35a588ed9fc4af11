"""Variable-length Markov chains, fitted by growing a context tree and pruning it."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc, chdtri, rel_entr

from regimecast.errors import RegimecastError
from regimecast.markov.variable_length.context_model import ContextModel, Criterion, Likelihood
from regimecast.markov.variable_length.context_tree import ContextTree, known_past
from regimecast.stats.checks import check_count
from regimecast.stats.discrete import tally


class VLMC(ContextModel):
    """A Markov chain that remembers more after some pasts than after others.

    Parameters
    ----------
    criterion : {"bic", "aic"} or None
        Chooses among all prunings of the tree. None prunes once, at `cutoff` or else at `alpha`.
    likelihood : {"truncated", "specific", "extended"}
        What the criterion uses; see `log_likelihood`.
    alpha : float
        Level of the test that a context differs from its parent.
    cutoff : float, optional
        The same threshold in nats: a context's count times its divergence from its parent.
    min_size : int
        Occurrences that a context needs.
    min_depth, max_depth : int
        Contexts up to `min_depth` are kept whenever they occur.
    smoothing : float
        Pseudo-observations that pull each context's predictions towards its parent's. Tuning ignores them.

    Attributes
    ----------
    classes_ : ndarray
        The states, sorted, or in the order of a Categorical.
    n_contexts_, depth_, cutoff_, alpha_
        Of the chosen tree.
    tuning_ : DataFrame
        With a criterion, the pruning path; `criterion_value_` is its best score.
    """

    def __init__(
        self,
        criterion: Criterion | None = "bic",
        *,
        likelihood: Likelihood = "truncated",
        alpha: float = 0.05,
        cutoff: float | None = None,
        min_size: int = 2,
        min_depth: int = 0,
        max_depth: int = 100,
        smoothing: float = 0.0,
    ) -> None:
        self.criterion = criterion
        self.likelihood = likelihood
        self.alpha = alpha
        self.cutoff = cutoff
        self.min_size = min_size
        self.min_depth = min_depth
        self.max_depth = max_depth
        self.smoothing = smoothing

    def fit(self, symbols: ArrayLike) -> Self:
        """Grow the context tree of one sequence, oldest symbol first, and prune it."""
        self._start_fit(symbols)
        check_count("min_size", self.min_size)
        if self.cutoff is not None and (self.criterion or not self.cutoff > 0):
            raise RegimecastError("A cutoff must be above 0, and needs criterion=None.")
        codes = self._encode(symbols)
        tree = ContextTree.grow(codes, len(self.classes_), self.max_depth, self._admit)
        strength = self._strength(tree)
        freedom = max(tree.n_states - 1, 1)
        if self.criterion is None:
            cutoff = self.cutoff or chdtri(freedom, self.alpha) / 2
        else:
            lowest = np.log(max(tree.counts[0].sum(), 2)) / 4 if self.criterion.lower() == "bic" else 1.0
            kept = strength >= lowest
            tree, strength = tree.subtree(kept), strength[kept]
            path = _pruning_path(tree, strength, lowest, codes, self.likelihood)
            path.insert(1, "alpha", chdtrc(freedom, 2 * path["cutoff"]))
            cutoff = path["cutoff"][self._choose(path)]
        self.cutoff_, self.alpha_ = float(cutoff), float(chdtrc(freedom, 2 * cutoff))
        self._adopt(tree.subtree(strength >= cutoff))
        return self

    def _admit(self, depth: int, sizes: np.ndarray, parent_counts: np.ndarray) -> np.ndarray:
        if depth <= self.min_depth:
            return sizes > 0
        # Below a context with one outcome, every statistic is zero.
        return (sizes >= self.min_size) & ((parent_counts > 0).sum(axis=1, keepdims=True) > 1)

    def _strength(self, tree: ContextTree) -> np.ndarray:
        """The highest cutoff that each node survives: the largest statistic at or below it."""
        divergence = rel_entr(tree.frequencies, tree.frequencies[tree.parent]).sum(axis=1)
        statistic = np.where(tree.depth <= self.min_depth, np.inf, tree.counts.sum(axis=1) * divergence)
        return tree.fold_up(statistic, np.maximum)

    def _read(self, symbols: ArrayLike, covariates: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
        if covariates is not None:
            raise RegimecastError("VLMC takes no covariates. Use COVLMC.")
        codes = self._encode(symbols)
        return codes, np.empty((len(codes), 0))

    def _unsmoothed(self, nodes: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self.tree_.frequencies[nodes]

    def _n_parameters(self, extended: bool) -> int:
        return (len(self.tree_.depth) if extended else self.n_contexts_) * (self.tree_.n_states - 1)

    def _describe(self, node: int) -> str:
        shares = ", ".join(f"{share:.3f}" for share in self.tree_.frequencies[node])
        return f"({shares}) n={self.tree_.counts[node].sum()}"


def _pruning_path(
    tree: ContextTree, strength: np.ndarray, lowest: float, codes: np.ndarray, likelihood: Likelihood
) -> pd.DataFrame:
    """Size and fit of every distinct pruning, without building one: each is a sum over surviving nodes."""
    cutoffs = _cutoffs(strength, lowest)

    def surviving(strengths: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        n_survived = np.searchsorted(cutoffs, strengths, side="right")
        return np.bincount(n_survived, weights, len(cutoffs) + 1)[:0:-1].cumsum()[::-1]

    n_nodes = surviving(strength)
    n_contexts = n_nodes - surviving(
        np.where(tree.children < 0, -np.inf, strength[tree.children]).min(axis=1)
    )
    depth = surviving(np.array([strength[level].max() for level in tree.levels]))
    # Truncated candidates all skip the deepest one's start, so that they are scored on the same symbols.
    skips = {"truncated": np.full_like(depth, depth[0]), "specific": depth, "extended": 0 * depth}[likelihood]

    logs = np.log(tree.frequencies, out=np.zeros(tree.counts.shape), where=tree.counts > 0)
    gains = np.vstack([logs[:1], logs[1:] - logs[tree.parent[1:]]])
    nodes, past = tree.locate(codes, np.arange(len(codes))), known_past(codes)
    log_likelihood, n_scored = np.empty(len(cutoffs)), np.empty(len(cutoffs), int)
    for skip in np.unique(skips):
        scored, uses = past >= skip, skips == skip
        counts = tree.fold_up(tally(nodes[scored], codes[scored], tree.counts.shape), np.add)
        log_likelihood[uses] = surviving(strength, (counts * gains).sum(axis=1))[uses]
        n_scored[uses] = scored.sum()
    free = tree.counts[0].sum() - n_scored if likelihood == "specific" else 0
    return pd.DataFrame(
        {
            "cutoff": cutoffs,
            "depth": depth,
            "n_contexts": n_contexts,
            "log_likelihood": log_likelihood,
            "n_parameters": (n_nodes if likelihood == "extended" else n_contexts) * (tree.n_states - 1)
            + free,
            "n_observations": n_scored + free,
        }
    )


def _cutoffs(strength: np.ndarray, lowest: float) -> np.ndarray:
    """One cutoff below, one between each two, and one above the distinct strengths."""
    values = np.unique(strength[np.isfinite(strength)])
    values = values[np.diff(values, prepend=-np.inf) > 1.5e-8]
    cutoffs = np.r_[lowest, np.sqrt(values[:-1] * values[1:])]
    return np.r_[cutoffs, 2 * values[-1:] - cutoffs[-1]]
