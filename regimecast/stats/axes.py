"""The leading principal axes of a wide or a long table."""

import numpy as np


def principal_axes(rows: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of `rows @ rows.T`, and their vectors as columns.

    The smaller side of the table is decomposed, so time grows in proportion to the larger.
    """
    wide = rows.shape[0] > rows.shape[1]
    values, vectors = np.linalg.eigh(rows.T @ rows if wide else rows @ rows.T)
    kept = np.flatnonzero(values > 1e-10 * values[-1])[-most:]
    values, vectors = values[kept], vectors[:, kept]
    vectors = rows @ vectors / np.sqrt(values) if wide else vectors
    # A vector's sign is arbitrary, and would make seeded draws differ between machines.
    return values, vectors * np.where(np.cos(np.arange(len(vectors))) @ vectors < 0, -1, 1)
