"""The page in headless Chromium, with the network off."""

import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

import arimaflow
from arimaflow.report.page import render_report, render_series

pytestmark = pytest.mark.service

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
OVERFLOW = "document.documentElement.scrollWidth - innerWidth"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens some HTML. Any console message, script error or request fails the test."""
    context = browser.new_context(offline=True)
    complaints = []

    def open_page(html, width=1280):
        file = tmp_path / "page.html"
        file.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or complaints.append(request.url))
        page.goto(file.as_uri())
        return page

    yield open_page
    context.close()
    assert complaints == []


@pytest.fixture(scope="module")
def report(morning):
    return render_report(morning.run)


def listed(page):
    return page.locator("#list tbody bdi").all_text_contents()


def open_series(page, unique_id):
    page.get_by_role("searchbox").fill(unique_id)
    page.get_by_role("link", name=unique_id, exact=True).click()
    expect(page.locator("#view h2")).to_have_text(unique_id)


def test_the_list_starts_with_twenty_by_impact_and_grows(visit, report, morning):
    page = visit(report)
    assert (listed(page)[0], len(listed(page))) == ("tripled", 20)
    page.get_by_role("button", name="Show more").click()
    assert sorted(listed(page)) == sorted(morning.series["unique_id"])


def test_search_and_filter(visit, report):
    page = visit(report)
    for words, found in {"ITEM 17": ["item 17"], "饺子": ["北京/饺子"], "stops well": ["ended"], "zzz": []}.items():
        page.get_by_role("searchbox").fill(words)
        assert listed(page) == found
    expect(page.locator("#shown")).to_have_text("No listed series matches.")
    page.get_by_role("searchbox").fill("")
    page.get_by_role("combobox").select_option("No forecast")
    assert listed(page) == ["blank"]


def test_sorting_both_ways(visit, report, morning):
    page = visit(report)
    page.get_by_role("button", name="Volume").click()
    assert listed(page)[:5] == morning.forecasts.groupby("unique_id")["forecast"].sum().nlargest(5).index.tolist()
    page.get_by_role("searchbox").fill("item")
    page.get_by_role("button", name="Series").click()
    assert listed(page)[:3] == ["item 1", "item 2", "item 3"]
    page.get_by_role("button", name="Series").click()
    assert listed(page)[:2] == ["item 25", "item 24"]


def test_hover_shows_the_published_values(visit, report, morning):
    page = visit(report)
    open_series(page, "item 3")
    plot = page.locator(".large .plot")
    plot.hover(position={"x": plot.bounding_box()["width"] - 2, "y": 100})
    last = morning.forecasts.query("unique_id == 'item 3'").iloc[-1]
    expect(plot.locator(".readout b")).to_have_text("Dec 2023")
    shown = dict(row.split("\n") for row in plot.locator(".readout div").all_inner_texts())
    assert float(shown["Forecast"]) == pytest.approx(last["forecast"], rel=1e-4)
    assert [*map(float, shown["95% interval"].split(" to "))] == pytest.approx([last["lo_95"], last["hi_95"]], rel=1e-4)


def test_the_keyboard_alone_opens_reads_and_leaves_a_series(visit, report):
    page = visit(report)
    press = page.keyboard.press
    press("Tab")
    page.keyboard.type("tripled")
    for _ in ("filter", "series", "why", "impact", "volume", "first row"):
        press("Tab")
    press("Enter")
    expect(page.locator("#view h2")).to_be_focused()
    for key in ("Tab", "Home", "ArrowRight"):
        press(key)
    expect(page.locator(".large .readout b")).to_have_text("Feb 2015")
    press("Escape")
    expect(page.get_by_role("link", name="tripled")).to_be_focused()


def test_every_view_draws_and_fits_a_phone(visit, report, morning):
    page = visit(report, width=360)
    page.get_by_role("button", name="Show more").click()
    ids = listed(page)
    assert page.evaluate(OVERFLOW) == 0
    page.get_by_role("link", name=ids[0], exact=True).click()
    for unique_id in ids:
        expect(page.locator("#view h2")).to_have_text(unique_id)
        assert page.evaluate(OVERFLOW) == 0
        if unique_id != "blank":
            expect(page.locator(".large .plot text").first).to_be_visible()
        page.locator("#later").dispatch_event("click")


def test_awkward_ids_stay_text_and_their_links_survive_a_reload(visit, report, awkward_ids):
    page = visit(report)
    for unique_id in awkward_ids:
        open_series(page, unique_id)
        page.reload()
        expect(page.locator("#view h2")).to_have_text(unique_id)
        assert page.locator("img").count() == 0
        page.get_by_role("link", name="Back to the list").click()


def test_a_held_run_says_why_and_how_to_publish_it(visit, morning):
    gate = {"passed": False, "breaches": [{"message": "Half of the <b>series</b> are gone."}]}
    page = visit(render_report(replace(morning.run, manifest=morning.manifest | {"gate": gate})))
    expect(page.locator(".verdict h2")).to_contain_text("Held")
    expect(page.locator(".verdict li")).to_have_text("Half of the <b>series</b> are gone.")
    expect(page.locator(".verdict code")).to_contain_text(morning.manifest["run"])


@pytest.mark.parametrize(
    ("frequency", "scale", "horizon", "first"),
    [(None, 1e-30, 1, "Time "), ("YS", 1e30, 3, "2000"), ("h", 1, 48, "1 Jan 2000, 00:00"), ("s", 0, 5, "00:00:00")],
)
def test_any_calendar_and_unit_is_drawn(visit, frequency, scale, horizon, first):
    data = arimaflow.simulate(length=100, ar=[0.5], frequency=frequency).eval("y = y * @scale")
    page = visit(render_series(arimaflow.forecast(data, horizon=horizon).run, data["unique_id"][0]))
    plot = page.locator(".large .plot")
    expect(plot.locator("text").nth(4)).to_be_visible()
    plot.press("Home")
    expect(plot.locator(".readout b")).to_contain_text(first)
