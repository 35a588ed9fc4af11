"""A forecast as files: its paths, and the panel that gives them their meaning."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from regimecast.errors import RegimecastError
from regimecast.forecast import Forecast
from regimecast.panel import Panel, SeriesInfo
from regimecast.panel.nber import NberDates
from regimecast.panel.transforms import TRANSFORMS

LEVELS, OBSERVED, PATHS = "levels.parquet", "observed.parquet", "paths.parquet"


def save_forecast(folder: Path, forecast: Forecast) -> dict[str, Any]:
    """Write the tables, and return the facts that `load_forecast` needs with them."""
    panel = forecast.panel
    write_table(panel.levels, folder / LEVELS)
    write_table(panel.observed, folder / OBSERVED)
    paths = forecast.working.swapaxes(0, 1).reshape(-1, len(forecast.series))
    write_table(pd.DataFrame(paths, columns=forecast.series), folder / PATHS)
    return {
        "origin": str(panel.origin),
        "frequency": panel.origin.freqstr,
        "n_paths": forecast.n_paths,
        "transforms": {name: transform.name for name, transform in panel.transforms.items()},
        "info": {name: asdict(info) for name, info in panel.info.items()},
        "notes": panel.notes,
        "country": panel.country,
        "nber": asdict(panel.nber),
        "release_lags": dict(panel.release_lags),
    }


def load_forecast(folder: Path, facts: dict[str, Any]) -> Forecast:
    """Nothing is prepared or fitted again, so a release that does either otherwise changes no number."""
    levels, observed, paths = (read_table(folder / name) for name in (LEVELS, OBSERVED, PATHS))
    periods = pd.period_range(end=facts["origin"], periods=len(levels), freq=facts["frequency"], name="date")
    panel = Panel(
        levels=levels.set_axis(periods),
        observed=observed.set_axis(periods),
        transforms={name: TRANSFORMS[transform] for name, transform in facts["transforms"].items()},
        targets=tuple(paths.columns),
        info={name: SeriesInfo(**info) for name, info in facts["info"].items()},
        notes=tuple(facts["notes"]),
        country=facts["country"],
        nber=NberDates.from_json(facts["nber"]),
        release_lags=facts["release_lags"],
    )
    return Forecast(panel, paths.to_numpy().reshape(-1, facts["n_paths"], paths.shape[1]).swapaxes(0, 1))


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Neighbouring numbers share their leading bytes, which compress well once they are set apart."""
    table.to_parquet(
        path,
        index=False,
        compression="zstd",
        use_dictionary=False,
        use_byte_stream_split=list(table.select_dtypes("floating")),
        write_page_checksum=True,
    )


def read_table(path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(path, page_checksum_verification=True)
    except (OSError, ValueError):
        raise RegimecastError(f"{path} is damaged or gone. Restore it from a backup.") from None
