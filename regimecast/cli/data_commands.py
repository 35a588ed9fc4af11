"""The commands that look at data. None of them starts Prefect or MLflow."""

from typing import Annotated

from cyclopts import Parameter, validators

from regimecast.cli.data_display import say, show_comparison, show_inspection, show_matches
from regimecast.cli.run_commands import AsOf, Overrides, Target
from regimecast.errors import RegimecastError, suggest


def init(*sources: str, out: str | None = None, overrides: Overrides = ()) -> None:
    """Write a commented config for your data files, for FRED ids, or from a preset.

    Parameters
    ----------
    sources
        Data files, a folder, FRED ids such as CPIAUCSL UNRATE, or a preset's name.
    out
        The file to write, which must not exist. Default: named after the source.
    """
    from regimecast.cli.starter import write_config

    config, subject = write_config(sources, out, overrides)
    say(
        f"Wrote {config} for {subject}.",
        "Pass it to `regimecast inspect` to check the data, then to `regimecast refresh`.",
    )


def inspect(
    target: Target = "demo", /, *, series: str | None = None, as_of: AsOf = None, overrides: Overrides = ()
) -> None:
    """Show each series' coverage, gaps, outliers, stationarity, seasonality and transform, and doubtful data.

    Parameters
    ----------
    series
        Show one series, with the dates of its gaps and outliers, and its autocorrelations.
    """
    from regimecast.settings.load import load_settings

    settings = load_settings(target, overrides)

    from regimecast.prepare.checks import find_doubts
    from regimecast.prepare.history import History
    from regimecast.sources.fetch import fetch

    history = History(fetch(settings), settings, as_of)
    if series and series not in history.latest.series:
        raise RegimecastError(f"The panel has no series {series}. {suggest(series, history.latest.series)}")
    show_inspection(history, series)
    for doubt in find_doubts(history):
        if not doubt.is_accepted(settings.checks):
            say(f"A refresh would stop: {doubt.problem} {doubt.remedy()}")


def search(
    *words: str, limit: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=1000))] = 20
) -> None:
    """Find FRED series ids. Needs FRED_API_KEY.

    Parameters
    ----------
    words
        What to look for, such as: core consumer prices.
    limit
        The most series to show.
    """
    if not (text := " ".join(words).strip()):
        raise RegimecastError("Say what to look for, as in `regimecast search core consumer prices`.")

    from regimecast.sources.fred import NOTICE, search_fred

    found = search_fred(text, limit)
    if found.empty:
        say(f"FRED has no series for {text!r}. Try fewer words.")
    else:
        show_matches(found)
    say(NOTICE)


def compare(old: str, new: str, /, *, overrides: Overrides = ()) -> None:
    """List the new and the revised values between two snapshots or data files.

    Parameters
    ----------
    old
        The earlier snapshot or data file.
    new
        The later one, or a config to fetch now.
    """
    from regimecast.settings.load import load_settings

    pair = [load_settings(target, overrides) for target in (old, new)]

    from regimecast.sources.compare import compare as compare_observations
    from regimecast.sources.fetch import fetch

    show_comparison(compare_observations(*map(fetch, pair)))
