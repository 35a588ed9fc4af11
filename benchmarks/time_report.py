"""Writing the report, stability maps included, from a finished analysis."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from case import Case, reference_file


def _report(target: str, *overrides: str) -> Callable[[], object]:
    from regimecast import Analysis, load_settings
    from regimecast.report.page import write_report

    analysis = Analysis.run(load_settings(target if target == "demo" else reference_file(target), overrides))

    def work() -> None:
        # Copies, so that no call finds the scores of the last one cached.
        fresh = {name: replace(getattr(analysis, name)) for name in ("backtest", "expost", "state_map")}
        with tempfile.TemporaryDirectory() as folder:
            write_report(replace(analysis, **fresh), Path(folder) / "report.html")

    return work


ARTICLE = "data/hvt/macro_eco_data_2024.csv"
USUAL = "report, the article's panel"
CASES = [
    Case("report, demo", lambda: _report("demo"), seconds=2),
    Case(USUAL, lambda: _report(ARTICLE), seconds=2),
    Case("report, 126 monthly series", lambda: _report("data/fred-md/2025-11.csv"), against=USUAL, ratio=12),
    Case(
        "report, 245 quarterly series", lambda: _report("data/fred-qd/2026-02.csv"), against=USUAL, ratio=24
    ),
]
