"""The table that every untidy file in the tests must read as."""

import csv
import io

import numpy as np
import pandas as pd
import xlsxwriter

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


def dated(form, *columns):
    """A row a month. A column may be one cell for every row."""
    columns = [[one] * len(DATES) if np.isscalar(one) else one for one in columns]
    return [list(row) for row in zip(DATES.strftime(form), *columns, strict=True)]


def as_text(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def save_book(path, **sheets):
    """A cell given as (value, format) gets that number format."""
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    value, form = cell if isinstance(cell, tuple) else (cell, "General")
                    sheet.write(row, column, value, book.add_format({"num_format": form}))
    return path
