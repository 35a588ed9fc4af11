"""Plain names for regimes, such as "high inflation, falling unemployment"."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from regimecast.panel import Panel

NOTABLE = 0.3
"""Standard deviations from its mean at which a series can lend a regime its name."""
REDUNDANT = 0.85
"""A series with this correlation to one already in a name would add nothing."""
ROUNDING = 1e-12
"""Differences this small, relative to a series' size, come from the arithmetic alone."""
PHRASES, MOST_PHRASES = 2, 4
LONGEST_SUBJECT = 40
UNREMARKABLE = "near average"
PRICES = "consumer prices"
EVERYDAY_TERMS = {
    r"^(core )?(consumer price|cpi\b)|^personal cons.*price index": PRICES,
    r"^(civilian )?unemp\w* rate|^unemployment$": "unemployment",
    r"total nonfarm|nonfarm payroll": "employment",
    r"^(industrial production(: total)?( index)?|ip index)$": "industrial production",
    r"^real (gross domestic product|gdp)$": "GDP",
    r"\boil price|^spot oil|^crude oil.*(wti|texas|brent)": "oil prices",
    r"federal funds (effective )?rate$": "policy rate",
    r"treasury bill": "short rates",
    r"(10|ten)-year.*treasury|treasury.*(10|ten)-year": "long rates",
    r"corporate bond yield$": "corporate yields",
    r"^housing starts(: total.*)?$": "housing starts",
    r"^(s&p 500|nasdaq composite)$|stock price index|equity market(?!.*(volat|uncert))": "share prices",
}
"""Patterns in a title, and what a reader calls such a series."""
COMMON_OPENING = (
    r"(Bank|Building|Business|Capacity|Commercial|Commodity|Consumer|Core|Corporate|Credit|Dollar|Employment"
    r"|Energy|Exchange|Exports?|Food|Government|House|Housing|Imports?|Industrial|Inflation|Initial|Interest"
    r"|Manufacturing|Money|Mortgage|Nominal|Oil|Personal|Policy|Private|Producer|Real|Retail|Sales|Stock"
    r"|Term|Total|Trade|Unemployment|Wages?)\b(?! [A-Z][a-z])"
)
"""First words that lose their capital in a name. Any other may be a proper noun, as may Title Case."""
DERIVED = r"\b(minus|spread|ratio|divided)\b"
"""A spread between two rates is neither of them."""


def name_regimes(
    panel: Panel, features: pd.DataFrame, regimes: pd.Series, earlier: Mapping[int, str] | None = None
) -> dict[int, str]:
    """Name each regime after the series in which its periods differ most from all periods.

    A name in `earlier` is kept for as long as every phrase in it still holds.
    """
    features = features.loc[:, features.std() > ROUNDING * features.mean().abs()]
    z_scores = (features - features.mean()) / features.std()
    correlation = (z_scores.T @ z_scores / (len(features) - 1)).abs()
    subjects = _subjects(panel, correlation)
    scores, means = (table[subjects.index].groupby(regimes).mean() for table in (z_scores, features))
    trending = features.mean() > features.std() / 2
    # The most extreme of many series is often obscure, so prefer the familiar, targets and the titled.
    weights = np.where(subjects.isin(EVERYDAY_TERMS.values()), 1.5, 1)
    weights *= np.where(subjects.index.isin(panel.targets), 1.2, 1)
    weights *= np.where([panel.title(name) != name for name in subjects.index], 2, 1)

    def phrases(regime: int, least: float) -> dict[str, str]:
        score, mean = scores.loc[regime], means.loc[regime]
        ranked = (score.abs() * weights)[score.abs() >= least].sort_values(ascending=False, kind="stable")
        return {
            name: _phrase(panel, name, subjects[name], score[name] > 0, mean[name], trending[name])
            for name in ranked.index
        }

    names = {}
    for regime, name in (earlier or {}).items():
        if regime in scores.index:
            still_average = name == UNREMARKABLE and not phrases(regime, 1.5 * NOTABLE)
            # Whether a series counts as trending can flicker, and is no reason to rename.
            holding = {phrase.removeprefix("fast-") for phrase in phrases(regime, NOTABLE / 2).values()}
            if still_average or all(phrase.removeprefix("fast-") in holding for phrase in name.split(", ")):
                names[regime] = name
    for regime in regimes.value_counts().index.difference(list(names), sort=False).tolist():
        telling: dict[str, str] = {}
        for name, phrase in phrases(regime, NOTABLE).items():
            if len(telling) < MOST_PHRASES and not (correlation.loc[name, list(telling)] > REDUNDANT).any():
                telling[name] = phrase
        names[regime] = _distinct(list(telling.values()), list(names.values()), regime)
    return dict(sorted(names.items()))


def _distinct(phrases: list[str], taken: list[str], regime: int) -> str:
    used = [set(name.split(", ")) for name in taken]
    for length in range(PHRASES, MOST_PHRASES + 1):
        if set(chosen := phrases[:length] or [UNREMARKABLE]) not in used:
            return ", ".join(chosen)
    return f"{', '.join(phrases[:PHRASES]) or UNREMARKABLE} ({regime})"


def _subjects(panel: Panel, correlation: pd.DataFrame) -> pd.Series:
    """What to call each series. Of several with one name, only the most typical speaks."""
    subjects = pd.Series({name: _subject(panel.title(name)) for name in correlation}, dtype=object)
    codes = subjects.factorize()[0]
    typicality = (correlation * (codes[:, None] == codes)).sum().round(9)
    return subjects[typicality.groupby(codes).idxmax()]


def _subject(title: str) -> str:
    words = " ".join(title.replace("_", " ").split())
    if not re.search(DERIVED, words, re.IGNORECASE):
        for pattern, term in EVERYDAY_TERMS.items():
            if re.search(pattern, words, re.IGNORECASE):
                return term
    words = " ".join(re.sub(r"[,:]", " ", words).split())
    if re.match(COMMON_OPENING, words):
        words = words[0].lower() + words[1:]
    return words if len(words) <= LONGEST_SUBJECT else words[:LONGEST_SUBJECT].rsplit(" ", 1)[0] + "…"


def _phrase(panel: Panel, name: str, subject: str, above: bool, mean: float, trending: bool) -> str:
    transform = panel.transforms[name]
    if transform.differences == 0:
        return f"{'high' if above else 'low'} {subject}"
    if transform.differences == 2:
        return f"{'accelerating' if above else 'decelerating'} {subject}"
    if subject == PRICES and transform.log and mean > 0:
        return f"{'high' if above else 'low'} inflation"
    if mean == 0:
        return f"steady {subject}"
    if mean > 0:
        return f"{('fast-rising' if trending else 'rising') if above else 'slowly rising'} {subject}"
    return f"{'slowly falling' if above else 'falling'} {subject}"
