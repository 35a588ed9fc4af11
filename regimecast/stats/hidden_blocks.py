"""Paths made of past blocks of returns, chosen by hidden Markov models of the blocks' clusters."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.cluster.vq import kmeans, vq

from regimecast.stats.hidden_chain import HiddenChain

LEAST_BLOCKS = 8
"""Blocks are shortened until the history holds this many."""


@dataclass(frozen=True, eq=False)
class HiddenBlocks:
    """What hmix learns from a series' returns.

    Attributes
    ----------
    symbols : ndarray of shape (n_blocks,)
        The cluster of each non-overlapping block; the last block ends at the last return.
    windows : ndarray of shape (n_windows, length)
        Every stretch of one block's length, overlapping ones included.
    window_symbols : ndarray of shape (n_windows,)
        The nearest cluster of each.
    chains : tuple of HiddenChain
        One for each random start. They share the paths equally.
    next_states : ndarray of shape (n_chains, n_hidden)
        P(hidden state of the next block | all blocks).
    """

    symbols: np.ndarray
    windows: np.ndarray
    window_symbols: np.ndarray
    chains: tuple[HiddenChain, ...]
    next_states: np.ndarray

    @classmethod
    def fit(
        cls,
        returns: np.ndarray,
        length: int,
        rng: np.random.Generator,
        *,
        n_clusters: int,
        n_hidden: int,
        n_starts: int,
        pseudo_count: float,
    ) -> Self:
        length = max(min(length, len(returns) // LEAST_BLOCKS), 1)
        windows = sliding_window_view(returns, length)
        is_block = slice(len(returns) % length, None, length)
        # SciPy's stopping rule is in the data's units.
        points = (windows - returns.mean()) / (returns.std() or 1)
        centres, _ = kmeans(points[is_block], min(n_clusters, len(points[is_block])), iter=10, rng=rng)
        window_symbols = np.unique(vq(points, centres)[0], return_inverse=True)[1]
        symbols = window_symbols[is_block]
        chains = tuple(
            HiddenChain.random(n_hidden, window_symbols.max() + 1, rng).train(symbols, pseudo_count)
            for _ in range(n_starts)
        )
        return cls(
            symbols, windows, window_symbols, chains, np.array([c.next_state(symbols) for c in chains])
        )

    def sample_returns(self, n_steps: int, n_paths: int, rng: np.random.Generator) -> np.ndarray:
        """Draw returns of shape (n_paths, n_steps). Past one block, the hidden chain moves on."""
        n_blocks, share = -(-n_steps // self.windows.shape[1]), -(-n_paths // len(self.chains))
        pairs = zip(self.next_states, self.chains, strict=True)
        symbols = np.vstack([chain.sample(state, n_blocks, share, rng) for state, chain in pairs])
        symbols = rng.permutation(symbols)[:n_paths]
        sizes = np.bincount(self.window_symbols)
        drawn = (sizes.cumsum() - sizes)[symbols] + rng.integers(sizes[symbols])
        blocks = self.windows[self.window_symbols.argsort(kind="stable")[drawn]]
        return blocks.reshape(n_paths, -1)[:, :n_steps]
