"""Small analyses for the report's tests, and a way to read a page's words."""

import html
import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd
from synthetic import synthetic_levels

from regimecast import Analysis, load_settings
from regimecast.publish.record import LiveRecord
from regimecast.refresh.changes import explain_changes
from regimecast.refresh.publications import Withdrawal
from regimecast.refresh.track_record import score_publications
from regimecast.settings.load import with_values

NAME = "<b>a</b>&%{y}"
TITLE = '</script><img src=x onerror="alert(1)"> $a$ {{7*7}} &amp; <a href="x">é</a>'
QUICK = {"n_paths": 100, "backtest.step": 24}


def analyse(path, levels, settings=None):
    levels.to_timestamp().to_csv(path)
    return Analysis.run(with_values(load_settings(path), QUICK | (settings or {})))


def eventful_analysis(folder):
    """A second refresh with markup for a name, a gap, a late series, a revision, a failure and two levels."""
    levels = synthetic_levels(150).rename(columns={"s0": NAME})
    levels.iloc[-20, 0] = np.nan
    settings = {
        "series": {
            NAME: {"title": TITLE, "transform": "yoy_log"},
            "s1": {"units": "Percent"},
            "s2": {},
            "s3": {},
        },
        "targets": [NAME, "s1", "s2"],
        "hvt": {"n_cells": 8, "depth": 2},
        "expost.in_sample": True,
        "recession.dates": [["2009-01", "2009-09"], ["2016-02", "2016-08"]],
    }
    earlier = analyse(folder / "panel.csv", levels[:-3], settings)
    record = LiveRecord(folder / "record")
    record.add(earlier.outlook, earlier.settings, "digest", "run")
    live = replace(record.last(), published_at=datetime(2019, 10, 20))
    withdrawn = replace(live, run_id="slip", withdrawal=Withdrawal(TITLE, datetime(2019, 10, 21)))
    a_year = pd.DateOffset(years=1)
    shifted = live.table.assign(origin=live.table["origin"] - a_year, date=live.table["date"] - a_year)
    replay = replace(live, run_id="old", table=shifted)
    levels.iloc[-4, 0] *= 1.01
    levels.iloc[-1, 2] = np.nan
    now = analyse(
        folder / "panel.csv", levels, settings | {"models": ["regime", "msm", "penalized", "factor"]}
    )
    return replace(
        now,
        outlook=replace(now.outlook, failures={"garch": "It did not converge."}),
        changes=explain_changes(
            record.last(), earlier.history.observations, now.history, now.outlook.published
        ),
        record=score_publications([replay, withdrawn, live], now.panel),
        provenance={"Data digest": "abc123"},
    )


def words_of(path):
    """The text of a page, without its scripts."""
    body = path.read_text(encoding="utf-8").split("<body>", 1)[1].split("<script", 1)[0]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())
