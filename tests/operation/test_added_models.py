"""Models that another package adds, made from the manual's own example."""

import re
import shutil
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from operating import run_id_in, write_panel

pytestmark = pytest.mark.pipeline

MANUAL = (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")
CODE, PROJECT = re.findall(r"```\w+\n(.*?)```", MANUAL.partition("## Adding a model")[2], re.DOTALL)[:2]
((GROUP, ENTRIES),) = tomllib.loads(PROJECT)["project"]["entry-points"].items()


@pytest.fixture
def desk(shared_desk):
    return shared_desk


def install(desk, entries=ENTRIES, module="recent_drift.py"):
    """Leave what an installer would, and return the model's file."""
    site = desk.folder / "site"
    info, source = site / "my_models-1.dist-info", site / module
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: my-models\nVersion: 1\n")
    lines = [f"[{GROUP}]", *(f"{name} = {place}" for name, place in entries.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))
    source.parent.mkdir(exist_ok=True)
    source.write_text(CODE)
    desk.extra = {"PYTHONPATH": str(site)}
    return source


@pytest.mark.slow
def test_an_added_model_is_run_anew_when_edited_and_can_be_removed(desk):
    def run(*more):
        output = desk.run("refresh", "panel.yaml", "--out=out", *more)
        forecast = pd.read_parquet(desk.folder / "out/forecast.parquet")
        return output, forecast.query("model == 'recent_drift'")["q90"].tolist()

    source = install(desk)
    first, bands = run("--set=models=recent_drift")
    source.write_text(CODE.replace("-5 *", "-10 *"))
    second, other_bands = run("--set=models=recent_drift")
    assert run_id_in(second) != run_id_in(first)
    assert len(bands) == len(other_bands) > 0
    assert bands != other_bands

    shutil.rmtree(source.parent)
    write_panel(desk.folder, 141)
    third, _ = run()
    assert "Since the last refresh" in third
    assert "damaged" not in third


@pytest.mark.slow
def test_a_stored_model_carries_the_package_of_an_added_member(desk):
    install(desk)
    output = desk.run("refresh", "panel.yaml", "--set=ensemble.members=drift,recent_drift")
    model = desk.home / "targets/panel/runs" / run_id_in(output) / "model"
    (wheel,) = (line for line in (model / "requirements.txt").read_text().split() if "my_models" in line)
    with ZipFile(model / wheel) as files:
        assert files.read("recent_drift.py").decode() == CODE
        assert GROUP in files.read("my_models-1.dist-info/entry_points.txt").decode()


def test_the_code_version_covers_the_whole_of_an_added_package(desk):
    script = "from regimecast.runtime.tracking.version import code_version; print(code_version())"
    source = install(desk, {"a": "mine.drift:RecentDrift", "b": "not_there:Model"}, "mine/drift.py")
    before = desk.run("-c", script, program=[sys.executable])
    source.with_name("helper.py").write_text("WINDOW = 5")
    assert desk.run("-c", script, program=[sys.executable]) != before


def test_an_added_model_cannot_take_a_built_in_name(desk):
    install(desk, {"drift": "recent_drift:RecentDrift"})
    assert "that name is taken" in desk.fail("refresh", "panel.yaml")
