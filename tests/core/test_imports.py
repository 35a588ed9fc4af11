import sys
from importlib import import_module

import pytest

from regimecast.support.imports import hidden


def test_a_hidden_package_can_be_imported_afterwards(monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    with hidden("colorsys"), pytest.raises(ImportError):
        import_module("colorsys")
    loaded = import_module("colorsys")
    with hidden("colorsys"):
        assert import_module("colorsys") is loaded
    assert sys.modules["colorsys"] is loaded
