"""The page of one series: its forecast, why it got its model, and the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arimaflow.data.tables import SIGNIFICANCE
from arimaflow.report import charts, words
from arimaflow.report.blocks import Chart, Section, Table
from arimaflow.report.records import Record
from arimaflow.report.rows import Rows
from arimaflow.report.scores import accuracy_table
from arimaflow.report.why import why_this_model

_MOST_MEMBERS = 8
_MOST_TERMS = 40
_TERMS_OF_A_MEMBER = 6


@dataclass(frozen=True)
class View:
    """What the page shows of one series."""

    facts: Sequence[tuple[str, str]]
    why: str
    chart: Chart | None
    sections: Sequence[Section]


def series_view(record: Record) -> View:
    """The view, without the sections that have nothing to show."""
    sections = [
        Section("Totals", "Each sum has an interval of its own.", tables=_totals(record["totals"])),
        Section("Components", "The parts add up to the forecast.", charts.component_charts(record)),
        Section("Backtest", tables=_accuracy(record["accuracy"])),
        Section("Stationarity", _about_tests(record), charts.stationarity_charts(record)),
        Section(
            "Autocorrelation",
            "After the chosen differences. Bars inside the band cannot be told from noise.",
            charts.correlation_charts(record),
        ),
        Section("Members and coefficients", tables=[*_members(record), *_coefficients(record["coefficients"])]),
        Section("Residual checks", _about_residuals(record), charts.residual_charts(record)),
    ]
    shown = [section for section in sections if section.charts or section.tables]
    return View(_facts(record), why_this_model(record), main_chart(record), shown)


def main_chart(record: Record) -> Chart | None:
    """The forecast, or in a backtest the forecasts that were scored."""
    return charts.forecast_chart(record) or charts.backtest_chart(record)


def _facts(record: Record) -> list[tuple[str, str]]:
    values, missing = record.number("n_obs"), record.number("n_missing")
    history = words.counted(values, "value") if values >= 0 else ""
    facts = {
        "Status": record.text("status"),
        "Leading model" if record.number("members") > 1 else "Model": record.model,
        "History": f"{history}, {missing:,.0f} missing" if missing > 0 else history,
        "Segment": record.text("segment"),
        "Flags": record.text("flags").replace("_", " ").replace(",", ", "),
        "Update": record.text("update") if record.text("update") != "fitted" else "",
    }
    return [(name, value) for name, value in (*record.keys.items(), *facts.items()) if value]


def _about_tests(record: Record) -> str:
    text = "ADF under p = 0.05 rules out a unit root. KPSS asks the reverse: whether the level is steady."
    kept = len(record["fitted"])
    if not kept:
        return f"{text} This run kept no history to draw."
    shown = f"your last {kept:,} values" if kept < record.number("n_obs") else "your values"
    return f"{text} The charts show {shown}, before any cleaning or regression."


def _about_residuals(record: Record) -> str:
    p = record.number("ljung_box_p")
    if not words.is_known(p):
        return ""
    if p < SIGNIFICANCE:
        return f"The one-step errors are still correlated (Ljung–Box {words.p_value(p)}), so some pattern is left."
    return f"The one-step errors look like noise (Ljung–Box {words.p_value(p)}), as they should."


def _totals(totals: Rows) -> list[Table]:
    levels = totals.levels()[-3:]
    rows = [
        [
            words.counted(row["steps"], "period"),
            words.amount(row["forecast"]),
            *(f"{words.amount(row[f'lo_{level}'])} to {words.amount(row[f'hi_{level}'])}" for level in levels),
        ]
        for row in totals.dicts()
    ]
    head = ["Next", "Forecast", *(f"{level}% interval" for level in levels)]
    return [Table(head, "l".ljust(len(head), "r"), rows)] if rows else []


def _accuracy(accuracy: Rows) -> list[Table]:
    return [accuracy_table(accuracy.take(np.isnan(accuracy["step"])))] if len(accuracy) else []


def _members(record: Record) -> list[Table]:
    models, coefficients = record["models"], record["coefficients"]
    if not len(models):
        return []
    shown, rest = models.take(slice(_MOST_MEMBERS)), models["weight"][_MOST_MEMBERS:]
    rows = [
        [
            words.model_name(member["model"], member["scale"]),
            _terms(coefficients, member["member"]),
            words.decimal(member["aicc"]),
            words.percent(member["weight"]),
        ]
        for member in shown.dicts()
    ]
    note = f"And {rest.size} more, with {words.percent(rest.sum())} of the weight." if rest.size else ""
    return [Table(["Member", "Terms", "AICc", "Weight"], "llrr", rows, shown["weight"].tolist(), note)]


def _terms(coefficients: Rows, member: float) -> str:
    own = coefficients["member"] == member
    pairs = zip(coefficients["term"][own], coefficients["estimate"][own][:_TERMS_OF_A_MEMBER].tolist(), strict=False)
    listed = ", ".join(f"{term}\N{NO-BREAK SPACE}{words.amount(estimate)}" for term, estimate in pairs)
    return listed + ", …" * bool(own.sum() > _TERMS_OF_A_MEMBER) or words.NOTHING


def _coefficients(coefficients: Rows) -> list[Table]:
    terms = coefficients.take(coefficients["member"] == 0).dicts()
    rows = [[term["term"], words.amount(term["estimate"]), words.amount(term["std_error"])] for term in terms]
    note = f"And {len(rows) - _MOST_TERMS} more, in the coefficients table." if len(rows) > _MOST_TERMS else ""
    head = ["Term of the leading member", "Estimate", "Standard error"]
    return [Table(head, "lrr", rows[:_MOST_TERMS], note=note)] if rows else []
