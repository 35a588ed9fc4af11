"""Limits on products of settings, each of which is allowed alone. They keep a run within a few gigabytes."""

from regimecast.errors import RegimecastError
from regimecast.settings import Settings

MAX_PATH_VALUES = 50_000_000
MAX_BACKTEST_ROWS = 10_000_000
_PAST_PERIODS = 12
"""Each path carries up to a year before the origin, for its nowcasts and its yearly changes."""


def check_path_count(settings: Settings, n_series: int) -> None:
    most = MAX_PATH_VALUES // ((settings.horizon + _PAST_PERIODS) * n_series)
    if settings.n_paths > most:
        raise RegimecastError(
            f"{settings.n_paths:,} paths of {n_series:,} series over {settings.horizon} periods are over the "
            f"limit of {MAX_PATH_VALUES:,} values. Lower n_paths to {most:,}, or shorten the horizon."
        )


def check_backtest_size(settings: Settings, n_origins: int, n_models: int, n_targets: int) -> None:
    n_rows = n_origins * n_models * settings.horizon * n_targets
    if n_rows > MAX_BACKTEST_ROWS:
        raise RegimecastError(
            f"A backtest of {n_origins} origins would have {n_rows:,} rows, over the limit of "
            f"{MAX_BACKTEST_ROWS:,}. Raise backtest.step, or name fewer targets, models or periods ahead."
        )
