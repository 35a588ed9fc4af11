"""The page in real Chromium."""

import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from reporting import NAME, TITLE

from regimecast.report.forecast_figures import fan_chart

TABS = ("Forecast", "Record", "Map", "Dynamics", "Data")
ALL_DRAWN = """() => [...document.querySelectorAll("[role=tabpanel]:not([hidden]) [data-plot]")]
    .every((figure) => figure.dataset.drawn)"""
MARKS = ".trace path, .hm image, canvas, .annotation"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        flags = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@contextmanager
def opened(browser, path, width=1366):
    """A page that must raise no error and ask for nothing but itself."""
    page = browser.new_page(viewport={"width": width, "height": 768}, timezone_id="America/Los_Angeles")
    page.set_default_timeout(120_000)
    faults, requests = [], []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert faults == []
    assert [url for url in requests if not url.startswith(("blob:", "data:"))] == [path.as_uri()]


def show(page, tab=None):
    """Open a tab, and check that each of its figures drew something."""
    if tab:
        page.get_by_role("tab", name=tab).click()
    page.wait_for_function(ALL_DRAWN)
    drawn = page.locator("[data-plot]:visible").evaluate_all(
        "(figures, marks) => figures.map((one) => [one.querySelector('h3').textContent, "
        "!!one.querySelector(marks)])",
        MARKS,
    )
    assert drawn
    assert [title for title, has_marks in drawn if not (title and has_marks)] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def plot(page, title):
    return page.locator("figure:visible", has=page.get_by_role("heading", name=title)).first.locator(".plot")


def hover_text(page, area, across=0.5):
    area.evaluate("(area) => area.scrollIntoView({block: 'center'})")
    box = area.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + across * box["width"], box["y"] + box["height"] / 2)
    area.locator(".hoverlayer text").first.wait_for()
    return area.locator(".hoverlayer").text_content()


def test_the_demo_draws_and_answers_on_a_laptop(browser, demo, pages):
    with opened(browser, pages["demo"]) as page:
        header = page.locator("header").bounding_box()
        assert header["y"] + header["height"] <= 768
        show(page)
        assert page.locator("#map .main-svg").count() == 0

        page.locator("select:visible").first.select_option(label="Crude oil, West Texas Intermediate (OIL)")
        page.get_by_role("heading", name="West Texas Intermediate, level").wait_for()
        fan = plot(page, "Crude oil")
        assert "80%:" in hover_text(page, fan, 0.95)
        drawn = fan.evaluate("(area) => area.data.find((trace) => trace.name == 'Median')")
        expected = next(one for one in fan_chart(demo.outlook.published, "OIL").data if one.name == "Median")
        assert drawn["x"] == expected.x.astype("datetime64[D]").astype(str).tolist()
        np.testing.assert_allclose(drawn["customdata"], expected.customdata, rtol=1e-6)

        for tab in ("Record", "Data", "Map"):
            show(page, tab)
            assert plot(page, "Crude oil").count() == 1
        text = hover_text(page, plot(page, "The map and its cells"))
        cell = int(text.removeprefix("Cell ").split(",")[0])
        assert demo.state_map.states.query(f"cell == {cell}").index[-1].strftime("%b %Y") in text

        show(page, "Dynamics")
        for title in ("The path, in time", "The moves, by cell"):
            area = plot(page, title)
            place = "(area) => String(area._fullData.at(-1).x)"
            before = area.evaluate(place)
            area.locator(".updatemenu-button", has_text="Play").click()
            page.wait_for_function(
                f"([area, before]) => ({place})(area) != before", arg=[area.element_handle(), before]
            )
            area.locator(".updatemenu-button", has_text="Pause").click()


def test_markup_in_a_name_stays_text_on_a_phone(browser, pages):
    with opened(browser, pages["eventful"], width=390) as page:
        for tab in TABS:
            show(page, tab)
        assert page.locator("img, a, .plot [style*='font-weight:bold']").count() == 0
        assert page.locator("#forecast h3").first.text_content() == TITLE
        assert page.locator("#forecast option").first.text_content() == f"{TITLE} ({NAME})"
        assert NAME in plot(page, "Correlations").locator(".ytick").all_text_contents()
        assert NAME in hover_text(page, plot(page, "Correlations"), 0.1)


def test_a_scenario_draws_in_a_sandboxed_frame_as_in_mlflow(browser, pages, tmp_path):
    (tmp_path / "viewer.html").write_text(
        '<iframe sandbox="allow-scripts" width="1000" height="700"></iframe>'
    )
    with opened(browser, tmp_path / "viewer.html") as page:
        load = """(frame, text) => {
            frame.src = URL.createObjectURL(new Blob([text], {type: "text/html"}));
        }"""
        page.locator("iframe").evaluate(load, pages["scenario"].read_text(encoding="utf-8"))
        frame = page.locator("iframe").element_handle().content_frame()
        frame.locator("[data-drawn]").first.wait_for()
        show(frame)
