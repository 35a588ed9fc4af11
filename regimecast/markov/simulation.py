"""Paths of a first-order chain, simulated and exact. States are numbered from 1."""

import numpy as np
from numpy.typing import ArrayLike


def simulate(
    matrix: np.ndarray, start: int, horizon: int, n_paths: int, rng: np.random.Generator
) -> np.ndarray:
    """States after 1..horizon moves from `start`, of shape (n_paths, horizon)."""
    source, target = np.nonzero(matrix)
    cumulative = matrix.cumsum(axis=1)
    # Row i's cumulative chances run from i to i + 1, so one search moves every path.
    bounds = source + cumulative[source, target] / cumulative[source, -1]
    last_move = np.searchsorted(source, np.arange(len(matrix)), side="right") - 1
    paths, current = np.empty((horizon, n_paths), dtype=np.intp), np.full(n_paths, start - 1)
    for step in range(horizon):
        moves = np.searchsorted(bounds, current + rng.random(n_paths), side="right")
        paths[step] = current = target[np.minimum(moves, last_move[current])]
    return paths.T + 1


def propagate(matrix: np.ndarray, start: int, horizon: int) -> np.ndarray:
    """P(state after h moves from `start`) for h = 1..horizon, of shape (horizon, n_states)."""
    chances = [matrix[start - 1]]
    for _ in range(horizon - 1):
        chances.append(chances[-1] @ matrix)
    return np.array(chances)


def central_states(states: np.ndarray, positions: ArrayLike | None = None) -> dict[str, np.ndarray]:
    """The mean, median and mode state at each step of paths of shape (n_paths, horizon).

    Halves round to even, and a tied mode is the lowest id. A continued map's ids are not in
    the order of its cells, so give their `positions`.
    """
    if positions is not None:
        order = np.argsort(np.asarray(positions))
        ranks = np.argsort(order)[states - 1]
        return {name: order[rank] + 1 for name, rank in central_states(ranks).items()}
    return {
        "mean": np.rint(states.mean(axis=0)).astype(int),
        "median": np.rint(np.median(states, axis=0)).astype(int),
        "mode": np.array([np.bincount(step).argmax() for step in states.T]),
    }
