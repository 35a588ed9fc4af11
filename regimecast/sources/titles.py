"""Titles and units of well-known FRED ids, for files that carry none. Units in percent mark a rate.

In titles.csv, `only_in` limits a row. `fred` marks an id that is also a plain word: outside FRED's files, RPI
is more likely Britain's retail price index. `quarterly` marks a series that FRED-QD deflates and FRED-MD does
not. Indexes and constant dollars name no base year, as that changes between vintages.
"""

import csv
import re
from functools import cache
from importlib.resources import files

from regimecast.panel import SeriesInfo

_FORMS = {
    "chg": ("Change", None),
    "ch1": ("Yearly change", None),
    "pch": ("Growth", "Percent"),
    "pc1": ("Yearly growth", "Percent"),
    "pca": ("Annualised growth", "Percent a year"),
    "cch": ("Log growth", "Percent"),
    "cca": ("Annualised log growth", "Percent a year"),
    "log": ("Log", "Natural log"),
}
"""What FRED appends to an id when it transforms a download, with the new units if they change."""

_VINTAGE = re.compile(r"_[12]\d{7}$")


def known_info(name: str, *, from_fred: bool = False, quarterly: bool = False) -> SeriesInfo:
    """Return the title and units of a column, both empty if it is unknown. Capitals do not matter.

    Parameters
    ----------
    name : str
        An id, with any suffixes for FRED's transform and ALFRED's vintage: `PAYEMS_CHG_20210205`.
    from_fred : bool
        The file shows that it comes from FRED, FRED-MD or FRED-QD, by its transform codes or its header.
    quarterly : bool
        The column holds quarters.
    """
    series_id, _, form = _VINTAGE.sub("", name.lower()).partition("_")
    scopes = ["quarterly"] * quarterly + ["fred"] * from_fred + [""]
    info = next(filter(None, (_catalogue().get((series_id, scope)) for scope in scopes)), None)
    if info and form in _FORMS:
        prefix, units = _FORMS[form]
        return SeriesInfo(f"{prefix}: {info.title}", units or info.units)
    return info if info and not form else SeriesInfo()


@cache
def _catalogue() -> dict[tuple[str, str], SeriesInfo]:
    lines = files("regimecast.sources").joinpath("titles.csv").read_text("utf-8").splitlines()
    return {
        (row["id"].lower(), row["only_in"]): SeriesInfo(row["title"], row["units"])
        for row in csv.DictReader(lines)
    }
