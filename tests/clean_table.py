"""The table that every untidy file in the tests must read as."""

import numpy as np
import pandas as pd

DATES = pd.date_range("1998-11-01", periods=30, freq="MS", name="date")
CLEAN = pd.DataFrame({"cpi": 1200.25 + 7.5 * np.arange(30), "gap": np.arange(30) / 4 - 2}, DATES)
TEXT = CLEAN.to_csv(lineterminator="\n")
HEAD, *BODY = TEXT.splitlines()
LONG = CLEAN.rename_axis("ds").reset_index().melt("ds", var_name="unique_id", value_name="y")
CPI, GAP = CLEAN["cpi"], CLEAN["gap"]


def assert_clean(observations, expected=CLEAN):
    frame = observations.to_frame()
    assert list(frame) == list(expected)
    assert list(frame.index) == list(expected.index)
    np.testing.assert_allclose(frame, expected)


def lines(*rows):
    return "\n".join(rows) + "\n"
