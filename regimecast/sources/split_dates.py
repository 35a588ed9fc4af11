"""Tables that keep the year apart from the month, rewritten with one column of dates."""

import re

import numpy as np

from regimecast.sources.dates import MONTH_NUMBERS
from regimecast.sources.grids import Grid, label


def join_year_and_month(grid: Grid) -> Grid | None:
    """For a year column beside a month, quarter or period column."""
    for row, cells in enumerate(grid.cells[:50]):
        names = [label(cell).lower() for cell in cells]
        if "year" in names and (
            part := next((n for n in ("month", "quarter", "period") if n in names), None)
        ):
            joined = grid.cells.copy()
            years, parts = names.index("year"), names.index(part)
            days = joined[row + 1 :, names.index("day")] if "day" in names else None
            year, before = "", 0
            for offset, line in enumerate(joined[row + 1 :]):
                text = label(line[parts])
                # A year is often written once, or merged, beside its first month.
                number = MONTH_NUMBERS.get(text.lower()) or int(re.sub(r"\D", "", text) or 0)
                year, before = label(line[years]) or (year if number > before else ""), number
                text = f"Q{text}" if part == "quarter" and text.isdigit() else text
                pieces = [year, text, "" if days is None else label(days[offset])]
                line[years] = "-".join(filter(None, pieces))
            joined[row, years] = "date"
            return Grid(grid.name, np.delete(joined, parts, axis=1), grid.delimiter)
    return None


def unfold_months(grid: Grid) -> Grid | None:
    """For one series with a row for each year and a column for each month, as the BLS writes it."""
    for row, cells in enumerate(grid.cells[:50]):
        names = [label(cell).lower() for cell in cells]
        months = [column for column, name in enumerate(names) if name in MONTH_NUMBERS]
        if "year" in names and len(months) == 12:
            lines = [
                [f"{label(line[names.index('year')])} {names[column]}", line[column]]
                for line in grid.cells[row + 1 :]
                for column in months
            ]
            return Grid(
                f"{grid.name} (month by month)", np.array([["date", "value"], *lines], object), grid.delimiter
            )
    return None
