"""US recessions, as the National Bureau of Economic Research (NBER) has dated them."""

from dataclasses import dataclass
from typing import Any, Self

PEAK_DELAY, TROUGH_DELAY = 12, 21
"""The longest waits for an announcement on record, in months. They stand in where none is known."""

Cycle = tuple[str, str | None, str | None, str | None]
"""The months of a peak, its announcement, the trough and its announcement."""


@dataclass(frozen=True)
class NberDates:
    """Recessions in order. The last one has no trough until that is announced."""

    cycles: tuple[Cycle, ...]
    checked: str
    """The list holds every announcement up to this month. Later months count as undated, not as expansion."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(tuple(map(tuple, stored["cycles"])), stored["checked"])


NBER_SINCE = "1938-07"
"""The month after the last trough that the list leaves out. Earlier months count as undated."""

# There were no formal announcements before 1979.
BUILT_IN = NberDates(
    cycles=(
        ("1945-02", None, "1945-10", None),
        ("1948-11", None, "1949-10", None),
        ("1953-07", None, "1954-05", None),
        ("1957-08", None, "1958-04", None),
        ("1960-04", None, "1961-02", None),
        ("1969-12", None, "1970-11", None),
        ("1973-11", None, "1975-03", None),
        ("1980-01", "1980-06", "1980-07", "1981-07"),
        ("1981-07", "1982-01", "1982-11", "1983-07"),
        ("1990-07", "1991-04", "1991-03", "1992-12"),
        ("2001-03", "2001-11", "2001-11", "2003-07"),
        ("2007-12", "2008-12", "2009-06", "2010-09"),
        ("2020-02", "2020-06", "2020-04", "2021-07"),
    ),
    checked="2026-05",
)
