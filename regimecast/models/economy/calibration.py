"""Every number that the model has learned from data other than the panel in hand.

`python -m regimecast.models.economy.fit` makes them. Each calibration is marked with the last outcome that
it saw, and a forecast uses the newest one that saw nothing after its origin.
"""

from __future__ import annotations

from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict

if TYPE_CHECKING:
    import pandas as pd

FILE = Path(__file__).with_name("calibrations.json")

Table = dict[str, dict[str, float]]
"""Numbers by the names of their row and column. One that is absent is zero."""


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Dials(_Frozen):
    """What no regression gives. The defaults are neutral; the fit halves or doubles one where that helps."""

    jump_size: float = 4
    """In usual surprises: the most that a step adds to momentum. A jump begins at twice that."""
    least_noise: float = 0.25
    """In typical steps. Added to a series' noise, so that a calm spell does not count without limit."""
    memory_years: float = 10
    """The half-life of a period's weight in the regressions."""
    drift_years: float = 10
    """The same in the drift."""
    trait_years: float = 10
    """And in judging what kind of series it is."""
    jump_doubt: float = 0.125
    """The share of its recent jumps that is added to a series' expected error."""
    freedom: float = 1
    """Multiplies the deviation of a series' slopes around the typical ones."""
    peer_ridge: float = 1
    """Like the next two, how hard the slopes on other series are shrunk."""
    cycle_ridge: float = 100
    risk_ridge: float = 400
    shock_years: float = 10
    """The half-life of the chance that a past period's shocks are drawn."""
    shared_doubt: float = 1
    """The variance after a year of the errors that series share, over that of their own shocks."""


class Calibration(_Frozen):
    last_outcome: str | None = None
    """YYYY-MM. None for the neutral values, which saw no data."""
    dials: Dials = Dials()
    slopes: Table = {}
    """For each regressor of the next step, its typical slope per unit of each trait, and its `variance`."""
    centre: Table = {}
    """Like the next two: each term's weight a `month` and a `year` ahead."""
    width: Table = {}
    skew: Table = {}


class Calibrations(_Frozen):
    """The file."""

    format_version: Literal[1] = 1
    data: str
    """The file that they were fitted to, and the start of its SHA-256."""
    calibrations: list[Calibration]
    """Oldest first."""


@cache
def shipped() -> Calibrations:
    return Calibrations.model_validate_json(FILE.read_bytes())


def calibration_for(origin: pd.Period) -> Calibration:
    month = str(origin.asfreq("M", "end"))
    known = (one for one in reversed(shipped().calibrations) if str(one.last_outcome) <= month)
    return next(known, Calibration())


@cache
def model_version() -> str:
    """A digest of the calibrations. A change to the model is refitted, so it changes this too."""
    return sha256(shipped().model_dump_json().encode()).hexdigest()[:12]
