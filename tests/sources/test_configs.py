import pytest

from regimecast.errors import RegimecastError
from regimecast.settings.load import load_settings

FRED = "source: {kind: fred}\n"
TYPOS = {
    r"line 4: .* Write it as NAME: VALUE": FRED + "series:\n  UNRATE: auto\n  GS10\n\nhorizon: 6\n",
    r"line 3: .* Indent with spaces": FRED + "series:\n\tUNRATE: auto\n",
    r"line 1: .* in single quotes": 'source: {path: "C:\\Users\\me\\panel.csv"}\n',
    r"line 4: .* Check the indent": FRED + "series:\n  UNRATE: auto\n    GS10: auto\n",
    r"source: it takes keys and values, as in \{path: panel.csv\}": "source: panel.csv\n",
    r"hvt: it takes keys and values": FRED + "hvt: 76\n",
}


@pytest.fixture
def load(tmp_path):
    def load(text, *overrides):
        (tmp_path / "mine.yaml").write_text(text)
        return load_settings(tmp_path / "mine.yaml", overrides)

    return load


@pytest.mark.parametrize("message", TYPOS)
def test_a_typo_gets_its_line_and_its_remedy(load, message):
    with pytest.raises(RegimecastError, match=message):
        load(TYPOS[message])


def test_a_leading_zero_is_not_octal(load):
    settings = load(FRED + "series: [0101]\nhorizon: 012\n")
    assert (list(settings.series), settings.horizon) == (["0101"], 12)


def test_series_can_be_typed_as_targets_can(load):
    assert list(load(FRED, "series=UNRATE,GS10").series) == ["UNRATE", "GS10"]


def test_a_config_that_cannot_be_opened(tmp_path):
    (tmp_path / "folder.yaml").mkdir()
    with pytest.raises(RegimecastError, match="cannot be opened"):
        load_settings(tmp_path / "folder.yaml")
