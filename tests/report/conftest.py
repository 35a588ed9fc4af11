import pytest
from reporting import eventful_analysis

from regimecast import Analysis, load_settings
from regimecast.report.page import write_report, write_scenario_report
from regimecast.scenarios.scenario import run_scenario
from regimecast.settings.load import with_values


@pytest.fixture(scope="session")
def demo():
    return Analysis.run(load_settings("demo", ["n_paths=200", "backtest.step=18"]))


@pytest.fixture(scope="session")
def eventful(tmp_path_factory):
    return eventful_analysis(tmp_path_factory.mktemp("eventful"))


@pytest.fixture(scope="session")
def scenario(demo):
    assumed = {"scenario.assume": [{"series": "OIL", "change_pct": 400, "by": "2019-06"}]}
    return run_scenario(demo.state_map, with_values(demo.settings, assumed))


@pytest.fixture(scope="session")
def pages(demo, eventful, scenario, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    write_report(demo, folder / "demo.html")
    write_report(eventful, folder / "eventful.html")
    write_scenario_report(scenario, folder / "scenario.html")
    return {path.stem: path for path in folder.iterdir()}
