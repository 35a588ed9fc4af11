"""The manual's commands and examples run, and its links lead somewhere."""

import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml
from fred_server import FredServer
from operating import Desk
from synthetic import synthetic_levels

from regimecast.cli import app
from regimecast.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    words = [shlex.split(line.removeprefix("uv run "), comments=True) for line in lines]
    return [line[1:] for line in words if line[:1] == ["regimecast"]]


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def desk(shared_server, tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("manual"), shared_server)
    yield desk
    desk.clear()


@pytest.mark.pipeline
@pytest.mark.slow
@pages_with("python")
def test_python_examples_run(page, desk):
    desk.run("-c", "\n".join(blocks(page, "python")), program=[sys.executable])


@pytest.mark.pipeline
@pytest.mark.slow
def test_commands_run(desk):
    """They share a process and a server, which saves seconds. `serve` never ends, so it is only parsed."""
    every = [command for page in PAGES for command in commands(page)]
    for command in every:
        app.parse_args(command, exit_on_error=False)
    script = f"""
from pathlib import Path
from regimecast.cli import main
from regimecast.runtime.session import session

with session():
    for command in {[command for command in every if command[0] != "serve"]!r}:
        if command[0] == "init":
            Path("panel.yaml").unlink(missing_ok=True)
        main(command)
"""
    synthetic_levels(100, 3).to_csv(desk.folder / "panel.csv")
    with FredServer.us() as fred:
        output = desk.run("-c", script, program=[sys.executable], **fred.environment)
    assert "historical" in output
    assert (desk.folder / "outlook" / "report.html").exists()


@pages_with("yaml")
def test_config_examples_are_valid(page):
    for block in blocks(page, "yaml"):
        values = yaml.safe_load(block)
        assert Settings.model_validate(values).model_fields_set >= set(values)


def test_links_lead_to_files():
    pattern = re.compile(r"\]\((?!http|#)([^)#]+)")
    links = [(page, link) for page in PAGES for link in pattern.findall(page.read_text(encoding="utf-8"))]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
