"""Counts and probabilities of moves between states."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from regimecast.stats.discrete import tally


@dataclass(frozen=True, eq=False)
class Transitions:
    """Observed moves. `counts[i, j]` is the number from state i + 1 to state j + 1."""

    counts: np.ndarray

    @classmethod
    def count(cls, states: pd.Series, n_states: int) -> Self:
        """Count moves between consecutive periods of a PeriodIndex; none across a gap. States start at 1."""
        states = states.sort_index()
        positions, consecutive = states.to_numpy() - 1, np.diff(states.index.asi8) == 1
        return cls(tally(positions[:-1][consecutive], positions[1:][consecutive], (n_states, n_states)))

    @property
    def matrix(self) -> np.ndarray:
        """Row i holds the chances of moving from state i + 1. A state never seen to move stays put."""
        counts = self.counts + np.diag(~self.counts.any(axis=1))
        return counts / counts.sum(axis=1, keepdims=True)

    def table(self, self_moves: bool = True) -> pd.DataFrame:
        """One row for each observed move: current_state, next_state, count, probability, cumulative.

        Without self-moves the others are renormalised; a state that only ever stayed keeps its row.
        """
        counts = self.counts
        if not self_moves:
            away = counts - np.diag(counts.diagonal())
            counts = np.where(away.any(axis=1, keepdims=True), away, counts)
        moves = current, following = np.nonzero(counts)
        totals = counts.sum(axis=1)[current]
        return pd.DataFrame(
            {
                "current_state": current + 1,
                "next_state": following + 1,
                "count": counts[moves],
                "probability": counts[moves] / totals,
                "cumulative": counts.cumsum(axis=1)[moves] / totals,
            }
        )
