import time
from types import SimpleNamespace

import pytest
from data_helpers import read
from fred_server import FredServer

from regimecast.sources import download, fred_client


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, encoding="utf-8", **options):
        (tmp_path / "panel.csv").write_bytes(text.encode(encoding))
        return read(tmp_path / "panel.csv", **options)

    return read_text


@pytest.fixture
def waits(monkeypatch):
    """The back-off's waits, recorded and not slept."""
    waits = []
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=waits.append, monotonic=time.monotonic))
    return waits


@pytest.fixture
def fred(monkeypatch, waits):
    with FredServer.us() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(fred_client, "PAUSE", 0)
        yield server
