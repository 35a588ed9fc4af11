"""From settings to observations. A source that fails is an error: no other stands in for it."""

from dataclasses import replace

from regimecast.errors import RegimecastError
from regimecast.settings import Settings
from regimecast.sources.files import read_files
from regimecast.sources.fred import read_fred
from regimecast.sources.fred_md_download import download_vintage
from regimecast.sources.observations import Observations
from regimecast.sources.sample import read_sample
from regimecast.sources.usrec import with_current_dates


def fetch(settings: Settings) -> Observations:
    """Return the raw observations of the source that the settings name."""
    return with_current_dates(_read(settings), settings)


def _read(settings: Settings) -> Observations:
    source = settings.source
    named = (column for name, how in (settings.series or {}).items() for column in how.inputs(name))
    columns = list(dict.fromkeys(named)) or None
    if source.kind == "sample":
        return read_sample()
    if source.kind == "fred":
        if not columns:
            raise RegimecastError("A fred source needs ids. Add a line like `series: [CPIAUCSL, UNRATE]`.")
        return read_fred(columns, source)
    if isinstance(source.path, str) and "://" in source.path:
        if source.kind != "fred-md" or not source.path.startswith(("http://", "https://")):
            raise RegimecastError("Only a fred-md source reads an http(s) address. Download the file first.")
        return download_vintage(source.path, source)
    observations = read_files(source, None if settings.keep_other_series else columns)
    return replace(observations, country="US") if source.kind == "fred-md" else observations
