"""Real US data from 1986 to 2018, read from the files that the `arch` package ships."""

from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.panel import SeriesInfo
from regimecast.sources.observations import Observations, RawSeries

NOTE = "These are historical sample data that end in 2018. The forecast says nothing about today's economy."


def read_sample() -> Observations:
    yields = _read("default/default")
    returns = _read("frenchdata/frenchdata", "%Y%m").loc["1986":]
    market = 100 * (1 + (returns["Mkt-RF"] + returns["RF"]) / 100).cumprod()
    oil = _read("wti/wti")["DCOILWTICO"].resample("MS").mean()
    columns = {
        "CORE_CPI": (_read("core_cpi/core-cpi")["CPILFESL"], "Core consumer prices", "Index 1982-1984=100"),
        "OIL": (oil, "Crude oil, West Texas Intermediate", "Dollars per barrel"),
        "EQUITY": (market, "US equity market, total return", "Index December 1985=100"),
        "AAA": (yields["AAA"], "Aaa corporate bond yield", "Percent"),
        "BAA": (yields["BAA"], "Baa corporate bond yield", "Percent"),
        "BILL": (12 * returns["RF"], "One-month Treasury bill rate", "Percent"),
    }
    series = {}
    for name, (column, title, units) in columns.items():
        values = column.loc["1986":"2018"].dropna()
        dates = values.index.to_numpy("datetime64[D]")
        series[name] = RawSeries(dates, values.to_numpy(float).round(6), SeriesInfo(title, units))
    return Observations(series, "Sample data from the arch package, 1986 to 2018", (NOTE,), "US", True)


def _read(name: str, date_format: str = "%m/%d/%Y") -> pd.DataFrame:
    # Importing arch takes seconds; finding it takes none.
    spec = find_spec("arch")
    if not spec or not spec.origin:
        raise RegimecastError("The sample data come from the arch package, which is missing. Install it.")
    table = pd.read_csv(
        Path(spec.origin).parent / "data" / f"{name}.csv.gz", na_values=".", dtype={"Date": str}
    )
    return table.set_index(pd.to_datetime(table.pop("Date"), format=date_format))
