"""The term spread that the setting `recession.yield_curve` names."""

import pandas as pd

from regimecast.panel import Panel
from regimecast.settings import Settings


def curve_names(settings: Settings) -> tuple[str, ...]:
    """One series, or a long and a short rate."""
    named = settings.recession.yield_curve
    return (named,) if isinstance(named, str) else named


def term_spread(panel: Panel, settings: Settings) -> pd.Series | None:
    """Its level, if the panel holds it."""
    long, *short = curve_names(settings)
    if not {long, *short} <= set(panel.series):
        return None
    return panel.levels[long] - panel.levels[short[0]] if short else panel.levels[long]
