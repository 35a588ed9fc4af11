"""Telling a one-off experiment from the month's forecast."""

from collections.abc import Collection, Iterable

from regimecast.settings import Settings

NOT_FOR_REFRESH = {"schedule", "dask", "scenario", "tune"}


def changed_settings(settings: Settings, usual: Settings) -> list[str]:
    """The sections in which a refresh differs from the usual one."""
    return [
        key
        for key in Settings.model_fields
        if key not in NOT_FOR_REFRESH and getattr(settings, key) != getattr(usual, key)
    ]


def narrowing_overrides(overrides: Iterable[str], settings: Settings, last: Settings) -> list[str]:
    """The keys by which overrides forecast less than the last refresh did.

    A change in the target's own file is no one-off, and neither is an override that is passed every month.
    """
    narrower = {
        "horizon": settings.horizon < last.horizon,
        "targets": _fewer(settings.targets, last.targets),
        "series": _fewer(_only_series(settings), _only_series(last)),
    }
    keys = {override.partition("=")[0].strip() for override in overrides}
    return [key for key, narrows in narrower.items() if narrows and key in keys]


def _only_series(settings: Settings) -> Collection[str] | None:
    return None if settings.keep_other_series else settings.series


def _fewer(names: Collection[str] | None, before: Collection[str] | None) -> bool:
    """None stands for all."""
    return names is not None and (before is None or not set(before) <= set(names))
