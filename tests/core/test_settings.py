import subprocess
import sys
import typing

import pytest
from synthetic import history_of, synthetic_levels

from regimecast.errors import RegimecastError
from regimecast.models.registry import check_model_names
from regimecast.panel.transforms import TRANSFORMS
from regimecast.prepare.history import History
from regimecast.settings import Settings
from regimecast.settings.data import TransformName
from regimecast.settings.load import load_settings, preset_names
from regimecast.sources.fetch import fetch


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
        check_model_names(load_settings("demo", [override]))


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


def test_setting_one_series_of_a_file_keeps_the_others(tmp_path):
    path = tmp_path / "panel.csv"
    synthetic_levels(60, 3).rename(columns={"s2": "a.b"}).assign(flat=1).to_csv(path)

    def transforms(*overrides):
        settings = load_settings(path, overrides)
        return {
            name: kind.name for name, kind in History(fetch(settings), settings).latest.transforms.items()
        }

    assert transforms("series.s1.transform=diff") == {"s0": "yoy_log", "s1": "diff", "a.b": "yoy_log"}
    assert transforms("series.a.b.transform=log")["a.b"] == "log"
    assert list(transforms("series.gap.spread=[s0, s1]")) == ["s0", "s1", "a.b", "gap"]
    assert transforms("series.s0=level", "series=[s1]") == {"s1": "yoy_log"}
    with pytest.raises(RegimecastError, match="flat is constant"):
        transforms("series.flat.transform=diff")


@pytest.mark.parametrize("series", ["[A, 7]", "{A: auto, 7: diff}"])
def test_an_override_keeps_what_the_short_forms_said(tmp_path, series):
    (tmp_path / "mine.yaml").write_text(f"source: {{path: panel.csv}}\nseries: {series}")
    before = load_settings(tmp_path / "mine.yaml")
    after = load_settings(tmp_path / "mine.yaml", ["series.7.title=Seven"])
    assert after.series == {
        "A": before.series["A"],
        "7": before.series["7"].model_copy(update={"title": "Seven"}),
    }
    assert not after.keep_other_series


def test_names_that_yaml_would_take_for_other_things():
    settings = load_settings("demo", ["series=[NO, ON, 12]", "targets=12", "expost.in_sample=yes"])
    assert (list(settings.series), settings.targets) == (["NO", "ON", "12"], ("12",))
    assert settings.expost.in_sample is True


def test_a_key_written_twice_is_refused(tmp_path):
    (tmp_path / "mine.yaml").write_text("source: {kind: sample}\nhvt: {n_cells: 9}\nhvt: {depth: 2}")
    with pytest.raises(RegimecastError, match="line 3: hvt is set twice"):
        load_settings(tmp_path / "mine.yaml")


def test_a_grid_takes_dotted_keys():
    assert load_settings("demo", ["tune.grid.hvt.n_cells=[9, 12]"]).tune.grid == {"hvt.n_cells": (9, 12)}


def test_paths_that_would_exhaust_memory_are_refused_before_any_work():
    with pytest.raises(RegimecastError, match=r"100,000 paths .* Lower n_paths to 94,696"):
        history_of(synthetic_levels(), Settings(n_paths=100_000, horizon=120))
