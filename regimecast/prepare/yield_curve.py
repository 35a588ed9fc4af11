"""The term spread that the setting `recession.yield_curve` names."""

import pandas as pd

from regimecast.errors import suggest
from regimecast.panel import Panel
from regimecast.settings import Settings


def term_spread(panel: Panel, settings: Settings) -> pd.Series | None:
    """Its level, if the panel holds it or its two rates. A name is a series' own or its column's."""
    names = _curve_names(settings)
    rates = [_find(name, panel, settings) for name in names]
    if all(rates):
        long, *short = (panel.levels[rate] for rate in rates)
        return long - short[0] if short else long
    listed = settings.series or {}
    # A rate that is a series of the panel may read a column of another name.
    columns = tuple(listed[name].column or name if name in listed else name for name in names)
    for name, how in listed.items():
        for sign, order in ((1, slice(None)), (-1, slice(None, None, -1))):
            if name in panel.series and how.spread in (names[order], columns[order]):
                return sign * panel.levels[name]
    return None


def why_no_curve(panel: Panel, settings: Settings) -> str | None:
    """A reason and a remedy, or None if the panel has the term spread."""
    if term_spread(panel, settings) is not None:
        return None
    absent = next(name for name in _curve_names(settings) if not _find(name, panel, settings))
    return f"recession.yield_curve names {absent}, which is not in the panel. {suggest(absent, panel.series)}"


def _curve_names(settings: Settings) -> tuple[str, ...]:
    """One series, or a long and a short rate."""
    named = settings.recession.yield_curve
    return (named,) if isinstance(named, str) else named


def _find(name: str, panel: Panel, settings: Settings) -> str | None:
    readers = (own for own, how in (settings.series or {}).items() if how.inputs(own) == (name,))
    return next((one for one in (name, *readers) if one in panel.series), None)
