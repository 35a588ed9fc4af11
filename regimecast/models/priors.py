"""What the slopes of a macroeconomic series tend to be, before its own data are seen.

The same for every series and panel. docs/accuracy.md tells how they were chosen.
"""

import numpy as np

# fmt: off
_MOMENTA = {
    # The slopes of three kinds of series for the next step, the next months and the next year, then the
    # penalties for the step and for the longer spans.
    "last step":        (-0.28,  0.11, -0.13, -0.23,  0.08,  0.24,   0.1,  0.02,   0.1,    36,    88),
    "fast momentum":    ( 0.07, -0.19, -0.63, -0.51, -0.02, -0.33, -0.24,     0, -0.02,   120,    62),
    "medium momentum":  ( 0.78,   0.6, -0.53,  0.21,  0.47, -0.74,  0.63,   0.7,  0.54,    52,    88),
    "slow momentum":    (-0.42, -0.75,  0.34,  0.71, -0.75, -0.01, -0.22, -1.07,  -1.1,   430,   140),
    "slowest momentum": (-0.17,  0.11, -0.04, -0.65, -0.07,  0.38, -0.13, -0.07,   0.2,    76,  2000),
}
_PUSHES = {
    # The slope for the next step, the next months and the next year, the two penalties, and the share of
    # the push that is left a month later.
    "recent jumps":                   (-0.62, -0.92, -0.28,    16,   8.9,   0.8),
    "peers' lead, fast":              ( 0.29,   0.3,  0.22,   8.9,    18,  0.73),
    "peers' lead, slow":              (-0.33, -0.47, -0.94,  1400,   3.2,  0.75),
    "gap to the usual level":         (  0.4, -0.26, -0.33,   1.9,    76,  0.16),
    "medium momentum x unrest":       (-0.17, -0.16, -0.58,  5000,  1500,  0.97),
    "drift":                          (  0.2, -0.12, -0.14,   2.7,   470,  0.97),
    "medium momentum if unlogged":    (-0.11, -0.46,  0.38,   140,    10,  0.54),
    "slow momentum x trendiness":     ( 0.34,  0.05, -0.16,   9.7,   510,  0.78),
    "size of slow momentum x growth": ( 0.09,  0.09,  0.14,    59,   200,  0.59),
    "medium momentum x trendiness":   (-0.41,  0.48,  0.62,    28,  5000,  0.56),
    "drift x unrest":                 (-0.01,  0.19,  0.08,   1.2,    43,  0.82),
    "growth x the panel's unrest":    (-0.44,  -0.2, -0.12,    48,   260,   0.4),
}
# fmt: on

TERMS = (*_MOMENTA, *_PUSHES)
_momenta, _pushes = np.array(list(_MOMENTA.values())), np.array(list(_PUSHES.values()))
STEP, MONTHS, YEAR = np.split(np.vstack([_momenta[:, :9], _pushes[:, :3].repeat(3, axis=1)]), 3, axis=1)
"""Each of shape (n_terms, 3 kinds)."""
STEP_PENALTIES, SPAN_PENALTIES = np.vstack([_momenta[:, 9:], _pushes[:, 3:5]]).T
PUSH_DECAYS = _pushes[:, 5]
