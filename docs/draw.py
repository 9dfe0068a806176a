"""Makes the pictures in docs/images with the product itself: `python docs/draw.py`. Needs chromium on PATH."""

import io
import shutil
import tempfile
from pathlib import Path

import pandas as pd
from PIL import Image
from playwright.sync_api import sync_playwright
from pmdarima.datasets import load_airpassengers

import arimaflow
from arimaflow.report import charts
from arimaflow.report.figures import draw_charts
from arimaflow.report.records import find_record
from arimaflow.samples.examples import demo

IMAGES = Path(__file__).with_name("images")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def draw_tutorial() -> None:
    """The airline series by the textbook, a row of diagnostics at a time, and then by default."""
    passengers = pd.Series(load_airpassengers(), pd.date_range("1949", periods=144, freq="MS"), name="passengers")
    textbook = arimaflow.forecast(passengers, horizon=24, model={"method": "textbook"})
    record = find_record(textbook.run, "passengers")
    figures = {
        "stationarity": draw_charts("", [charts.stationarity_charts(record)], 2.9),
        "correlations": draw_charts("", [charts.correlation_charts(record)], 2.9),
        "residuals": draw_charts("", [charts.residual_charts(record)], 2.9),
        "textbook": textbook.plot(),
        "average": arimaflow.forecast(passengers, horizon=24).plot(),
    }
    for name, figure in figures.items():
        figure.savefig(IMAGES / f"{name}.png")


def publish_months(output: Path) -> Path:
    """Replay a year of the sample's US indicators, up to a month with surprises. Returns the last report."""
    data, result = demo().query("series.str.startswith('us_')"), None
    for month in pd.date_range(end="2015-02", periods=13, freq="MS"):
        result = arimaflow.forecast(data[data["month"] <= month], horizon=12, previous=result).write(output)
    return output / "latest" / "report.html"


def draw_report(report: Path) -> None:
    """The top of the report, beside the view of the first series on its list."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1040, "height": 1130}, offline=True)
        page.goto(report.as_uri())
        front = Image.open(io.BytesIO(page.screenshot()))
        page.locator("#list a").first.click()
        page.wait_for_selector("#view .plot text")
        view = Image.open(io.BytesIO(page.screenshot()))
    both = Image.new("RGB", (front.width + view.width, front.height))
    both.paste(front)
    both.paste(view, (front.width, 0))
    both.save(IMAGES / "report.png", optimize=True)


if __name__ == "__main__":
    draw_tutorial()
    with tempfile.TemporaryDirectory() as folder:
        draw_report(publish_months(Path(folder)))
