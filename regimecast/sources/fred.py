"""Observations from the FRED API, today's or with ALFRED's vintages."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from xml.etree.ElementTree import Element
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.panel import SeriesInfo
from regimecast.panel.frequency import infer_frequency
from regimecast.settings.data import SourceSettings
from regimecast.sources.fred_client import FredClient, FredRefusal
from regimecast.sources.observations import Observations, RawSeries

NOTICE = (
    "This product uses the FRED® API but is not endorsed or certified "
    "by the Federal Reserve Bank of St. Louis."
)
MAX_VINTAGES = 2000
"""ALFRED's cap for one request."""

_STALE_DAYS = {"daily": 45, "weekly": 60, "monthly": 150, "quarterly": 300, "yearly": 900}
"""Age of the newest date past which releases have been missed. A period is dated by its first day."""


def read_fred(series_ids: Iterable[str], source: SourceSettings) -> Observations:
    """Fetch each series at its own frequency. FRED's monthly averages would pass an unfinished month."""
    client, today = FredClient(source), fred_today()
    past_day = _past_day(source.known_on, today)
    series, notes = {}, [NOTICE]
    # A bad id is found before any long download.
    about = {name: _describe(client, name) for name in series_ids}
    for name, facts in about.items():
        query = {"series_id": name} | ({"observation_start": f"{source.start}-01"} if source.start else {})
        info = SeriesInfo(facts.get("title", ""), facts.get("units", ""))
        try:
            archive = _read_archive(client, query, info, past_day) if source.vintages else None
            series[name] = archive or _read_values(client, query, info, past_day)
        except FredRefusal as refusal:
            side = "an earlier" if "after today" in str(refusal) else "a later"
            remedy = f"Choose {side} source.known_on, or leave it out." if past_day else "Leave it out."
            raise RegimecastError(f"FRED refused {name}: {refusal} {remedy}") from None
        if source.vintages and not archive:
            notes.append(f"ALFRED has no vintages of {name}, so its present publication lag stands in.")
        notes += _staleness(name, series[name], past_day or today)
    known = f", as known on {past_day or today}" if source.known_on else ""
    description = f"FRED API, {len(series)} series{' with vintages' * source.vintages}{known}"
    return Observations(series, description, tuple(notes), "US")


def read_releases(series_id: str, source: SourceSettings, since: str) -> RawSeries:
    """One series from the month `since`, with every release if ALFRED has them."""
    client, day = FredClient(source), _past_day(source.known_on, fred_today())
    query = {"series_id": series_id, "observation_start": f"{since}-01"}
    return _read_archive(client, query, SeriesInfo(), day) or _read_values(client, query, SeriesInfo(), day)


def search_fred(words: str, limit: int = 20) -> pd.DataFrame:
    """Return the best matches, indexed by id, with FRED's own columns."""
    try:
        found = FredClient(SourceSettings(kind="fred")).search(words, limit=limit)
    except FredRefusal as refusal:
        raise RegimecastError(f"FRED refused the search: {refusal} Try other words.") from None
    return pd.DataFrame() if found is None else found


def fred_today() -> date:
    """The date in St. Louis, which is yesterday's for much of Asia's day."""
    return datetime.now(ZoneInfo("America/Chicago")).date()


def _past_day(known_on: date | None, today: date) -> date | None:
    """None for a day that is today somewhere. FRED refuses one after its own, and needs none for its own."""
    if known_on and known_on > today + timedelta(days=1):
        raise RegimecastError(
            f"source.known_on is {known_on}, but FRED's today is {today}. "
            "Choose an earlier day, or leave it out."
        )
    return known_on if known_on and known_on < today else None


def _describe(client: FredClient, name: str) -> dict[str, str]:
    try:
        return client.describe(name)
    except FredRefusal as refusal:
        raise RegimecastError(
            f"FRED has no series {name!r} ({refusal}) Find its id with `regimecast search WORDS`."
        ) from None


def _columns(rows: list[Element], name: str, *days: str) -> tuple[np.ndarray, ...]:
    """The rows' values, and then each attribute in `days`."""
    try:
        values = np.array(
            ["nan" if (text := row.attrib["value"]) in (".", "") else text for row in rows], float
        )
        return values, *(np.array([row.attrib[day] for row in rows], "datetime64[D]") for day in days)
    except (KeyError, ValueError):
        raise RegimecastError(f"FRED sent {name} in a form that cannot be read. Run again later.") from None


def _read_values(client: FredClient, query: dict[str, str], info: SeriesInfo, day: date | None) -> RawSeries:
    period = {"realtime_start": str(day), "realtime_end": str(day)} if day else {}
    values, dates = _columns(
        client.rows("series/observations", **query, **period), query["series_id"], "date"
    )
    dates, first = np.unique(dates, return_index=True)
    return RawSeries(dates, values[first], info).where(~np.isnan(values[first]))


def _read_archive(
    client: FredClient, query: dict[str, str], info: SeriesInfo, until: date | None
) -> RawSeries | None:
    """Every release up to `until`, in as many requests as ALFRED's cap demands. None if it has none."""
    name, end = query["series_id"], str(until or client.latest_realtime_end)
    try:
        listed = client.rows(
            "series/vintagedates",
            series_id=name,
            realtime_start=client.earliest_realtime_start,
            realtime_end=end,
        )
    except FredRefusal as refusal:
        if "ALFRED" not in str(refusal):
            raise
        return None
    if not (starts := [(row.text or "").strip() for row in listed][::MAX_VINTAGES]):
        return None
    ends = [str(np.datetime64(start) - 1) for start in starts[1:]] + [end]
    rows = [
        row
        for first, last in zip(starts, ends, strict=True)
        for row in client.rows("series/observations", **query, realtime_start=first, realtime_end=last)
    ]
    values, dates, published, expired = _columns(rows, name, "date", "realtime_start", "realtime_end")

    # A row that expires with no successor was withdrawn.
    ended = expired < np.datetime64(end)
    log = pd.DataFrame(
        {
            "date": np.concatenate([dates, dates[ended]]).astype(int),
            "published": np.concatenate([published, expired[ended] + 1]).astype(int),
            "value": np.concatenate([values, np.full(ended.sum(), np.nan)]),
        }
    )
    log = log.drop_duplicates(["date", "published"]).sort_values(["date", "published"])
    dates, published = (log[column].to_numpy().astype("datetime64[D]") for column in ("date", "published"))
    return RawSeries(dates, log["value"].to_numpy(), info, published, archived=True)


def _staleness(name: str, series: RawSeries, today: date) -> list[str]:
    if not len(dates := series.known_on().dates):
        return []
    if "discontinued" in series.info.title.lower():
        return [f"FRED has discontinued {name}. Its last value is for {dates[-1]}."]
    if (np.datetime64(today) - dates[-1]).astype(int) > _STALE_DAYS[infer_frequency(dates)]:
        return [f"{name} is stale on FRED. Its last value is for {dates[-1]}."]
    return []
