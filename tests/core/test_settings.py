import subprocess
import sys
import typing

import pytest

from regimecast.errors import RegimecastError
from regimecast.prepare.transforms import TRANSFORMS
from regimecast.settings import Settings
from regimecast.settings.data import TransformName
from regimecast.settings.load import load_settings, preset_names


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("hvt.n_cell=5", r"Setting hvt: there is no setting n_cell\. Did you mean n_cells\?"),
        ("horizn=5", r"Did you mean horizon\?"),
        ("horizon=0", r"Setting horizon: .* 1, not 0"),
        ("models=[regim]", r"Did you mean regime\?"),
        ("ensemble.members=[ensemble]", r"ensemble\.members cannot hold ensemble"),
        ("expost.origin=2022-13", r"expost\.origin: '2022-13' is not a month"),
        ("backtest={start: 2020-01, end: 2010-01}", "Swap them"),
        ("horizon", "KEY=VALUE"),
        ("targets=[a", "not valid YAML"),
    ],
)
def test_bad_settings_name_the_cause_and_remedy(override, message):
    with pytest.raises(RegimecastError, match=message):
        load_settings("demo", [override])


def test_a_misspelt_preset_is_suggested():
    with pytest.raises(RegimecastError, match=r"Did you mean demo\?"):
        load_settings("demmo")


@pytest.mark.parametrize("name", preset_names())
def test_presets_survive_json(name):
    settings = load_settings(name)
    assert settings.name == name
    assert Settings.model_validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_finds_its_data_from_any_folder(tmp_path, encoding):
    config = tmp_path / "prices.yaml"
    text = "source: {path: données.csv}\r\nexpost: {origin: 2022-12-01}\r\nhvt: {n_cells: 9}\r\n"
    config.write_bytes(text.encode(encoding))
    settings = load_settings(config, ["hvt.quant_error=0.5"])
    assert (settings.name, settings.source.kind, settings.source.path) == (
        "prices",
        "file",
        str(tmp_path / "données.csv"),
    )
    assert (settings.expost.origin, settings.hvt.n_cells, settings.hvt.quant_error) == ("2022-12", 9, 0.5)


def test_a_config_without_a_source_never_falls_back_on_the_sample(tmp_path):
    for text in ("horizon: 6", "source:", "source: {}"):
        (tmp_path / "mine.yaml").write_text(text)
        with pytest.raises(RegimecastError, match="names no source"):
            load_settings(tmp_path / "mine.yaml")


def test_pointing_the_demo_at_a_file_reads_the_file():
    assert load_settings("demo", ["source.path=mine.csv"]).source.kind == "file"


def test_one_name_needs_no_brackets():
    settings = load_settings("demo", ["targets=oil", "models=msm,hmix"])
    assert (settings.targets, settings.models) == (("oil",), ("msm", "hmix"))


def test_every_transform_can_be_chosen():
    assert set(TRANSFORMS) <= set(typing.get_args(TransformName))


def test_the_library_loads_neither_prefect_nor_mlflow():
    code = "import sys; from regimecast import *; print({'prefect', 'mlflow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
