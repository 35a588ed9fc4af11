"""How often the data checks stop real data, and how often they catch a planted fault.

    uv run python benchmarks/data_checks.py FOLDER

FOLDER is laid out like REGIMECAST_REFERENCE_DIR: FRED-MD and FRED-QD vintages, the article's panel, FRED
downloads and real-time vintages.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.prepare.checks import FailedChecks, check_data, find_doubts
from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.settings.load import load_settings
from regimecast.sources.fetch import fetch
from regimecast.sources.observations import Observations, RawSeries

DATA = Path(sys.argv[1]) / "data"
SETTINGS = Settings(n_paths=20)
SHOCKS = ["2001-09", "2001-10", "2008-09", "2008-10", "2008-12", *(f"2020-0{month}" for month in range(3, 8))]
CALM = [str(month) for month in pd.period_range("1990-01", "2025-12", freq="M") if str(month) not in SHOCKS]
SMOOTH = ["CPIAUCSL", "CPIULFSL", "PCEPI", "CUSR0000SAS", "PAYEMS", "CES0600000008", "DPCERA3M086SBEA"]
N_TRIALS = 150
Case = tuple[Observations, str | None]


def read(path: Path) -> Observations:
    return fetch(load_settings(path))


def from_rows(rows: pd.DataFrame) -> dict[str, RawSeries]:
    groups = rows.dropna(subset="value").sort_values("date").groupby("series")
    return {
        name: RawSeries(one["date"].to_numpy("M8[D]"), one["value"].to_numpy(float)) for name, one in groups
    }


def some(data: Observations, names: list[str], end: str) -> Observations:
    stop = np.datetime64(end) + 1
    return Observations({name: data.series[name].where(data.series[name].dates < stop) for name in names})


def doubts(data: Observations, as_of: str | None = None) -> list[str] | None:
    """None where the data make no panel."""
    try:
        history = History(data, SETTINGS, as_of)
    except RegimecastError:
        return None
    return [f"{'+'.join(one.series)} {one.period}" for one in find_doubts(history)]


def real_cases(rng: np.random.Generator) -> Iterator[tuple[str, list[Case]]]:
    vintages = [read(path) for path in sorted(DATA.glob("fred-[mq]d/*.csv"))]
    monthly, quarterly = vintages[-2:]
    yield "FRED-MD and FRED-QD vintages", [(one, None) for one in vintages]
    yield "The same, cut at shocks", [(one, month) for one in vintages for month in SHOCKS]
    yield "FRED-MD, cut every fifth month", [(monthly, month) for month in CALM[::5]]
    yield "FRED-QD, cut every fifth quarter", [(quarterly, month) for month in CALM[2::15]]
    small = [*map(read, sorted(DATA.glob("hvt/macro*"))), fetch(load_settings("demo"))]
    yield "Article's panels and demo, cut", [(one, end) for one in small for end in [*CALM[::3], *SHOCKS]]
    downloads = map(read, sorted(DATA.glob("downloads/*")))
    yield "Downloads, cut", [(one, end) for one in downloads for end in [None, *CALM[::24], *SHOCKS]]
    yield "Real-time vintages", [(one, None) for one in real_time()]
    first_release = read(DATA / "fred-md/2020-05.csv")
    yield (
        "Each series alone, April 2020",
        [(some(first_release, [n], "2020-04"), None) for n in first_release.series],
    )
    for label, months in (("shocks", SHOCKS), ("other months", CALM)):
        for size in (1, 3, 8):
            panels = [rng.choice(list(monthly.series), size, replace=False) for _ in range(2 * N_TRIALS)]
            cases = [(some(monthly, list(names), rng.choice(months)), None) for names in panels]
            yield f"{size} of FRED-MD's series, cut at {label}", cases


def real_time() -> list[Observations]:
    daily = pd.read_parquet(DATA / "realtime/daily.parquet")
    panels = []
    for survey, rows in pd.read_parquet(DATA / "realtime/vintages.parquet").groupby("survey"):
        deadline = pd.Period(survey).start_time + pd.DateOffset(months=1, days=6)
        panels.append(Observations(from_rows(rows) | from_rows(daily[daily["public"] <= deadline])))
    return panels


def scaled(factor: float, n_last: int) -> Callable[[RawSeries], RawSeries]:
    return lambda one: replace(one, values=np.r_[one.values[:-n_last], one.values[-n_last:] * factor])


def appended(repeat: bool, n_rows: int) -> Callable[[RawSeries], RawSeries]:
    def plant(one: RawSeries) -> RawSeries:
        dates = (one.dates[-1].astype("M8[M]") + np.arange(1, n_rows + 1)).astype("M8[D]")
        return replace(
            one, dates=np.r_[one.dates, dates], values=np.r_[one.values, [one.values[-1] * repeat] * n_rows]
        )

    return plant


def misdated(months: int) -> Callable[[RawSeries], RawSeries]:
    return lambda one: replace(
        one, dates=np.r_[one.dates[:-1], (one.dates[-1].astype("M8[M]") + months).astype("M8[D]")]
    )


def catch_rates(rng: np.random.Generator) -> None:
    """Each fault goes into panels of six of FRED-MD's series, cut at a month since 1990."""
    data = read(sorted(DATA.glob("fred-md/*.csv"))[-1])
    whole = [name for name, one in data.series.items() if one.dates[0] < np.datetime64("1980")]
    positive = [name for name in whole if data.series[name].values.min() > 0]
    signed = [name for name in whole if name not in positive]
    faults = [
        *(
            (f"x{f:g}, last {n}", positive, scaled(f, n))
            for f in (1000, 0.001, 100, 0.01, 10, 0.1)
            for n in (1, 3)
        ),
        *((f"x{f:g}, last {n}, spreads", signed, scaled(f, n)) for f in (100, 0.01) for n in (1, 3)),
        *(
            (f"x{f:g}, last {n}, smooth", SMOOTH, scaled(f, n))
            for f in (0.5, 0.8, 1.1, 0.95)
            for n in (1, 3, 12)
        ),
        ("One zero", positive, scaled(0, 1)),
        *((f"{n} rows of zeros", None, appended(False, n)) for n in (1, 3)),
        *((f"{n} repeated rows", None, appended(True, n)) for n in (1, 3)),
        *((f"Last row {n} months late", None, misdated(n)) for n in (2, 12)),
    ]
    for label, victims, plant in faults:
        caught = 0
        for _ in range(N_TRIALS):
            names = list(dict.fromkeys([rng.choice(victims or whole), *rng.choice(whole, 5, replace=False)]))
            clean = some(data, names, rng.choice([*CALM, *SHOCKS]))
            planted = {name: plant(clean.series[name]) for name in (names[:1] if victims else names)}
            found = doubts(Observations({**clean.series, **planted}))
            caught += found is None or any(names[0] in one.rpartition(" ")[0].split("+") for one in found)
        print(f"{label:<45} {caught / N_TRIALS:.0%} caught", flush=True)


def main() -> None:
    for label, cases in real_cases(np.random.default_rng(0)):
        found = [one for case in cases if (one := doubts(*case)) is not None]
        causes = Counter(cause for one in found for cause in one)
        print(f"{label:<45} {sum(map(bool, found))} of {len(found)} stopped", *causes, sep="  ", flush=True)
    pairs = [*pairwise(real_time()), *pairwise(map(read, sorted(DATA.glob("fred-md/*.csv"))))]
    stopped = 0
    for old, new in pairs:
        try:
            check_data(History(new, SETTINGS), SETTINGS.checks, old)
        except FailedChecks:
            stopped += 1
    print(f"{'Each vintage against the one before':<45} {stopped} of {len(pairs)} stopped")
    catch_rates(np.random.default_rng(1))


if __name__ == "__main__":
    main()
