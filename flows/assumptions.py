"""A scenario in plain words, such as "oil up 30% by June" or "bill_rate held for a year"."""

import calendar
import re
from collections.abc import Iterable
from typing import Any

from regimecast.errors import RegimecastError
from regimecast.settings import Settings
from regimecast.settings.load import with_values

_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
_MOVE = rf"(?P<direction>up|down) (?:by )?(?P<size>{_NUMBER}) ?(?:(?P<percent>%)|points?|pp)?"
_SPAN = r"(?:in|for|within) (?P<count>an?|\d+) (?P<unit>month|quarter|year)s?"
_WHEN = rf"(?: (?:{_SPAN}|(?:by|in|until|through) (?P<month>[\w/-]+(?: \d{{4}})?)))?"
_ASSUMPTION = rf"(?P<series>.+?) (?:{_MOVE}|at (?P<level>[-+]?{_NUMBER})|(?P<hold>held)){_WHEN}"
_SHOCK = rf"(?P<series>.+?) {_MOVE}{_WHEN}"
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_MONTH_NUMBERS = {
    name.lower(): number
    for names in (calendar.month_name, calendar.month_abbr)
    for number, name in enumerate(names)
}


def with_scenario(
    settings: Settings, assume: Iterable[str], shocks: Iterable[str], start_regime: int | None, origin: str
) -> Settings:
    """Add to the settings' own scenario. "June" and "a year" count from `origin`, a YYYY-MM."""
    scenario = settings.scenario.model_dump(mode="json", exclude_unset=True)
    examples = '"oil up 30% by 2027-06", "UNRATE at 5.5 by June" or "TB3MS held for a year"'
    for text in assume:
        scenario.setdefault("assume", []).append(_parse(_ASSUMPTION, text, "by", origin, examples))
    examples = '"oil up 30%" or "UNRATE down 0.5 in 2027-03"'
    for text in shocks:
        scenario.setdefault("shocks", []).append(_parse(_SHOCK, text, "month", origin, examples))
    if start_regime is not None:
        scenario["start_regime"] = start_regime
    if not any(scenario.get(key) for key in ("assume", "shocks")) and scenario.get("start_regime") is None:
        raise RegimecastError(
            'A scenario needs --assume, --shock or --start-regime, as in --assume "oil up 30% by June".'
        )
    return with_values(settings, {"scenario": scenario})


def _parse(pattern: str, text: str, month_key: str, origin: str, examples: str) -> dict[str, Any]:
    match = re.fullmatch(pattern, text.strip(), re.IGNORECASE)
    if not match or (month_key == "month" and re.search(r" for \S+ \S+$", text.strip())):
        raise RegimecastError(f"Cannot read {text!r}. Write it like {examples}.")
    parts = match.groupdict()
    values: dict[str, Any] = {"series": parts["series"].strip(), month_key: _month(parts, origin)}
    if parts["direction"]:
        size = float(parts["size"]) * (1 if parts["direction"].lower() == "up" else -1)
        return {**values, "change_pct" if parts["percent"] else "change": size}
    return {**values, "hold": True} if parts["hold"] else {**values, "level": float(parts["level"])}


def _month(parts: dict[str, Any], origin: str) -> str | None:
    year, month = map(int, origin.split("-"))
    name, _, named_year = (parts["month"] or "").lower().partition(" ")
    if parts["count"]:
        ahead = (int(parts["count"]) if parts["count"].isdigit() else 1) * _MONTHS_IN[parts["unit"].lower()]
    elif name and name in _MONTH_NUMBERS:
        if named_year:
            return f"{named_year}-{_MONTH_NUMBERS[name]:02d}"
        ahead = (_MONTH_NUMBERS[name] - month - 1) % 12 + 1
    else:
        return parts["month"]
    years, month = divmod(month - 1 + ahead, 12)
    return f"{year + years}-{month + 1:02d}"
