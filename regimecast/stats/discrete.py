"""Counts and categories, for the map and the models of symbol sequences."""

import numpy as np


def draw_categories(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw one column number from each row of probabilities."""
    cumulative = probabilities.cumsum(axis=1)
    return (cumulative <= rng.random((len(cumulative), 1)) * cumulative[:, -1:]).sum(axis=1)


def tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Count each (row, column) pair."""
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def distinct_rows(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a boolean table, and which of them each row is. `np.unique` is far slower."""
    numbers: dict[bytes, int] = {}
    pattern = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in mask])
    return np.frombuffer(b"".join(numbers), bool).reshape(len(numbers), mask.shape[1]), pattern
