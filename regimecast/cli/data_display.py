"""What `inspect`, `search` and `compare` print."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from rich.console import Console

from regimecast.cli.display import plain, show_table
from regimecast.support.phrases import count

if TYPE_CHECKING:
    import pandas as pd

    from regimecast.prepare.history import History
    from regimecast.sources.compare import Comparison


def say(*lines: str) -> None:
    for line in lines:
        Console().print(plain(line), soft_wrap=True)


def show_inspection(history: "History", series: str | None) -> None:
    from regimecast.prepare.inspection import SEASONAL_LEVEL, correlogram, inspect_series
    from regimecast.prepare.stationarity import ADF_LEVEL

    panel = history.latest
    found = inspect_series(history, [series] if series else None)
    say(
        f"{history.observations.description}. The panel has {len(panel.series)} series, "
        f"from {panel.levels.index[0]} to {panel.origin}."
    )
    _table(
        {
            "Series": found.index,
            "Frequency": found["frequency"],
            "From": found["first"],
            "To": found["last"],
            "Gaps": map(len, found["gaps"]),
            "Outliers": map(len, found["outliers"]),
            "Transform": found["transform"],
            "Stationary": (f"{'yes' if p < ADF_LEVEL else 'no'} (p {p:.2f})" for p in found["adf_p"]),
            "ADF rule": found["adf_rule"],
            "Seasonal": ("yes" if p < SEASONAL_LEVEL else "no" for p in found["seasonal_p"]),
        }
    )
    say("Stationary: an ADF test of the transformed series. ADF rule: what `transform: adf` would choose.")
    if series:
        for column in ("gaps", "outliers"):
            say(f"{column.capitalize()}: {', '.join(map(str, found.loc[series, column])) or 'none'}")
        lags = correlogram(panel.transformed[series].dropna().to_numpy(), panel).map("{:.2f}".format)
        _table(
            {
                "Lag": lags.index,
                "ACF": lags["acf"],
                "PACF": lags["pacf"],
                "Ljung-Box": lags["ljung_box"],
                "p": lags["p_value"],
            }
        )
    say(*panel.notes, *history.observations.passed_over)


def show_matches(found: "pd.DataFrame") -> None:
    found = found.fillna("")
    _table(
        {
            "Id": found.index,
            "Title": found["title"],
            "Frequency": found["frequency"],
            "Units": found["units"],
            "Adjusted": found["seasonal_adjustment_short"],
            "Covers": map("{!s:.7} to {!s:.7}".format, found["observation_start"], found["observation_end"]),
        }
    )


def show_comparison(changes: "Comparison") -> None:
    fresh, revised = (
        changes.new.groupby("series", sort=False),
        changes.revisions.groupby("series", sort=False),
    )
    say(
        f"{count(len(changes.new), 'new value')} in {fresh.ngroups} series; "
        f"{count(len(changes.revisions), 'revised value')} in {revised.ngroups} series."
    )
    n_new, n_revised, newest = fresh.size(), revised.size(), fresh["date"].max().dt.strftime("%Y-%m-%d")
    largest = {name: _largest_revision(revisions) for name, revisions in revised}
    if names := list(dict.fromkeys([*n_revised.index, *n_new.index])):
        _table(
            {
                "Series": names,
                "New": n_new.reindex(names, fill_value=0),
                "Up to": newest.reindex(names, fill_value=""),
                "Revised": n_revised.reindex(names, fill_value=0),
                "Largest revision": (largest.get(name, "") for name in names),
            }
        )
    for label, series in (("Added", changes.added_series), ("Removed", changes.removed_series)):
        if series:
            say(f"{label} series: {', '.join(series)}")


def _largest_revision(revisions: "pd.DataFrame") -> str:
    row = revisions.loc[revisions["change"].abs().fillna(0).idxmax()]
    return f"{row.date:%Y-%m-%d}: {row.old:.8g} to {row.new:.8g}".replace("to nan", "withdrawn")


def _table(columns: Mapping[str, Iterable[object]]) -> None:
    show_table(columns, zip(*columns.values(), strict=True))
