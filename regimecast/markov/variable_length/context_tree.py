"""The tree of contexts that variable-length chains share.

Sequences are integer codes from 0, with -1 for a gap. No context reaches across a gap.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from regimecast.stats.discrete import tally


@dataclass(frozen=True, eq=False)
class ContextTree:
    """Node 0 is the empty context, a child looks one symbol further back, and nodes are ordered by depth.

    Attributes
    ----------
    parent, symbol, depth : ndarray of shape (n_nodes,)
        `symbol` is the oldest of the node's context. The root is its own parent.
    counts : ndarray of shape (n_nodes, n_states)
        What followed every occurrence of the context.
    """

    parent: np.ndarray
    symbol: np.ndarray
    depth: np.ndarray
    counts: np.ndarray

    @classmethod
    def grow(cls, codes: np.ndarray, n_states: int, max_depth: int, admit: Callable[..., np.ndarray]) -> Self:
        """Grow a level at a time.

        `admit(depth, sizes, parent_counts)` says which children join, given their numbers of occurrences
        and their parents' counts, both of shape (n_parents, n_states).
        """
        past = known_past(codes)
        rows = np.flatnonzero(codes >= 0)
        node, first = np.zeros(len(rows), int), 0
        counts = np.bincount(codes[rows], minlength=n_states)[None]
        levels = [(np.zeros(1, int), np.zeros(1, int), np.zeros(1, int), counts)]
        for depth in range(1, max_depth + 1):
            reaches = past[rows] >= depth
            rows = rows[reaches]
            child = node[reaches] * n_states + codes[rows - depth]
            sizes = np.bincount(child, minlength=counts.size).reshape(counts.shape)
            admitted = admit(depth, sizes, counts).ravel()
            if not admitted.any():
                break
            parent, symbol = np.divmod(np.flatnonzero(admitted), n_states)
            parent, first = parent + first, first + len(counts)
            stays = admitted[child]
            rows, node = rows[stays], (admitted.cumsum() - 1)[child[stays]]
            counts = tally(node, codes[rows], (len(parent), n_states))
            levels.append((parent, symbol, np.full(len(parent), depth), counts))
        return cls(*map(np.concatenate, zip(*levels, strict=True)))

    @property
    def n_states(self) -> int:
        return self.counts.shape[1]

    @cached_property
    def children(self) -> np.ndarray:
        """Each node's child for each symbol, or -1."""
        children = np.full(self.counts.shape, -1)
        children[self.parent[1:], self.symbol[1:]] = np.arange(1, len(children))
        return children

    @cached_property
    def is_context(self) -> np.ndarray:
        """Leaves, and inner nodes that stand in for a missing child."""
        return self.children.min(axis=1) < 0

    @cached_property
    def frequencies(self) -> np.ndarray:
        return self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1)

    @cached_property
    def levels(self) -> list[slice]:
        """The nodes of depth 1, 2, ..."""
        starts = np.searchsorted(self.depth, np.arange(1, self.depth[-1] + 2))
        return list(map(slice, starts[:-1], starts[1:]))

    def fold_up(self, values: np.ndarray, combine: np.ufunc) -> np.ndarray:
        """Combine each node's value with those of all its descendants."""
        values = values.copy()
        for level in reversed(self.levels):
            combine.at(values, self.parent[level], values[level].copy())
        return values

    def subtree(self, kept: np.ndarray) -> Self:
        """Keep the marked nodes, which must include their ancestors."""
        parent = (kept.cumsum() - 1)[self.parent[kept]]
        return type(self)(parent, self.symbol[kept], self.depth[kept], self.counts[kept])

    def context(self, node: int) -> list[int]:
        """The node's symbols, oldest first."""
        symbols = []
        while node:
            symbols.append(self.symbol[node])
            node = self.parent[node]
        return symbols

    def descend(self, codes: np.ndarray, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For depth 1, 2, ..., yield which of `rows` have a past that matches a node, and those nodes."""
        which, node = np.arange(len(rows)), np.zeros(len(rows), int)
        for depth in range(1, min(self.depth[-1], len(codes)) + 1):
            earlier = rows[which] - depth
            symbol = codes[earlier]
            node = self.children[node, symbol]
            matches = (earlier >= 0) & (symbol >= 0) & (node >= 0)
            which, node = which[matches], node[matches]
            if not len(which):
                return
            yield which, node

    def locate(self, codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The deepest node that matches the symbols before each of `rows`."""
        deepest = np.zeros(len(rows), int)
        for which, node in self.descend(codes, rows):
            deepest[which] = node
        return deepest


def known_past(codes: np.ndarray) -> np.ndarray:
    """How many symbols precede each one without a gap; -1 at a gap."""
    rows = np.arange(len(codes))
    return rows - 1 - np.maximum.accumulate(np.where(codes < 0, rows, -1))
