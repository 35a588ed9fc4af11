"""Pruning of contexts and covariate lags by likelihood-ratio tests."""

from collections.abc import Iterable

import numpy as np
from scipy.special import chdtrc

from regimecast.markov.variable_length.context_logit import ContextLogit
from regimecast.markov.variable_length.context_tree import ContextTree, known_past

Group = tuple[int, ...]
"""Sibling nodes that share one model; often a single node."""
Pruning = dict[Group, int]
"""The leaves of a pruned tree, with the covariate lags of each group."""


class Pruner:
    """Prunes one full tree at any level. Each model is fitted once, however many prunings try it."""

    def __init__(
        self, tree: ContextTree, codes: np.ndarray, values: np.ndarray, penalty: float, min_depth: int
    ) -> None:
        self.tree, self.codes, self.values = tree, codes, values
        self.penalty, self.min_depth = penalty, min_depth
        self.past = known_past(codes)
        # The root learns from symbols that have a predecessor, and from any state that only ever comes first.
        follows = self.past >= 1
        self.rows = {0: np.flatnonzero(follows | ((codes >= 0) & ~np.isin(codes, codes[follows])))}
        for rows, nodes in tree.descend(codes, np.arange(len(codes))):
            known = codes[rows] >= 0
            self.rows.update(split_by(nodes[known], rows[known]))
        self.children = [[child for child in row if child >= 0] for row in tree.children.tolist()]
        self._models: dict[tuple[Group, int], ContextLogit] = {}
        self._scores: dict[tuple[Group, int, int], float] = {}

    def unpruned(self) -> Pruning:
        leaves = [node for node, children in enumerate(self.children) if not children]
        return {(node,): self.model((node,), int(self.tree.depth[node])).lags for node in leaves}

    def prune(self, start: Pruning, alpha: float) -> tuple[Pruning, list[float]]:
        """Work upwards from the leaves of `start`. The simpler model wins each test whose p exceeds alpha.

        Also returns the p-values of the tests that stopped the pruning.
        """
        leaves, p_values = dict(start), []
        families: dict[int, list[Group]] = {}
        for group, lags in start.items():
            if lags == self.tree.depth[group[0]]:
                leaves[group] = self._drop_one(group, lags, alpha)
            families.setdefault(self.tree.parent[group[0]], []).append(group)
        for parent in reversed(self.inner_nodes(start)):
            depth = self.tree.depth[parent]
            candidates = [group for group in families.get(parent, ()) if leaves[group] <= depth]
            nodes = tuple(sorted(node for group in candidates for node in group))
            joint = (parent,) if len(nodes) == len(self.children[parent]) else nodes
            if len(candidates) > 1 and depth >= self.min_depth:
                most = self.model(joint, max(leaves[group] for group in candidates)).lags
                lags = self._drop_one(joint, most, alpha)
                p_value = self._p_value((joint, lags), [(group, leaves[group]) for group in candidates])
                if p_value <= alpha:
                    p_values.append(p_value)
                else:
                    for group in candidates:
                        del leaves[group]
                    leaves[joint] = lags
                    candidates = [joint] if joint == nodes else []
                    if joint != nodes:
                        families.setdefault(self.tree.parent[parent], []).append(joint)
            for group in candidates:
                while (fewer := self._drop_one(group, leaves[group], alpha)) < leaves[group]:
                    leaves[group] = fewer
        return leaves, p_values + [self._lag_p_value(group, lags) for group, lags in leaves.items() if lags]

    def inner_nodes(self, leaves: Pruning) -> list[int]:
        """The ancestors of the leaves, shallowest first."""
        inner: set[int] = set()
        for node, *_ in leaves:
            while node and (node := int(self.tree.parent[node])) not in inner:
                inner.add(node)
        return sorted(inner)

    def fallbacks(self, leaves: Pruning, alpha: float) -> Pruning:
        """Lags of the inner nodes' own models, which predict where the past is too short to reach a leaf."""
        lags = {node: count for group, count in leaves.items() for node in group}
        fallbacks: Pruning = {}
        for node in reversed(self.inner_nodes(leaves)):
            most = min(max(lags[child] for child in self.children[node]), int(self.tree.depth[node]))
            lags[node] = fallbacks[node,] = self._drop_one((node,), self.model((node,), most).lags, alpha)
        return fallbacks

    def model(self, group: Group, lags: int) -> ContextLogit:
        if (group, lags) not in self._models:
            self._models[group, lags] = ContextLogit.fit(
                self.codes, self.values, self._rows_of(group), lags, self.tree.n_states, self.penalty
            )
        return self._models[group, lags]

    def score(self, group: Group, lags: int, skip: int) -> float:
        """Log-likelihood of the group's symbols that have at least `skip` predecessors."""
        if (group, lags, skip) not in self._scores:
            rows = self._rows_of(group)
            self._scores[group, lags, skip] = self.score_rows(group, lags, rows[self.past[rows] >= skip])
        return self._scores[group, lags, skip]

    def score_rows(self, group: Group, lags: int, rows: np.ndarray) -> float:
        logs = self.model(group, lags).log_probabilities(self.values, rows)
        return float(logs[np.arange(len(rows)), self.codes[rows]].sum())

    def _lag_p_value(self, group: Group, lags: int) -> float:
        """Of the test that the oldest lag can go."""
        return self._p_value((group, lags - 1), [(group, lags)])

    def _drop_one(self, group: Group, lags: int, alpha: float) -> int:
        return lags - 1 if lags and self._lag_p_value(group, lags) > alpha else lags

    def _p_value(self, simple: tuple[Group, int], parts: list[tuple[Group, int]]) -> float:
        """Test one model against several on the observations of the latter."""
        skip = int(self.tree.depth[parts[0][0][0]])
        gain = sum(self.score(*part, skip) for part in parts) - self.score(*simple, skip)
        freedom = sum(self.model(*part).n_parameters for part in parts) - self.model(*simple).n_parameters
        return float(chdtrc(max(freedom, 1), 2 * max(gain, 0)))

    def _rows_of(self, group: Group) -> np.ndarray:
        return np.concatenate([self.rows[node] for node in group])


def split_by(keys: np.ndarray, items: np.ndarray) -> Iterable[tuple[int, np.ndarray]]:
    """Pair each distinct key with its items."""
    order = keys.argsort(kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(items[order], starts)[1:], strict=True)
