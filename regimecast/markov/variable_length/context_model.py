"""What chains with and without covariates share: prediction, likelihoods, simulation and printing."""

from abc import ABC, abstractmethod
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from regimecast.errors import RegimecastError
from regimecast.markov.variable_length.context_tree import ContextTree, known_past
from regimecast.markov.variable_length.sequence_metrics import SequenceMetrics
from regimecast.stats.checks import check_choice, check_count, check_time_order
from regimecast.stats.discrete import draw_categories

Criterion = Literal["bic", "aic"]
Likelihood = Literal["truncated", "specific", "extended"]
MAX_STATES = 256


class LogLikelihood(NamedTuple):
    value: float
    n_parameters: int
    n_observations: int


class ContextModel(BaseEstimator, ABC):
    """A chain whose next symbol depends on the deepest node of `tree_` that matches the past.

    Symbols may be of any sortable kind. A missing one is a gap, after which memory starts afresh.
    Wherever `covariates` appear, they have one row for each symbol, and only COVLMC takes them.
    """

    criterion: Criterion | None
    likelihood: Likelihood
    alpha: float
    min_depth: int
    max_depth: int
    smoothing: float

    def predict_proba(
        self, symbols: ArrayLike, covariates: ArrayLike | None = None, *, include_next: bool = False
    ) -> np.ndarray:
        """Return P(symbol i | everything before i), of shape (n, n_states).

        `include_next` adds a row for the symbol after the last.
        """
        codes, values = self._read(symbols, covariates)
        rows = np.arange(len(codes) + include_next)
        return self._probabilities(self.tree_.locate(codes, rows), rows, values)

    def predict(
        self, symbols: ArrayLike, covariates: ArrayLike | None = None, *, include_next: bool = False
    ) -> np.ndarray:
        """Return the likeliest state at each step; the first of them on a tie."""
        probabilities = self.predict_proba(symbols, covariates, include_next=include_next)
        return self.classes_[probabilities.argmax(axis=1)]

    def log_likelihood(
        self, symbols: ArrayLike, covariates: ArrayLike | None = None, *, kind: Likelihood | None = None
    ) -> LogLikelihood:
        """Return the log-likelihood, by default of the kind used in tuning.

        The kinds differ in the first `depth_` symbols. "truncated" leaves them out, "specific" spends one
        parameter on each, and "extended" predicts them from the shorter contexts that they reach.
        """
        kind = kind or self.likelihood
        check_choice("kind", kind, get_args(Likelihood))
        codes, values = self._read(symbols, covariates)
        past = known_past(codes)
        rows = np.flatnonzero(past >= (0 if kind == "extended" else self.depth_))
        chances = self._probabilities(self.tree_.locate(codes, rows), rows, values)
        with np.errstate(divide="ignore"):
            value = float(np.log(chances[np.arange(len(rows)), codes[rows]]).sum())
        free = int((past >= 0).sum()) - len(rows) if kind == "specific" else 0
        return LogLikelihood(value, self._n_parameters(kind == "extended") + free, len(rows) + free)

    def metrics(self, symbols: ArrayLike, covariates: ArrayLike | None = None) -> SequenceMetrics:
        """Score the one-step predictions. On the training sequence the scores are in-sample."""
        codes, _ = self._read(symbols, covariates)
        if not (known := codes >= 0).any():
            raise RegimecastError("There are no symbols to score. Pass at least one.")
        return SequenceMetrics.of(codes[known], self.predict_proba(symbols, covariates)[known], self.classes_)

    def simulate(
        self,
        n_steps: int,
        covariates: ArrayLike | None = None,
        *,
        history: ArrayLike = (),
        n_paths: int = 1,
        random_state: Any = None,
    ) -> np.ndarray:
        """Draw continuations of `history`, of shape (n_paths, n_steps).

        Covariates have a row for each symbol of the history and each step.
        """
        return self.classes_[self._walk(n_steps, covariates, history, n_paths, random_state)[0]]

    def forecast_proba(
        self,
        n_steps: int,
        covariates: ArrayLike | None = None,
        *,
        history: ArrayLike = (),
        n_paths: int = 2000,
        random_state: Any = None,
    ) -> np.ndarray:
        """Return P(symbol h steps after `history`), of shape (n_steps, n_states).

        These are the one-step probabilities averaged over simulated paths, so the first row is exact.
        """
        return self._walk(n_steps, covariates, history, n_paths, random_state)[1]

    def contexts(self) -> pd.DataFrame:
        """Count what followed each context in training. A context is a tuple, oldest symbol first."""
        check_is_fitted(self)
        nodes = np.flatnonzero(self.tree_.is_context).tolist()
        index = pd.Index([self._label(node) for node in nodes], name="context", tupleize_cols=False)
        return pd.DataFrame(self.tree_.counts[nodes], index, self.classes_)

    def draw(self) -> str:
        """Return the tree as text. Each indent looks one symbol further back."""
        check_is_fitted(self)
        lines = [f"{self.n_contexts_} contexts of depth up to {self.depth_} on {self.classes_.tolist()}"]
        pending = [(0, "", "")]
        while pending:
            node, branch, indent = pending.pop()
            name = self.classes_[self.tree_.symbol[node]] if node else "*"
            lines.append(f"{branch}{name} {self._describe(node)}".rstrip())
            children = [child for child in self.tree_.children[node] if child >= 0]
            for rank, child in enumerate(reversed(children)):
                fork, stem = ("|-- ", "|   ") if rank else ("`-- ", "    ")
                pending.append((child, indent + fork, indent + stem))
        return "\n".join(lines)

    @abstractmethod
    def _read(self, symbols: ArrayLike, covariates: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
        """Check the input, and return codes and covariates of shape (n, n_covariates)."""

    @abstractmethod
    def _unsmoothed(self, nodes: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Next-symbol probabilities of nodes, reached at those rows of the covariates."""

    @abstractmethod
    def _n_parameters(self, extended: bool) -> int: ...

    @abstractmethod
    def _describe(self, node: int) -> str: ...

    def _start_fit(self, symbols: ArrayLike) -> None:
        """Check the shared settings and learn the states."""
        if self.criterion is not None:
            check_choice("criterion", str(self.criterion).lower(), get_args(Criterion))
        check_choice("likelihood", self.likelihood, get_args(Likelihood))
        check_count("min_depth", self.min_depth, 0)
        check_count("max_depth", self.max_depth, self.min_depth)
        if not (0 < self.alpha < 1 and self.smoothing >= 0):
            raise RegimecastError("alpha must lie between 0 and 1, and smoothing cannot be negative.")
        series = _as_series(symbols)
        if series.isna().all():
            raise RegimecastError("There are no symbols to learn from. Pass at least one.")
        self.classes_ = pd.Categorical(series).categories.to_numpy()
        if len(self.classes_) > MAX_STATES:
            raise RegimecastError(
                f"The sequence has {len(self.classes_)} distinct values, but the limit is {MAX_STATES}. "
                "Group them into a few states first."
            )

    def _adopt(self, tree: ContextTree) -> None:
        self.tree_, self.depth_, self.n_contexts_ = tree, int(tree.depth[-1]), int(tree.is_context.sum())
        sizes = tree.counts.sum(axis=1, keepdims=True)
        self._trust = sizes / (sizes + self.smoothing) if self.smoothing else np.ones_like(sizes)
        self._prior = np.full(tree.counts.shape, 1 / tree.n_states)
        for level in tree.levels:
            above = tree.parent[level]
            self._prior[level] = self._smooth(above, tree.frequencies[above])

    def _choose(self, path: pd.DataFrame) -> int:
        """Complete the pruning path with its criteria, and return the best row: the last of equals."""
        deviance, size = -2 * path["log_likelihood"], path["n_parameters"]
        self.tuning_ = path.assign(
            aic=deviance + 2 * size, bic=deviance + np.log(path["n_observations"]) * size
        )
        scores = self.tuning_[str(self.criterion).lower()].to_numpy()
        best = int(np.flatnonzero(scores <= scores.min() + 1e-9)[-1])
        self.criterion_value_ = float(scores[best])
        return best

    def _encode(self, symbols: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "classes_")
        series = _as_series(symbols)
        codes = pd.Index(self.classes_).get_indexer(series)
        if unknown := series[(codes < 0) & series.notna().to_numpy()].tolist()[:1]:
            raise RegimecastError(
                f"{unknown[0]!r} is not one of the states seen in training. "
                "To allow it, fit on a pandas Categorical that lists it."
            )
        return codes

    def _label(self, node: int) -> tuple:
        return tuple(self.classes_[self.tree_.context(node)].tolist())

    def _smooth(self, nodes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        trust = self._trust[nodes]
        return trust * probabilities + (1 - trust) * self._prior[nodes]

    def _probabilities(self, nodes: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        probabilities = self._unsmoothed(nodes, rows, values)
        return self._smooth(nodes, probabilities) if self.smoothing else probabilities

    def _walk(
        self, n_steps: int, covariates: ArrayLike | None, history: ArrayLike, n_paths: int, random_state: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the drawn codes, and each step's mean probabilities."""
        check_count("n_steps", n_steps)
        check_count("n_paths", n_paths)
        rng, known = np.random.default_rng(random_state), _as_series(history).tolist()
        codes, values = self._read([*known, *[self.classes_[0]] * n_steps], covariates)
        # Paths lie end to end, each led by a gap and as much history as the tree can see.
        recent = codes[max(len(known) - self.depth_, 0) :]
        paths = np.tile(np.r_[-1, recent], (n_paths, 1))
        flat, starts = paths.ravel(), np.arange(1, n_paths + 1) * paths.shape[1] - n_steps
        means = np.empty((n_steps, len(self.classes_)))
        for step in range(n_steps):
            nodes = self.tree_.locate(flat, starts + step)
            chances = self._probabilities(nodes, np.full(n_paths, len(known) + step), values)
            flat[starts + step], means[step] = draw_categories(chances, rng), chances.mean(axis=0)
        return paths[:, -n_steps:], means


def _as_series(symbols: Any) -> pd.Series:
    check_time_order(symbols)
    if isinstance(symbols, str):
        symbols = list(symbols)
    if np.shape(symbols)[1:] == (1,):
        return pd.DataFrame(symbols).iloc[:, 0]
    if np.ndim(symbols) != 1:
        raise RegimecastError("The symbols must form one sequence. Pass a list, an array or one column.")
    return pd.Series(symbols)
