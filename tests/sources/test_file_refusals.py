"""Files that are doubtful, too large or absent."""

import numpy as np
import pandas as pd
import pytest
from clean_table import BODY, CLEAN, CPI, DATES, GAP, HEAD, TEXT, lines
from data_helpers import read

from regimecast.errors import RegimecastError
from regimecast.sources.tables import formats


def side_by_side(header, first, second, form="%Y-%m-%d"):
    """Two series, each with dates of its own, as a terminal's export has them."""
    parts = [one.set_axis(one.index.strftime(form)).reset_index() for one in (first, second)]
    return pd.concat(parts, axis=1).to_csv(index=False, header=header.split(","))


SIDE_BY_SIDE = {
    "second is short": side_by_side("date,cpi,date,gap", CPI, GAP[20:]),
    "first is short": side_by_side("date,cpi,date,gap", CPI[20:], GAP),
    "gap in the middle": side_by_side("date,cpi,date,gap", CPI, GAP.mask(GAP == 1.75).shift(2, "MS")),
    "only the second is named as dates": side_by_side("when,cpi,date,gap", CPI, GAP.shift(2, "MS")),
    "unnamed dates as numbers": side_by_side(",cpi,,gap", CPI, GAP.shift(2, "MS"), "%Y%m"),
    "dates as numbers": side_by_side("date,cpi,date,gap", CPI, GAP.shift(2, "MS"), "%Y%m"),
}


@pytest.mark.parametrize("layout", SIDE_BY_SIDE)
def test_values_never_take_the_dates_of_the_table_beside_them(read_text, layout):
    with pytest.raises(RegimecastError, match="has other dates in column"):
        read_text(SIDE_BY_SIDE[layout])


REFUSED = {
    r"UTF-16 with a byte order mark": "\0".join(TEXT),
    r"name it series": lines("date,what,x", *(f"{day},cpi,1" for day in DATES), "1998-11-01,gap,2"),
    r"line 22 starts a second table": lines("when,cpi,gap", *BODY[:20], "when,gap,cpi", *BODY[20:]),
    r"line 3: '########' is not a date": TEXT.replace("1998-12-01", "########"),
    r"line 3: '#REF!' is not a date": TEXT.replace("1998-12-01", "#REF!"),
    r"line 32 has a cell too many, and 1,425 may be one": lines(HEAD, *BODY, "2001-05-01,1,425,"),
    r"line 2 leaves a column blank": CLEAN.assign(cpi=CPI[2:])
    .reset_index()
    .to_string(na_rep="", index=False),
    r"line 3: '1207.-' under cpi is not a number": TEXT.replace("1207.75", "1207.-"),
    r"count days from 1970": CLEAN.set_axis((DATES - pd.Timestamp("1970")).days).to_csv(),
    r"line 4: '1' is not a date": "Year,Month,x\n2019,11,1\n,12,2\n,1,3\n2020,2,4\n2020,3,5\n2020,4,6\n",
    r"line 32: cpi is 1 on 1998-11-01, but 1200.25 in line 2": lines(HEAD, *BODY, "1998-11-01,1,-2.0"),
    r"line 3: '12o7.75' under cpi is not a number": TEXT.replace("1207.75", "12o7.75"),
    r"line 3: 'inf' under cpi": TEXT.replace("1207.75", "inf"),
    r"line 3: '1.2K' under cpi is not in the unit": TEXT.replace("1207.75", "1.2K"),
    r"line 3: '1998-13-01' is no valid date": TEXT.replace("1998-12-01", "1998-13-01"),
    r"line 2: '1998-1x-01' is not a date": TEXT.replace("1998-11-01", "1998-1x-01"),
    r"line 31: '2201-04-01' is over ten years": TEXT.replace("2001-04-01", "2201-04-01"),
    r"'01/02/2024' may have the day or the month first": "date,x\n01/02/2024,1.5\n02/03/2024,2\n",
    r"'01/13/2024' is no valid date with the day": "date,x\n13/01/2024,1\n14/01/2024,2\n01/13/2024,3\n",
    r"may be a month or a quarter": lines(
        "t,x", *(f"{y}-{q},1" for y in range(2000, 2005) for q in range(1, 5))
    ),
    r"'208.000' under x may hold a decimal mark": "date;x\n2024-01-01;208.000\n2024-02-01;209.000\n",
    r"column without a header": TEXT.replace("1207.75", "1,207.75"),
    r"cpi appears twice in panel.csv": TEXT.replace("gap", "cpi"),
    r"starts a second table": lines(HEAD, *BODY[:20], "date,gap,cpi", *BODY[20:]),
    r"quotation mark is never closed": TEXT.replace("1207.75", '"1207.75'),
    r"line 2: '9' is no transform code": lines(HEAD, "Transform:,5,9", *BODY),
    r"other dates in column 3": CLEAN.assign(later=DATES.shift(2))[["cpi", "later", "gap"]].to_csv(),
    r"'-1,750' under gap seems to use another decimal": TEXT.replace(",", ";").replace("-1.75", "-1,750"),
    r"line 2: '' is not a date": TEXT.replace("1998-11-01", ""),
    r"line 3: '-999' under gap seems to stand for a missing": TEXT.replace("-1.75", "-999"),
    r"start of the next month": CLEAN.tz_localize("Asia/Tokyo").tz_convert("UTC").to_csv(),
    r"line 23 starts a second table": lines(HEAD, *BODY[:20], "", ",gap,cpi", *BODY[20:]),
    r"line 33: 'Mai 2001' is not a date": lines(HEAD, *BODY, "", "Mai 2001,5,3"),
    r"line 32: 'Latest' is not a date": lines(HEAD, *BODY, "Latest,5,3"),
    r"line 4: '-1.75' under no name": "Prices, monthly, adjusted, final\n"
    + TEXT.replace("1207.75", "1,207.75"),
    r"line 4: '-1.75' under no name stands": lines(HEAD, ",Index,Points", *BODY).replace(
        "1207.75", "1,207.75"
    ),
    r"'1.2 m' under cpi is not in the unit": TEXT.replace("1207.75", "1.2 m"),
    r"line 4: '12o7.75' under cpi": '"A title\non two lines"\n' + TEXT.replace("1200.25", "12o7.75"),
    r"other dates in line 5": CLEAN.T.to_csv() + "\n" + CLEAN.shift(3, "MS").T.to_csv(),
    r"is empty": "",
    r"no column of dates": HEAD,
    r"has no column of dates": CLEAN.to_csv(index=False),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_doubtful_file_is_refused_by_name(read_text, message):
    with pytest.raises(RegimecastError, match=message):
        read_text(REFUSED[message])


def test_settings_settle_what_a_file_leaves_open(read_text):
    text = "date;x\n01/02/2024;208.000\n02/03/2024;209.000\n"
    german = read_text(text, day_first=True, decimal="comma").to_frame()["x"]
    american = read_text(text, day_first=False, decimal="point").to_frame()["x"]
    assert german[pd.Timestamp("2024-02-01")] == 208_000
    assert american[pd.Timestamp("2024-01-02")] == 208


@pytest.mark.parametrize(
    ("limit", "unit"), [("MAX_BYTES", "bytes"), ("MAX_ROWS", "rows"), ("MAX_CELLS", "cells")]
)
def test_limits_on_size(read_text, monkeypatch, limit, unit):
    monkeypatch.setattr(formats, limit, 20)
    with pytest.raises(RegimecastError, match=f"more than 20 {unit}"):
        read_text(TEXT)


def test_limit_on_series(read_text):
    with pytest.raises(RegimecastError, match="more than 2,000 series"):
        read_text(pd.DataFrame(np.ones((3, 2001)), DATES[:3]).add_prefix("s").to_csv())


def test_a_missing_file_is_never_replaced_by_the_sample(tmp_path):
    with pytest.raises(RegimecastError, match="no file or folder"):
        read(tmp_path / "gone.csv")
