"""Numbers in real units and plain words, for the report and the command line."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from regimecast.support.phrases import period_word

if TYPE_CHECKING:
    import pandas as pd

    from regimecast.forecast import Scale
    from regimecast.markov.state_map import StateMap
    from regimecast.panel import Panel

MISSING = "\N{EN DASH}"
NEGLIGIBLE = 0.005
"""A skill this small rounds to nothing."""
MODEL_NAMES = {
    "ensemble": "Published forecast",
    "regime": "Regime model",
    "projection": "Whole-economy model",
    "regime_no_map": "Regime model without the map",
    "msm": "Cell chain",
    "msm_unrepaired": "Cell chain without repair",
    "msm_repaired": "Cell chain with repair",
    "no_change": "No change",
    "drift": "Random walk with drift",
    "autoregression": "Autoregression",
    "hmix": "Hidden Markov mixture",
    "dlm": "Dynamic linear model",
    "arma": "ARMA",
    "garch": "GARCH",
    "penalized": "Penalized regression",
    "factor": "Factor model",
    "bvar": "Bayesian VAR",
    "chain": "First-order chain",
    "vlmc": "Chain with memory",
    "covlmc": "Chain with memory and covariates",
    "persistence": "Same regime as now",
    "long_run": "Long-run frequencies",
    "paths": "Simulated futures",
    "panel_probit": "Probit on all series",
    "yield_curve_probit": "Probit on the yield curve",
    "base_rate": "Historical frequency",
}


@dataclass(frozen=True)
class Unit:
    """How one series' values are shown on one scale.

    Attributes
    ----------
    label : str
        What a shown value is, such as "% change on a year earlier".
    suffix : str
        What follows a number: "%", " pts" or nothing.
    decimals : int
        Of a rate, and of a change in points.
    """

    label: str
    suffix: str = ""
    is_change: bool = False
    conversion: Literal["none", "growth", "hundredths", "exp"] = "none"
    decimals: int = 2

    def convert(self, values: Any) -> Any:
        """Model values as shown values. It keeps their order, so it applies to quantiles too."""
        if self.conversion == "growth":
            return 100 * np.expm1(values)
        if self.conversion == "exp":
            return np.exp(values)
        return 100 * values if self.conversion == "hundredths" else values

    def text(self, value: float) -> str:
        """A model value in words: a yoy_log of 0.0296 is "+3.0%"."""
        return self.shown(self.convert(value))

    def shown(self, value: float, suffix: bool = True) -> str:
        """A value that is converted already."""
        digits = {"%": 1 if self.is_change else self.decimals, " pts": self.decimals}.get(self.suffix)
        return number(value, digits, self.is_change) + self.suffix * (suffix and math.isfinite(value))

    def phrase(self, value: float) -> str:
        """A shown value with what it is set against: "+3.0% on a year earlier"."""
        since = re.search(r" on (a year earlier|the \w+ before)", self.label) if self.is_change else None
        return self.shown(value) + (since[0] if since else f" ({self.label})" * self.is_change)

    def span(self, low: float, high: float) -> str:
        """Two model values as a range: "+1.2 to +3.4%"."""
        return self.between(self.convert(low), self.convert(high))

    def between(self, low: float, high: float) -> str:
        """Two shown values as a range."""
        return f"{self.shown(low, suffix=False)} to {self.shown(high)}"

    def gap(self, value: float, signed: bool = False) -> str:
        """A distance between two shown values, which for percentages is in points."""
        if not (self.suffix and math.isfinite(value)):
            return number(value, None, signed)
        return f"{number(value, self.decimals if abs(value) < 10 else 1, signed)} pts"


def units_of(panel: Panel, name: str) -> str:
    """The source's units. FRED-MD gives none, but its rates and yields are all in per cent."""
    if name not in panel.info:
        return ""
    info = panel.info[name]
    is_rate = info.code in (1, 2) and re.search(r"\b(rate|yield|spread)\b", info.title, re.IGNORECASE)
    return info.units or "Percent" * bool(is_rate)


def unit_of(panel: Panel, name: str, scale: Scale = "transformed") -> Unit:
    """The unit of a series' transformed values, or of its levels."""
    transform = panel.transforms[name]
    units = units_of(panel, name)
    is_rate = bool(re.match(r"percent|per cent|%", units, re.IGNORECASE))
    # A workbook stores the rate that it shows as 4.5% as 0.045.
    is_share = is_rate and np.nanmax(np.abs(panel.levels.to_numpy()[:, panel.series.index(name)])) < 1
    decimals = 4 if is_share else 2
    if scale == "level" or transform.differences == 0:
        logged = scale != "level" and transform.log
        return Unit(
            units or "level", "%" * is_rate, conversion="exp" if logged else "none", decimals=decimals
        )
    period = "quarter" if name in panel.release_lags else period_word(panel)
    since = "on a year earlier" if transform.yearly else f"on the {period} before"
    if transform.differences == 2:
        if transform.log or transform.name == "growth_diff":
            return Unit("change in the growth rate, points", " pts", True, "hundredths")
        return Unit(f"change in the {period}ly change", " pts" * is_rate, True, decimals=decimals)
    if transform.log:
        return Unit(f"% change {since}{', annualised' * transform.annualised}", "%", True, "growth")
    if is_rate:
        return Unit(f"change {since}, points", " pts", True, decimals=decimals)
    return Unit(f"change {since}", "", True)


def usual_scale(panel: Panel, name: str) -> Scale:
    """The scale on which people quote a series: a rate by its level, a price by its change."""
    return "level" if panel.transforms[name].name == "yoy_diff" else "transformed"


def number(value: float, digits: int | None = None, signed: bool = False) -> str:
    """With thousands separators and a true minus sign; without `digits`, to about three figures."""
    if not math.isfinite(value):
        return MISSING
    if abs(value) >= 1e15:
        return f"{value:.3g}"
    if digits is None:
        power = math.floor(math.log10(abs(value))) if abs(value) >= 1e-6 else 3
        digits = 0 if power >= 3 else min(max(2 - power, 1), 6)
    sign = "" if round(value, digits) == 0 else "\N{MINUS SIGN}" if value < 0 else "+" * signed
    return f"{sign}{abs(value):,.{digits}f}"


def percent(share: float, digits: int = 0, signed: bool = False) -> str:
    return number(100 * share, digits, signed) + "%" * math.isfinite(share)


def chance(probability: float) -> str:
    """A probability that never claims certainty."""
    return "under 1%" if probability < 0.005 else "over 99%" if probability >= 0.995 else percent(probability)


def when(period: pd.Period, full: bool = False) -> str:
    """A month as Dec 2018, or in full December 2018; a quarter as 2018 Q4."""
    return period.strftime("%F Q%q" if period.freqstr.startswith("Q") else "%B %Y" if full else "%b %Y")


def spells(periods: pd.PeriodIndex) -> list[str]:
    """Runs of consecutive periods, such as "Jan 2008 to Mar 2008"."""
    ordinals = periods.asi8
    starts = np.flatnonzero(np.diff(ordinals, prepend=ordinals[:1] - 2) != 1)
    ends = np.append(starts[1:], len(periods))[: len(starts)] - 1
    return [
        when(periods[start]) + f" to {when(periods[end])}" * bool(end > start)
        for start, end in zip(starts, ends, strict=True)
    ]


def regime_name(state_map: StateMap, regime: int) -> str:
    return state_map.regime_names.get(regime, "not yet seen")


def regime_label(state_map: StateMap, regime: int) -> str:
    return f"{regime}: {regime_name(state_map, regime)}"


def model_name(model: str, in_sample: bool = False) -> str:
    return MODEL_NAMES.get(model, model) + " (in-sample)" * in_sample


def skill_phrase(skill: float) -> str:
    """How errors compare with a benchmark's, to stand before its name: "12% smaller than"."""
    if abs(skill) < NEGLIGIBLE:
        return "about the same as"
    return f"{percent(abs(skill))} {'smaller' if skill > 0 else 'larger'} than"


def headline_series(panel: Panel, most: int = 6) -> list[str]:
    """The targets to lead with: all of a few; of many, one for each everyday concept and then the first."""
    from regimecast.markov.regime_names import DERIVED, EVERYDAY_TERMS

    if len(panel.targets) <= most:
        return list(panel.targets)
    titles = {name: panel.title(name).replace("_", " ").lower() for name in panel.targets}
    plain = {name: title for name, title in titles.items() if not re.search(DERIVED, title)}
    # Of several matches, the shortest title is usually the broadest measure.
    matches = ([name for name in plain if re.search(pattern, plain[name])] for pattern in EVERYDAY_TERMS)
    familiar = [min(names, key=lambda name: len(plain[name])) for names in matches if names]
    return list(dict.fromkeys([*familiar, *titles]))[:most]


def leading_first(panel: Panel, names: tuple[str, ...]) -> list[str]:
    """The headline series, and then the rest of `names`."""
    return list(dict.fromkeys([*headline_series(panel), *names]))
