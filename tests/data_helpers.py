"""Short ways from a DataFrame or a file to observations and panels."""

from regimecast.panel import SeriesInfo
from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.sources.fetch import fetch
from regimecast.sources.observations import Observations, RawSeries


def raw(values, **info):
    values = values.dropna()
    dates = values.index.to_timestamp() if hasattr(values.index, "to_timestamp") else values.index
    return RawSeries(dates.to_numpy("datetime64[D]"), values.to_numpy(float), SeriesInfo(**info))


def observed(columns):
    return Observations({n: one if isinstance(one, RawSeries) else raw(one) for n, one in columns.items()})


def prepared(columns, as_of=None, **settings):
    return History(observed(columns), Settings(**settings), as_of)


def file_settings(path, series=None, **source):
    paths = [str(one) for one in path] if isinstance(path, list) else str(path)
    return Settings(source={"kind": "file", "path": paths, **source}, series=series)


def read(path, series=None, **source):
    return fetch(file_settings(path, series, **source))


def history_from(path, as_of=None):
    return History(read(path), file_settings(path), as_of)
