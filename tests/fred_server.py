"""A loopback FRED that behaves as the real one is documented to, and fails on request.

with FredServer.us() as fred:
    fred.faults = ["429", "html"]          # the next two requests fail
    run(env=os.environ | fred.environment)  # FRED_API_URL and FRED_API_KEY
"""

import gzip
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import pandas as pd
from synthetic import synthetic_levels

KEY = "0123456789abcdef0123456789abcdef"
FAULTS = ("429", "500", "503", "html", "html-error", "empty", "cut", "cut-xml", "drop", "silent", "drip")
REFUSALS = ("key", "parameter", "407")
ODDITIES = ("gzip", "bad-header")
OPEN_END = "9999-12-31"
PAGE = b"<html><body><h1>Service unavailable</h1></body></html>"
_UNREGISTERED = "Bad Request.  The value for variable api_key is not registered."
_BY_THE_DAY = {
    "DFF": ("FEDFUNDS", "D", 0),
    "DTB3": ("TB3MS", "B", 0),
    "DGS10": ("GS10", "B", 0),
    "DBAA": ("BAA", "B", 24),
    "NASDAQCOM": ("NASDAQCOM", "B", 0),
    "DCOILWTICO": ("WTISPLC", "B", 24),
    "DEXSZUS": ("EXSZUS", "B", 0),
    "GASREGW": ("GASREGW", "W-MON", 36),
    "ICSA": ("ICSA", "W-SAT", 0),
}
"""For each id, the monthly series that it follows, its pace, and the months by which it starts late."""


@dataclass
class Served:
    """A series. `revisions` holds (date, value, realtime_start, realtime_end) if ALFRED archives it."""

    values: pd.Series
    title: str = "A series"
    units: str = "Index"
    revisions: list | None = None

    @classmethod
    def archived(cls, vintages, **about):
        """From a mapping of each release's day to the whole series as it stood then."""
        days = sorted(vintages)
        ends = [str(np.datetime64(day) - 1) for day in days[1:]] + [OPEN_END]
        rows, current = [], {}
        for day, end in zip(days, ends, strict=True):
            before, current = current, {}
            for date, value in vintages[day].items():
                if date not in before or before[date][1] != value:
                    rows.append(row := [f"{date:%Y-%m-%d}", value, day, end])
                else:
                    (row := before[date])[3] = end
                current[date] = row
        return cls(vintages[days[-1]], revisions=sorted(rows, key=lambda row: row[::2]), **about)


class FredServer(ThreadingHTTPServer):
    """Attributes that a test may set or read:

    faults      names from FAULTS, REFUSALS or ODDITIES, or None for a good reply, used up one a request
    always      a fault for every request
    page_size   rows in one reply
    strict      answer 429 to a third request within a second
    files       bytes by path, served without a key
    moved       the new address by path
    today       FRED's own date, after which it refuses a real-time date
    requests    (time, path, query) of everything received
    agents      the User-Agent headers received

    As a proxy it answers `tunnel_status` and opens no tunnel. Given an SSL context, it speaks HTTPS.
    """

    def __init__(self, series=None, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.series, self.files = series or {}, {}
        self.faults, self.always, self.page_size, self.strict = [], None, 100_000, False
        self.requests, self.closing = [], threading.Event()
        self.moved, self.agents, self.tunnel_status = {}, set(), 407
        self.today = f"{pd.Timestamp.now('America/Chicago'):%Y-%m-%d}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.environment = {"FRED_API_URL": f"{self.url}/fred", "FRED_API_KEY": KEY}

    @classmethod
    def us(cls, end="2026-11", n_months=300):
        """Made-up values under the ids of the us preset, and of the monthly means of its daily series.

        They have October 2025's gap, a ragged edge, late starters, and days up to the 19th of the next month.
        """
        indexes = ["CPILFESL", "INDPRO", "PAYEMS", "PPICMM", "WTISPLC", "EXSZUS", "NASDAQCOM"]
        indexes += ["CPIAUCSL", "GDPC1", "GASREGW", "ICSA"]
        rates = {"BAA": 7, "GS10": 4, "TB3MS": 3, "UNRATE": 5, "FEDFUNDS": 3}
        levels = synthetic_levels(n_months, len(indexes) + len(rates)).set_axis([*indexes, *rates], axis=1)
        levels.index = pd.date_range(end=end, periods=n_months, freq="MS")
        for name, mean in rates.items():
            logs = np.log(levels[name])
            levels[name] = mean + 8 * (logs - np.linspace(logs.iloc[0], logs.iloc[-1], n_months))
        levels.loc[levels.index == "2025-10-01", ["CPIAUCSL", "CPILFESL", "UNRATE"]] = np.nan

        values, rng = dict(levels.items()), np.random.default_rng(0)
        values["INDPRO"] = levels["INDPRO"][:-1]
        values["GDPC1"] = levels["GDPC1"].resample("QS").mean()[:-1]
        today = levels.index[-1] + pd.DateOffset(months=1, days=18)
        for name, (monthly, pace, months_late) in _BY_THE_DAY.items():
            days = pd.date_range(levels.index[months_late], today, freq=pace)
            middles = levels.index + pd.Timedelta(days=14)
            path = np.interp(days.to_julian_date(), middles.to_julian_date(), levels[monthly])
            values[name] = pd.Series(path * rng.normal(1, 0.002, len(days)), days)
        rates = {*rates, *(name for name, (monthly, *_) in _BY_THE_DAY.items() if monthly in rates)}
        served = {
            name: Served(one.round(3), f"Title of {name}", "Percent" if name in rates else "Index")
            for name, one in values.items()
        }
        return cls(served | {"USREC": Served(0 * levels["GS10"])})

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that gave up is no fault of the server's."""

    def answer(self, path, query):
        if path in self.moved:
            return 301, b""
        if not path.startswith("/fred/"):
            return (200, self.files[path]) if path in self.files else (404, PAGE)
        if query.get("api_key") != KEY:
            return _error(400, _UNREGISTERED)
        for name in ("realtime_start", "realtime_end"):
            if self.today < query.get(name, "") < OPEN_END:
                return _error(400, f"Bad Request.  Variable {name} can not be after today's date.")
        if path == "/fred/series/search":
            words = query["search_text"].lower().split()
            found = [n for n, one in self.series.items() if all(word in one.title.lower() for word in words)]
            return self._page("seriess", "series", [self._about(name) for name in found], query)
        if (served := self.series.get(query.get("series_id"))) is None:
            return _error(400, "Bad Request.  The series does not exist.")
        if path == "/fred/series":
            return self._page("seriess", "series", [self._about(query["series_id"])], query)
        return self._history(path, served, query)

    def _history(self, path, served, query):
        first, last = query.get("realtime_start"), query.get("realtime_end")
        if first is None:
            rows = [(f"{date:%Y-%m-%d}", value, OPEN_END, OPEN_END) for date, value in served.values.items()]
        elif served.revisions is None or last < min(row[2] for row in served.revisions):
            return _error(400, "Bad Request.  The series does not exist in ALFRED but may exist in FRED.")
        else:
            days = sorted({row[2] for row in served.revisions if first <= row[2] <= last})
            if path == "/fred/series/vintagedates":
                return self._page("vintage_dates", "vintage_date", days, query)
            if len(days) > 2000:
                return _error(400, f"Bad Request.  There are {len(days)} vintage dates. The maximum is 2000.")
            rows = [
                (date, value, max(start, first), min(end, last))
                for date, value, start, end in served.revisions
                if start <= last and end >= first
            ]
        rows = [
            {
                "realtime_start": start,
                "realtime_end": end,
                "date": date,
                "value": str(value).replace("nan", "."),
            }
            for date, value, start, end in rows
            if date >= query.get("observation_start", "")
        ]
        return self._page("observations", "observation", rows, query)

    def _about(self, name):
        served = self.series[name]
        first, last = (f"{date:%Y-%m-%d}" for date in served.values.index[[0, -1]])
        return {
            "id": name,
            "realtime_start": last,
            "realtime_end": last,
            "title": served.title,
            "units": served.units,
            "frequency": "Monthly" if served.values.index.is_month_start.all() else "Daily",
            "seasonal_adjustment_short": "SA",
            "observation_start": first,
            "observation_end": last,
            "last_updated": f"{last} 07:54:01-05",
        }

    def _page(self, tag, child, rows, query):
        offset = int(query.get("offset", 0))
        root = Element(tag, count=str(len(rows)), offset=str(offset), limit=str(self.page_size))
        for row in rows[offset : offset + self.page_size]:
            if isinstance(row, dict):
                SubElement(root, child, row)
            else:
                SubElement(root, child).text = row
        return 200, tostring(root)


def _error(status, message):
    return status, tostring(Element("error", code=str(status), message=message))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        server.requests.append((now := time.monotonic(), address.path, query))
        server.agents.add(self.headers["User-Agent"])
        fault = server.faults.pop(0) if server.faults else server.always
        if server.strict and len(server.requests) > 2 and now - server.requests[-3][0] < 1:
            fault = "429"
        if fault == "silent":
            server.closing.wait(120)
        if fault in ("silent", "drop"):
            return
        status, body = {
            "429": _error(429, "Too Many Requests.  Exceeded Rate Limit"),
            "500": _error(500, "Internal Server Error"),
            "503": (503, b"upstream <unavailable"),
            "html": (200, PAGE),
            "html-error": (403, PAGE),
            "empty": (200, b""),
            "key": _error(400, _UNREGISTERED),
            "parameter": _error(400, "Bad Request.  A variable is not valid."),
            "407": (407, PAGE),
        }.get(fault) or server.answer(address.path, query)
        self.send_response(status)
        if status == 301:
            self.send_header("Location", server.moved[address.path])
        if fault == "gzip":
            body = gzip.compress(body)
            self.send_header("Content-Encoding", "gzip")
        if fault == "503":
            self.send_header("Retry-After", "3")
        if fault != "cut-xml":
            self.send_header("Content-Length", str(len(body)))
        if fault == "bad-header":
            self.flush_headers()
            self.wfile.write(b"a line without a colon\r\n")
        self.end_headers()
        while fault == "drip" and body and not server.closing.wait(0.05):
            self.wfile.write(body[:1])
            body = body[1:]
        self.wfile.write(body[: len(body) // 2] if fault in ("cut", "cut-xml") else body)

    def do_CONNECT(self):
        self.server.requests.append((time.monotonic(), self.path, {}))
        self.send_error(self.server.tunnel_status)

    def log_message(self, *_):
        pass
