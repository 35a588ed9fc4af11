"""The NBER's newer turning points, from FRED's recession indicator."""

from dataclasses import replace

import numpy as np

from regimecast.errors import RegimecastError
from regimecast.panel.nber import BUILT_IN, PEAK_DELAY, TROUGH_DELAY, Cycle, NberDates
from regimecast.settings import Settings
from regimecast.sources.fred import read_releases
from regimecast.sources.fred_client import has_key
from regimecast.sources.observations import Observations, RawSeries

INDICATOR = "USREC"
_CHECKED = np.datetime64(BUILT_IN.checked)


def with_current_dates(observations: Observations, settings: Settings) -> Observations:
    """Ask FRED if the NBER's dates apply, the data run past the built-in list, and there is a key."""
    outrun = any(
        (one.dates[-1:].astype("datetime64[M]") > _CHECKED).any() for one in observations.series.values()
    )
    if observations.nber or not (outrun and settings.recession.uses_nber(observations.country) and has_key()):
        return observations
    try:
        indicator = read_releases(INDICATOR, settings.source, since=str(BUILT_IN.cycles[-1][2]))
        return replace(observations, nber=extended_by(indicator))
    except RegimecastError as error:
        # The forecasts do not rest on these dates, and the months that the list lacks stay undated.
        return replace(
            observations, notes=(*observations.notes, f"No newer recession dates were read. {error}")
        )


def extended_by(indicator: RawSeries) -> NberDates:
    """The built-in list, and the later recessions of a series that is 1 from after a peak to the trough.

    A turning point counts as announced when the month after it took its present value. Without vintages the
    longest delay on record stands in, but it ends with the series, which shows that the wait is over.
    """
    newest = indicator.known_on()
    months, values = newest.dates.astype("datetime64[M]"), newest.values
    if not len(months) or not np.isin(values, (0, 1)).all() or (np.diff(months).astype(int) != 1).any():
        raise RegimecastError(f"FRED's {INDICATOR} is not a 0 or a 1 for every month. Run again later.")

    def turn(row: int, delay: int) -> tuple[str, str]:
        month = months[row]
        if indicator.published is None:
            announced = min(month + delay, months[-1])
        else:
            announced = indicator.published[indicator.dates == newest.dates[row + 1]][-1]
        return str(month), str(max(announced.astype("datetime64[M]"), _CHECKED + 1))

    changes, cycles = np.diff(values), list[Cycle]()
    for peak in np.flatnonzero(changes > 0).tolist():
        later = np.flatnonzero(changes[peak:] < 0)
        trough, ended = turn(peak + int(later[0]), TROUGH_DELAY) if len(later) else (None, None)
        cycles.append((*turn(peak, PEAK_DELAY), trough, ended))
    return NberDates((*BUILT_IN.cycles, *cycles), str(max(months[-1] + 1, _CHECKED)))
