import pytest
from data_helpers import read


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, encoding="utf-8", **options):
        (tmp_path / "panel.csv").write_bytes(text.encode(encoding))
        return read(tmp_path / "panel.csv", **options)

    return read_text
