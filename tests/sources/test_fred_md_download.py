from datetime import date
from types import SimpleNamespace

import pandas as pd
import pytest
from fred_server import PAGE

from regimecast.errors import RegimecastError
from regimecast.runtime.home import Home
from regimecast.runtime.state.target import Target
from regimecast.settings.load import load_settings
from regimecast.sources import fred_md_download
from regimecast.sources.fetch import fetch
from regimecast.tasks.data import fetch_data

VINTAGE = b"sasdate,A,B\nTransform:,5,2\n1/1/2020,1,2\n2/1/2020,3,4\n3/1/2020,5,6\n3/13/2020,,\n,,\n,,\n,,\n"
LINKS = b"""<html><p>The newest file is called current.csv.</p>
<a href="/fred-md/monthly/2026-07-md.csv">2026-07.csv</a> current.csv
<a href="/fred-md/quarterly/2026-07-qd.csv">current.csv</a>
<A class=file HREF='monthly/2026-rev-08-md.csv?lang=en&amp;hash=1'><b> Current.csv</b></A></html>"""
NEWEST = "/fred-md/monthly/2026-rev-08-md.csv"
MONTH = pd.Period(date.today(), "M")


@pytest.fixture
def site(fred, monkeypatch):
    monkeypatch.delenv("FRED_API_KEY")
    older = ("/fred-md/monthly/2026-07-md.csv", "/fred-md/quarterly/2026-07-qd.csv")
    fred.files = {"/fred-md/page": LINKS} | dict.fromkeys((NEWEST, *older), VINTAGE)
    return fred


def download(site, path):
    return fetch(load_settings("fred-md", [f"source.path={site.url}{path}"]))


def test_the_preset_names_the_page_that_errors_recommend():
    assert load_settings("fred-md").source.path == fred_md_download.PAGE


def test_the_pages_link_is_followed_through_faults_without_a_key(site):
    site.faults = ["html", "503", None, "cut", "cut-xml", "html"]
    observations = download(site, "/fred-md/page")
    assert observations.description == "Download of 2026-rev-08-md.csv, the vintage of 2026-08"
    assert (observations.vintage, observations.country) == ("2026-08", "US")
    assert (list(observations.series["B"].values), observations.series["B"].info.code) == ([2, 4, 6], 2)
    assert site.requests[-1][1:] == (NEWEST, {"lang": "en", "hash": "1"})


def test_the_quarterly_link(site):
    assert "2026-07-qd.csv" in download(site, "/fred-md/page#quarterly").description


def test_a_link_starts_where_the_page_has_moved_to(site):
    site.moved["/old"] = "/fred-md/page"
    assert download(site, "/old").vintage == "2026-08"


def test_a_file_without_a_month_in_its_name_is_dated_by_its_values(site):
    site.files["/current.csv"] = VINTAGE
    assert download(site, "/current.csv").vintage == "2020-04"


@pytest.mark.parametrize(
    ("faults", "words"),
    [
        (["html-error"], r"refused the request for 127\.0\.0\.1/fred-md/page \(status 403\)"),
        ([None, "html-error"], r"refused the request for .*2026-rev-08-md\.csv \(status 403\)"),
        (["html"] * 5, r"does not link the file as current\.csv"),
        ([None] + ["html"] * 5, "does not start with sasdate"),
    ],
)
def test_a_refusal_is_a_failure_though_older_vintages_are_there(site, faults, words):
    site.faults = list(faults)
    with pytest.raises(RegimecastError, match=rf"{words}.*source\.path"):
        download(site, "/fred-md/page")
    assert len(site.requests) == len(faults)


def test_a_dead_link_is_a_failure(site):
    del site.files[NEWEST]
    with pytest.raises(RegimecastError, match=r"no FRED-MD file at .*rev-08-md\.csv \(status 404\)"):
        download(site, "/fred-md/page")


def test_a_named_vintage_is_not_replaced_by_the_newest(site):
    site.moved["/2020-04-md.csv"] = "/fred-md/page"
    with pytest.raises(RegimecastError, match="does not start with sasdate"):
        download(site, "/2020-04-md.csv")


@pytest.mark.parametrize("spelling", ["%Y-%m", "%Y-rev-%m"])
def test_a_pattern_finds_the_newest_month_and_its_correction(site, spelling):
    newest = f"{(MONTH - 1).strftime(spelling)}-md.csv"
    site.files = dict.fromkeys([f"/{newest}", f"/{MONTH - 1}-md.csv", f"/{MONTH - 2}-md.csv"], VINTAGE)
    assert (
        download(site, "/{month}-md.csv").description == f"Download of {newest}, the vintage of {MONTH - 1}"
    )


def test_a_pattern_passes_over_no_refusal_or_web_page(site):
    site.files = {f"/{MONTH - 1}-md.csv": PAGE, f"/{MONTH - 2}-md.csv": VINTAGE}
    with pytest.raises(RegimecastError, match=rf"{MONTH - 1}-md\.csv failed 5 times, last with: a web page"):
        download(site, "/{month}-md.csv")
    site.faults = ["html-error"]
    with pytest.raises(RegimecastError, match=r"refused.*status 403"):
        download(site, "/{month}-md.csv")


@pytest.mark.parametrize("path", ["/gone.csv", "/gone-{month}.csv"])
def test_an_address_that_has_moved(site, path):
    with pytest.raises(RegimecastError, match=r"no FRED-MD file at 127\.0\.0\.1/gone.*source\.path"):
        download(site, path)


def test_a_malformed_address_or_link_gets_a_message(site):
    site.files["/page"] = b'<a href="http://[127.0.0.1/a.csv">current.csv</a>'
    for address in ("http://[127.0.0.1/a.csv", f"{site.url}/page"):
        with pytest.raises(RegimecastError, match="not a valid URL"):
            fetch(load_settings("fred-md", [f"source.path={address}"]))


def test_a_run_names_its_vintage_and_refuses_an_older_one_than_last_time(site, tmp_path):
    target = Target(Home(tmp_path), "fred-md")

    def notes_of_run(path):
        settings = load_settings("fred-md", [f"source.path={site.url}{path}"])
        fetch_data.__wrapped__(run := SimpleNamespace(settings=settings, target=target, notes=[]))
        return run.notes

    expected = ["Data: Download of 2026-rev-08-md.csv, the vintage of 2026-08."]
    assert notes_of_run("/fred-md/page") == notes_of_run("/fred-md/page") == expected
    site.files["/fred-md/page"] = LINKS.replace(b"rev-08", b"07")
    for _ in range(2):
        with pytest.raises(RegimecastError, match="vintage of 2026-07, older than last time's, 2026-08"):
            notes_of_run("/fred-md/page")
        assert "2026-07" in notes_of_run("/fred-md/monthly/2026-07-md.csv")[0]
