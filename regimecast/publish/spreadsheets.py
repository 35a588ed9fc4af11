"""Tables for spreadsheets, in which users' text stays text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from xlsxwriter.worksheet import Worksheet

_FORMULA_START = r"^([=+\-@\t\r])"
_WIDEST = 80


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write without the index. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = table.select_dtypes(include=["object", "string", "category"])
    guarded = table.assign(**{name: _guard(text[name]) for name in text})
    guarded.set_axis(_guard(table.columns.to_series()), axis=1).to_csv(path, index=False, lineterminator="\n")


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    with pd.ExcelWriter(path, engine="xlsxwriter", datetime_format="yyyy-mm-dd") as writer:
        for name, table in sheets.items():
            sheet = writer.book.add_worksheet(name)
            sheet.add_write_handler(str, _write_text)
            table.to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
            for column, (header, values) in enumerate(table.items()):
                longest = values.str.len().max() if pd.api.types.is_string_dtype(values) else 0
                sheet.set_column(column, column, min(max(len(str(header)), 11, longest), _WIDEST) + 1)


def _write_text(sheet: Worksheet, row: int, column: int, text: str, *style: Any) -> int:
    """Replaces xlsxwriter's guessing, which turns some text into formulas and links."""
    return (sheet.write_string if text else sheet.write_blank)(row, column, text, *style)


def _guard(text: pd.Series) -> pd.Series:
    return text.astype("str").str.replace(_FORMULA_START, r"'\1", regex=True)
