"""From settings to observations."""

import pandas as pd

from regimecast.settings import Settings
from regimecast.sources.observations import Observations, RawSeries
from regimecast.sources.sample import read_sample


def fetch(settings: Settings) -> Observations:
    if settings.source.kind == "sample":
        return read_sample()
    table = pd.read_csv(str(settings.source.path), index_col=0)
    dates = pd.to_datetime(table.index, format="mixed").to_numpy("datetime64[D]")
    series = {name: RawSeries(dates, table[name].to_numpy(float)) for name in table}
    return Observations({name: one.where(one.values == one.values) for name, one in series.items()}, "File")
