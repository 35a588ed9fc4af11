"""What the slopes of a macroeconomic series tend to be, before its own data are seen.

They are the same for every series and panel. docs/accuracy.md tells how they were chosen.
"""

from dataclasses import dataclass

import numpy as np

IN_SAMPLE = (
    "The model's built-in constants were fitted to US data up to 2025. On such data the record is "
    "in-sample for them, and about 4% too good."
)
"""Shown beside every backtest."""


@dataclass(frozen=True)
class Prior:
    """For the slopes of one outcome on `Signals.terms`."""

    typical: np.ndarray
    """The slopes of each of four kinds of series, (n_terms, 4)."""
    firmness: np.ndarray
    easing: np.ndarray

    def penalties(self, persistence: np.ndarray) -> np.ndarray:
        """Precisions, (n_series, n_terms). Where steps cancel, momenta are small and slopes may be large."""
        return self.firmness * persistence.clip(0.05, 1) ** self.easing


# fmt: off
# A column for each momentum, from the last step to the slowest average, and a row for each kind of series.
_ON_MOMENTA = (
    [  # The next step
        [-0.29,  0.07,  0.82, -0.43, -0.16],
        [ 0.08, -0.22,  0.59, -0.73,  0.13],
        [-0.17, -0.48, -0.19,  0.59, -0.25],
        [-0.37, -0.83, -2.11, -1.53,  0.27],
    ],
    [  # The mean step of the next months
        [-0.12, -0.47,  0.13,  0.63, -0.57],
        [ 0.09, -0.04,  0.53, -0.70, -0.08],
        [ 0.20, -0.25, -0.79,  0.07,  0.40],
        [ 0.29, -0.08, -0.65, -1.18,  0.47],
    ],
    [  # The mean step of the next year
        [ 0.07, -0.26,  0.65, -0.14, -0.07],
        [-0.02, -0.08,  0.74, -1.07, -0.15],
        [ 0.08, -0.10,  0.61, -1.13,  0.19],
        [ 0.08,  0.14,  0.14, -0.67,  0.03],
    ],
)
# A row for the next step, and one for both longer spans.
_FIRMNESS = [[54, 97, 62, 700, 65], [100, 90, 170, 120, 720]]
_EASING = [[-0.6, 1.2, 2.7, 1.3, 1.9], [-0.2, 0.4, -0.1, 0.4, 2.8]]
# The slope for each of the three outcomes, the two firmnesses, and the share of a push left a month later.
_ON_PUSHES = np.array([
    [-0.64, -0.95, -0.34,    15,    11,  0.85],  # Recent jumps
    [ 0.28,  0.33,  0.20,   7.8,    17,  0.73],  # Peers' lead, fast
    [-0.34, -0.50, -0.87,  1600,     4,  0.77],  # Peers' lead, slow
    [ 0.55, -0.27, -0.36,  0.68,    66,  0.08],  # Gap to the usual level
    [-0.20, -0.25, -0.59,  5000,  2000,  0.97],  # Medium momentum x unrest
    [ 0.25, -0.14, -0.15,   3.1,   430,  0.97],  # Drift
    [-0.11, -0.57,  0.35,   370,   9.8,  0.44],  # Medium momentum, if unlogged
    [ 0.38, -0.06, -0.21,   8.1,   670,  0.77],  # Slow momentum x trendiness
    [ 0.09,  0.11,  0.12,    53,   140,  0.64],  # Size of slow momentum x growth
    [-0.46,  0.50,  0.67,    24,  5000,  0.47],  # Medium momentum x trendiness
    [-0.11,  0.18,  0.16,  0.61,    48,  0.73],  # Drift x unrest
    [-0.37, -0.17, -0.13,    31,   320,  0.33],  # Growth x the panel's unrest
])
# fmt: on

STEP, MONTHS, YEAR = (
    Prior(
        np.vstack([np.transpose(_ON_MOMENTA[outcome]), _ON_PUSHES[:, [outcome] * 4]]),
        np.r_[_FIRMNESS[row], _ON_PUSHES[:, 3 + row]],
        np.pad(_EASING[row], (0, len(_ON_PUSHES))),
    )
    for outcome, row in enumerate((0, 1, 1))
)
PUSH_DECAYS = _ON_PUSHES[:, 5]
