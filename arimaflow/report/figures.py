"""The report's charts as matplotlib figures."""

import io
import textwrap
from collections.abc import Sequence
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import dates, font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from arimaflow.data.errors import InputError
from arimaflow.report import charts
from arimaflow.report.blocks import Chart, Ink, Layer
from arimaflow.report.records import Record, find_record
from arimaflow.report.view import main_chart
from arimaflow.report.why import why_this_model
from arimaflow.store.reader import RunTables

_WIDTH = 10.0
_POINTS_PER_INCH = 72
_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "WenQuanYi Zen Hei")


class NotebookFigure(Figure):
    """A figure that a notebook shows, though pyplot does not hold it and so never has to close it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def forecast_figure(run: RunTables, unique_id: str) -> Figure:
    """History, the forecast with its intervals, and the last run's forecast."""
    record = find_record(run, unique_id)
    chart = main_chart(record)
    return _figure_of(record, [[chart] if chart else []], row_height=4.0)


def diagnostics_figure(run: RunTables, unique_id: str) -> Figure:
    """Each ADF step, the ACF and PACF, and the residual checks."""
    record = find_record(run, unique_id)
    rows = [charts.stationarity_charts(record), charts.correlation_charts(record), charts.residual_charts(record)]
    return _figure_of(record, rows, row_height=2.9)


def draw_charts(title: str, rows: Sequence[Sequence[Chart]], row_height: float) -> Figure:
    """A figure with the charts of each row side by side."""
    with mpl.rc_context(_style()):
        figure = NotebookFigure(figsize=(_WIDTH, row_height * len(rows)), layout="constrained")
        figure.suptitle(title, x=0.005, ha="left", fontsize=13)
        grid = figure.add_gridspec(len(rows), hspace=0.08)
        for place, row in enumerate(rows):
            for axes, chart in zip(grid[place].subgridspec(1, len(row)).subplots(squeeze=False)[0], row, strict=True):
                _draw_chart(axes, chart, _WIDTH / len(row))
    return figure


def _figure_of(record: Record, rows: Sequence[Sequence[Chart]], row_height: float) -> Figure:
    if not any(rows):
        raise InputError(f"There is nothing to plot for {record.unique_id!r}. {why_this_model(record)}")
    members = record.number("members")
    model = f"average of {members:.0f} models, led by {record.model}" if members > 1 else record.model
    title = f"{record.unique_id}: {model}" if model else record.unique_id
    return draw_charts(title, [row for row in rows if row], row_height)


@cache
def _style() -> dict[Any, Any]:
    installed = set(font_manager.get_font_names())
    return {
        "font.family": ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)],
        "font.size": 9,
        "text.parse_math": False,  # an id may hold dollar signs
        "text.usetex": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.spines.left": False,
        "axes.edgecolor": Ink.GUIDE.value,
        "axes.axisbelow": True,
        "ytick.left": False,
    }


def _draw_chart(axes: Axes, chart: Chart, inches: float) -> None:
    legend = {}
    for layer in chart.layers:
        x = layer.x if layer.x is None or chart.unit == "number" else layer.x.astype("datetime64[ms]")
        drawn = _draw_layer(axes, layer, x, inches)
        if layer.in_legend:
            legend[layer.label] = drawn
    axes.set_title(chart.title + ", chosen" * chart.chosen, loc="left", fontsize=10)
    axes.set_xlabel(textwrap.fill(chart.note, int(12 * inches)) or chart.x_name)
    if chart.from_zero:
        axes.set_ylim(bottom=0)
    axes.grid(axis="y", color="#e4e8ec")
    if chart.unit == "number":
        axes.xaxis.set_major_locator(ticker.MaxNLocator(round(1.5 * inches), steps=[1, 2, 5, 10], integer=True))
    else:
        locator = dates.AutoDateLocator(minticks=3, maxticks=max(7, round(inches)))
        axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator, show_offset=True))
    if legend:
        above: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        axes.legend(list(legend.values())[::-1], list(legend)[::-1], ncols=len(legend), frameon=False, **above)


def _draw_layer(axes: Axes, layer: Layer, x: Any, inches: float) -> Any:
    y: Any = layer.y
    paint: dict[str, Any] = {"color": layer.ink.value, "alpha": layer.opacity}
    stroke: dict[str, Any] = {"linestyle": "--" if layer.dashed else "-", "linewidth": 1.2, **paint}
    base = np.zeros(1) if layer.base is None else layer.base
    match layer.mark:
        case "line":
            return axes.plot(x, y, **stroke)[0]
        case "points":
            face, size = ("none", 8) if layer.hollow else (layer.ink.value, 3.5)
            return axes.plot(x, y, "o", markerfacecolor=face, markersize=size, **paint)[0]
        case "band":
            return axes.fill_between(x, base, y, linewidth=0, **paint)
        case "bars":
            return axes.vlines(x, base, y, linewidth=min(12, 0.5 * inches * _POINTS_PER_INCH / y.size), **paint)
        case "rule":
            return axes.axvline(x[0], **stroke)
        case "zone":
            return axes.axhspan(y[0], y[1], linewidth=0, **paint)
