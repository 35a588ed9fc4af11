"""What the slopes of a macroeconomic series tend to be, before its own data are seen.

The same for every series and panel. docs/accuracy.md tells how they were chosen.
"""

import numpy as np

# fmt: off
_MOMENTA = {
    # The slopes of three kinds of series for the next step, the next months and the next year, then the
    # penalties for the step and for the longer spans.
    "last step":        (-0.27,  0.15, -0.04, -0.25,  0.07,  0.31,  0.04,  0.02,  0.08,    60,    94),
    "fast momentum":    (-0.01, -0.29, -0.65, -0.59,  0.01, -0.29, -0.15,  0.05,  0.06,   610,    58),
    "medium momentum":  ( 0.71,  0.48, -0.44,  0.18,  0.43, -0.59,  0.68,   0.6,  0.49,    21,    38),
    "slow momentum":    (-0.47, -0.78,  0.28,  0.59, -0.82, -0.19, -0.37, -1.06, -0.99,   110,   130),
    "slowest momentum": (-0.23,  0.09,  0.27, -0.53, -0.11,  0.25, -0.22, -0.03,  0.04,    80,  5000),
}
_PUSHES = {
    # The slope for the next step, the next months and the next year, the two penalties, and the share of
    # the push that is left a month later.
    "recent jumps":                   (-0.67,  -0.9,  -0.3,   9.4,   9.2,  0.83),
    "peers' lead, fast":              ( 0.19,  0.34,  0.22,    16,    40,  0.82),
    "peers' lead, slow":              (-0.35, -0.51, -0.76,  5000,   8.3,  0.69),
    "gap to the usual level":         ( 0.09, -0.09, -0.19,   9.7,   150,   0.3),
    "medium momentum x unrest":       ( -0.2, -0.25, -0.49,  5000,   230,  0.97),
    "drift":                          ( 0.22, -0.17, -0.21,   2.3,   230,  0.97),
    "medium momentum if unlogged":    (-0.28,  0.12,  0.34,    61,    12,  0.33),
    "slow momentum x trendiness":     ( 0.34,  0.37,  0.13,    48,    66,  0.93),
    "size of slow momentum x growth": ( 0.02,  0.16,  0.28,   500,   130,  0.81),
    "medium momentum x trendiness":   (-0.19,  0.38,  0.35,    61,   860,  0.78),
    "drift x unrest":                 (-0.09,  0.22,  0.18,   3.5,    50,  0.92),
    "growth x the panel's unrest":    (-0.32, -0.18, -0.16,    63,   310,  0.71),
}
# fmt: on

TERMS = (*_MOMENTA, *_PUSHES)
_momenta, _pushes = np.array(list(_MOMENTA.values())), np.array(list(_PUSHES.values()))
STEP, MONTHS, YEAR = np.split(np.vstack([_momenta[:, :9], _pushes[:, :3].repeat(3, axis=1)]), 3, axis=1)
"""Each of shape (n_terms, 3 kinds)."""
STEP_PENALTIES, SPAN_PENALTIES = np.vstack([_momenta[:, 9:], _pushes[:, 3:5]]).T
PUSH_DECAYS = _pushes[:, 5]
