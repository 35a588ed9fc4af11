"""What a column's name says if it is a FRED id: its title, its units and, from ALFRED, its vintage."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from regimecast.panel.frequency import infer_frequency
from regimecast.sources.observations import RawSeries
from regimecast.sources.tables.rows import Table
from regimecast.sources.titles import known_info


def apply_fred_names(series: list[tuple[str, RawSeries]], table: Table) -> list[tuple[str, RawSeries]]:
    """What the file says of a series goes first. Columns such as PAYEMS_20210205 become one series."""
    fred_header = table.axis.texts[table.labels.header] == "observation_date"
    quarterly = infer_frequency(np.unique(table.dates)) == "quarterly"
    plain, vintages = [], defaultdict(list)
    for name, one in series:
        known = known_info(name, from_fred=fred_header or bool(one.info.code), quarterly=quarterly)
        info = replace(one.info, title=one.info.title or known.title, units=one.info.units or known.units)
        match = re.fullmatch(r"(.+)_([12]\d{7})", name)
        if match and pd.notna(day := pd.to_datetime(match[2], format="%Y%m%d", errors="coerce")):
            vintages[match[1]].append((np.datetime64(day.date()), replace(one, info=info)))
        else:
            plain.append((name, replace(one, info=info)))
    return plain + [(name, RawSeries.from_vintages(copies)) for name, copies in vintages.items()]
