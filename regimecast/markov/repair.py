"""Finding the states that would trap a simulated path, and giving them a way out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from regimecast.markov.transitions import Transitions

MOST_EXITS = 3
"""Moves added to one closed set. More would swamp what was seen in a set that spans decades."""


@dataclass(frozen=True)
class Problem:
    """A state that traps paths, and the neighbours that lead out, nearest first. Weights sum to 1."""

    cell: int
    kind: str
    """absent (never seen to move), self-only, or cyclic (one of a closed set)."""
    neighbours: tuple[int, ...]
    weights: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Repair:
    """A transition matrix without traps, and the states that were changed to get it."""

    matrix: np.ndarray
    problems: tuple[Problem, ...]

    def table(self) -> pd.DataFrame:
        """One row for each problem state: cell, kind, neighbours, weights."""
        return pd.DataFrame(map(vars, self.problems), columns=list(Problem.__annotations__))


def find_traps(moves: np.ndarray) -> list[np.ndarray]:
    """Positions of the states in each closed set: one that a path can enter and never leave.

    Every chain ends in some closed set. One with most of the states, and more than two, is the chain's
    main body and no trap.
    """
    n_sets, sets = connected_components(csr_array(moves), connection="strong")
    source, target = (sets[ends] for ends in np.nonzero(moves))
    closed = np.setdiff1d(np.arange(n_sets), source[source != target])
    largest = min(max(len(moves) // 2, 2), len(moves) - 1)
    return [members for label in closed if len(members := np.flatnonzero(sets == label)) <= largest]


def repair(transitions: Transitions, layout: np.ndarray, regimes: np.ndarray, n_neighbours: int) -> Repair:
    """Give each trapped state one more move, shared among its nearest neighbours by inverse distance.

    Neighbours are sound cells of its own regime, or of the whole map if there are none. Should they only
    lead back, the nearest cells beyond that larger trap join them. Observed moves are kept.

    Parameters
    ----------
    layout : ndarray of shape (n_cells, 2)
    regimes : ndarray of shape (n_cells,)
    """
    counts = transitions.counts
    traps = find_traps(counts)
    kinds = {cell: _kind(counts, trap) for trap in traps for cell in trap.tolist()}
    added = {cell: min(1, MOST_EXITS / len(trap)) for trap in traps for cell in trap.tolist()}
    sound = ~np.isin(np.arange(len(counts)), list(kinds))
    exits = np.zeros(counts.shape)
    while traps:
        for trap in traps:
            outside = ~np.isin(np.arange(len(counts)), trap)
            for cell in trap[~sound[trap]]:
                choices = (outside & sound & (regimes == regimes[cell]), outside & sound, outside)
                candidates = np.flatnonzero(next(choice for choice in choices if choice.any()))
                distances = np.hypot(*(layout[candidates] - layout[cell]).T)
                closest = np.argsort(distances, kind="stable")[:n_neighbours]
                exits[cell, candidates[closest]] = 1 / np.maximum(distances[closest], 1e-12)
        traps = find_traps(counts + exits)

    problems = []
    for cell, kind in sorted(kinds.items()):
        exits[cell] /= exits[cell].sum()
        neighbours = np.argsort(-exits[cell], kind="stable")[: np.count_nonzero(exits[cell])]
        weights = tuple(exits[cell, neighbours].tolist())
        problems.append(Problem(cell + 1, kind, tuple((neighbours + 1).tolist()), weights))
        exits[cell] *= added[cell]
    return Repair(Transitions(counts + exits).matrix, tuple(problems))


def _kind(counts: np.ndarray, trap: np.ndarray) -> str:
    if len(trap) > 1:
        return "cyclic"
    return "self-only" if counts[trap].any() else "absent"
