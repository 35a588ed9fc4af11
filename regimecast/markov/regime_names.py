"""Plain names for regimes, such as "high inflation, falling unemployment"."""

import re
from collections.abc import Mapping

import pandas as pd

from regimecast.panel import Panel

NOTABLE = 0.3
"""Standard deviations from its mean at which a series can lend a regime its name."""
PHRASES, MOST_PHRASES = 2, 4
LONGEST_SUBJECT = 40
UNREMARKABLE = "near average"
INFLATION = "consumer prices"
EVERYDAY_TERMS = {
    r"^(consumer price|cpi\b|core cpi|core consumer price|core pce)|^personal cons.*(price|chain)": INFLATION,
    r"^(civilian )?unemp\w* rate|^unemployment$": "unemployment",
    r"total nonfarm|nonfarm payroll": "employment",
    r"^(industrial production(: total)?( index)?|ip index)$": "industrial production",
    r"^real (gross domestic product|gdp)$": "GDP",
    r"crude oil|\boil price|^spot oil": "oil prices",
    r"federal funds (effective )?rate$": "policy rate",
    r"^housing starts(: total.*)?$": "housing starts",
    r"^(s&p 500|nasdaq composite)|stock price index": "share prices",
}
"""Patterns in a title, and what a reader calls such a series."""


def name_regimes(
    panel: Panel, features: pd.DataFrame, regimes: pd.Series, earlier: Mapping[int, str] | None = None
) -> dict[int, str]:
    """Name each regime after the series in which its periods differ most from all periods.

    A name in `earlier` is kept for as long as every phrase in it still holds.
    """
    means, deviations = features.groupby(regimes).mean(), features.std()
    scores = ((means - features.mean()) / deviations.where(deviations > 0)).fillna(0)
    trending = features.mean() > deviations / 2
    subjects = {name: _subject(panel.title(name)) for name in features}
    # Among a hundred series the most extreme is often obscure, so familiar ones and targets count for more.
    weights = pd.Series(
        {
            name: (1 + (subjects[name] in EVERYDAY_TERMS.values())) * (2 + (name in panel.targets))
            for name in features
        }
    )

    def phrases(regime: int, least: float) -> list[tuple[str, str]]:
        score, mean = scores.loc[regime], means.loc[regime]
        ranked = (score.abs() * weights**0.5)[score.abs() >= least].sort_values(
            ascending=False, kind="stable"
        )
        return [
            (
                subjects[name],
                _phrase(panel, name, subjects[name], score[name] > 0, mean[name] > 0, trending[name]),
            )
            for name in ranked.index
        ]

    names = {}
    for regime, name in (earlier or {}).items():
        if regime in scores.index:
            true = {phrase for _, phrase in phrases(regime, NOTABLE / 2)}
            still_average = name == UNREMARKABLE and not phrases(regime, 1.5 * NOTABLE)
            if still_average or true.issuperset(name.split(", ")):
                names[regime] = name
    for regime in regimes.value_counts().index.difference(list(names), sort=False):
        by_subject: dict[str, str] = {}
        for subject, phrase in phrases(regime, NOTABLE):
            by_subject.setdefault(subject, phrase)
        names[int(regime)] = _distinct(list(by_subject.values()), list(names.values()), regime)
    return dict(sorted(names.items()))


def _distinct(phrases: list[str], taken: list[str], regime: int) -> str:
    used = [set(name.split(", ")) for name in taken]
    for length in range(PHRASES, MOST_PHRASES + 1):
        if set(chosen := phrases[:length] or [UNREMARKABLE]) not in used:
            return ", ".join(chosen)
    return f"{', '.join(phrases[:PHRASES]) or UNREMARKABLE} ({regime})"


def _subject(title: str) -> str:
    words = " ".join(title.replace("_", " ").split())
    for pattern, term in EVERYDAY_TERMS.items():
        if re.search(pattern, words, re.IGNORECASE):
            return term
    words = " ".join(re.sub(r"\(.*?\)|[,:]", " ", words).split()) or words
    return words if len(words) <= LONGEST_SUBJECT else words[:LONGEST_SUBJECT].rsplit(" ", 1)[0] + "…"


def _phrase(panel: Panel, name: str, subject: str, above: bool, positive: bool, trending: bool) -> str:
    transform = panel.transforms[name]
    if transform.differences == 0:
        return f"{'high' if above else 'low'} {subject}"
    if transform.differences == 2:
        return f"{'accelerating' if above else 'decelerating'} {subject}"
    if subject == INFLATION and transform.log and positive:
        return f"{'high' if above else 'low'} inflation"
    if positive:
        return f"{('fast-rising' if trending else 'rising') if above else 'slowly rising'} {subject}"
    return f"{'slowly falling' if above else 'falling'} {subject}"
