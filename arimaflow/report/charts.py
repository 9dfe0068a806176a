"""The charts of one series, each defined once for the page and for matplotlib."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from arimaflow.data.ragged import Floats
from arimaflow.data.tables import SIGNIFICANCE
from arimaflow.report import words
from arimaflow.report.blocks import Chart, Ink, Layer, Unit
from arimaflow.report.records import Record
from arimaflow.report.rows import Rows

_WIDE_POINTS = 600
_SMALL_POINTS = 240
_SPARK_POINTS = 60
_LEAST_HISTORY = 150
_HORIZONS_OF_HISTORY = 6
_MOST_COMPONENTS = 6
_RESIDUALS_CHECKED = 2000
_DAY = 86_400_000
_UNITS: tuple[tuple[float, Unit], ...] = ((360 * _DAY, "year"), (28 * _DAY, "month"), (_DAY, "day"), (60_000, "minute"))


def forecast_chart(record: Record) -> Chart | None:
    """Recent history, the forecast with its intervals, and what the last run expected."""
    fitted, forecasts, previous = record["fitted"], record["forecasts"], record["previous"]
    history = fitted.take(slice(-max(_LEAST_HISTORY, _HORIZONS_OF_HISTORY * len(forecasts)), None))
    spikes = history.take(history.where("anomaly"))
    layers = [
        *_fan(forecasts),
        *_trace("Last run", Ink.OTHER, previous["ds"], previous["forecast"], _WIDE_POINTS, dashed=True),
        *_trace("Forecast", Ink.MODEL, forecasts["ds"], forecasts["forecast"], _WIDE_POINTS),
        *_trace("History", Ink.DATA, history["ds"], history["y"], _WIDE_POINTS),
    ]
    if len(spikes):
        layers.append(Layer("points", "Spike", Ink.ALERT, *_thin(spikes["ds"], spikes["y"], 100), hollow=True))
    length = record.number("n_obs") + record.number("n_missing")
    note = f"The last {len(history):,} of {length:,.0f} periods." if 0 < len(history) < length else ""
    return Chart("History and forecast", layers, _unit(record), note=note) if layers else None


def backtest_chart(record: Record) -> Chart | None:
    """What happened, and the forecast from each origin up to the next one."""
    rows = record["backtest_forecasts"]
    if not len(rows):
        return None
    rows = rows.take(np.lexsort((rows["step"], rows["ds"])))
    rows = rows.take(np.unique(rows["ds"], return_index=True)[1])
    layers = [
        *_fan(rows),
        *_trace("Actual", Ink.DATA, rows["ds"], rows["y"], _WIDE_POINTS),
        *_trace("Forecast", Ink.MODEL, rows["ds"], rows["forecast"], _WIDE_POINTS, dashed=True),
    ]
    note = "Each period shows the forecast from the latest origin before it."
    return Chart("Backtest forecasts", layers, _unit(record), note=note)


def sparkline(record: Record) -> Chart:
    """Recent history and the forecast, to be drawn the size of a word."""
    forecasts = record["forecasts"]
    history = record["fitted"].take(slice(-max(24, 3 * len(forecasts)), None))
    layers = [
        *_trace("History", Ink.GUIDE, history["ds"], history["y"], _SPARK_POINTS),
        *_trace("Forecast", Ink.MODEL, forecasts["ds"], forecasts["forecast"], _SPARK_POINTS),
    ]
    return Chart("", layers)


def stationarity_charts(record: Record) -> list[Chart]:
    """The series after each difference that was tested, with the tests' verdict."""
    fitted, unit, charts = record["fitted"], _unit(record), []
    for test in record["stationarity"].dicts():
        values = fitted["y"]
        for lag in [int(test["season"])] * int(test["D"]) + [1] * int(test["d"]):
            values = values[lag:] - values[:-lag]
        times = fitted["ds"][len(fitted) - values.size :]
        layers = list(_trace("Value", Ink.DATA, times, values, _SMALL_POINTS, in_legend=False))
        charts.append(Chart(_step_title(test), layers, unit, note=_step_verdict(test), chosen=test["chosen"] == 1))
    return charts


def correlation_charts(record: Record) -> list[Chart]:
    """The ACF and the PACF, each with its band and the order that it suggests."""
    rows = record["correlations"]
    if not np.isfinite(rows["acf"]).any():
        return []
    return [
        _correlogram(name.upper(), rows["lag"], rows[name], rows["bound"][0], order, record.number(f"{name}_cutoff"))
        for name, order in (("acf", "q"), ("pacf", "p"))
    ]


def component_charts(record: Record) -> list[Chart]:
    """The baseline, then the parts that move the forecast most."""
    rows = record["components"]
    parts = {name: rows.take(rows["component"] == name) for name in dict.fromkeys(rows["component"])}
    active = (name for name, part in parts.items() if part["value"].any())
    largest = sorted(active, key=lambda name: (name != "baseline", -np.abs(parts[name]["value"]).sum()))
    return [_component(name, parts[name], _unit(record)) for name in largest[:_MOST_COMPONENTS]]


def residual_charts(record: Record) -> list[Chart]:
    """One-step errors over time, their autocorrelation and their distribution."""
    fitted = record["fitted"]
    recent = fitted["residual"][-_RESIDUALS_CHECKED:]
    known = recent[np.isfinite(recent)]
    if known.size < 8 or known.min() == known.max():
        return []
    over_time = _trace("Residual", Ink.DATA, fitted["ds"], fitted["residual"], _SMALL_POINTS, in_legend=False)
    lags = np.arange(1.0, min(len(record["correlations"]) or 24, known.size // 2) + 1)
    acf = _autocorrelation((recent - known.mean()) / np.ptp(known), lags.size)
    return [
        Chart("Residuals", list(over_time), _unit(record)),
        _correlogram("Residual ACF", lags, acf, 1.96 / known.size**0.5),
        _histogram(known),
    ]


def _fan(forecasts: Rows) -> Iterator[Layer]:
    levels = forecasts.levels()
    if len(levels) > 3:
        levels = [levels[0], levels[len(levels) // 2], levels[-1]]
    if len(forecasts) > _WIDE_POINTS:
        forecasts = forecasts.take(_extremes(forecasts["forecast"], _WIDE_POINTS))
    for rank, level in enumerate(reversed(levels)):
        low, high = forecasts[f"lo_{level}"], forecasts[f"hi_{level}"]
        mark: Any = "band" if len(forecasts) > 1 else "bars"
        yield Layer(mark, f"{level}% interval", Ink.MODEL, forecasts["ds"], high, low, opacity=0.13 + 0.09 * rank)


def _trace(label: str, ink: Ink, x: Floats, y: Floats, limit: int, **style: Any) -> Iterator[Layer]:
    """A line, and a dot for each value with no neighbour to draw a line to."""
    x, y = _thin(x, y, limit)
    known = np.concatenate(([False], np.isfinite(y), [False]))
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    if known.any():
        yield Layer("line", label, ink, x, y, **style)
    if alone.any():
        yield Layer("points", label, ink, x[alone], y[alone], in_legend=False)


def _thin(x: Floats, y: Floats, limit: int) -> tuple[Floats, Floats]:
    if y.size <= limit:
        return x, y
    kept = _extremes(y, limit)
    return x[kept], y[kept]


def _extremes(y: Floats, limit: int) -> np.ndarray:
    """About `limit` positions: the ends, and the lowest and highest of each stretch, so that no peak is lost."""
    width = -(-2 * y.size // limit)
    stretches = np.concatenate((y, np.full(-y.size % width, np.nan))).reshape(-1, width)
    firsts = np.arange(0, y.size, width)
    lowest, highest = np.fmin(stretches, np.inf).argmin(axis=1), np.fmax(stretches, -np.inf).argmax(axis=1)
    return np.unique(np.concatenate(([0, y.size - 1], firsts + lowest, firsts + highest)))


def _unit(record: Record) -> Unit:
    """The coarsest unit that tells the series' periods apart."""
    if not record.dated:
        return "number"
    times = np.concatenate([record[name]["ds"][:4] for name in ("fitted", "forecasts", "backtest_forecasts")])
    gaps = np.abs(times[1:] - times[:-1])
    spacing = gaps[gaps > 0].min() if gaps.any() else _DAY
    return next((unit for least, unit in _UNITS if spacing >= least), "second")


def _step_title(test: dict[str, Any]) -> str:
    steps = ["seasonally"] * bool(test["D"]) + [words.times(test["d"])] * bool(test["d"])
    return f"Differenced {', then '.join(steps)} (d = {test['d']:.0f})" if steps else "As it is (d = 0)"


def _step_verdict(test: dict[str, Any]) -> str:
    if not words.is_known(test["p_value"]):
        return "Too short or too regular for the ADF test."
    verdict = "stationary" if test["p_value"] < SIGNIFICANCE else "may have a unit root"
    adf = f"ADF {words.amount(test['statistic'])}, {words.p_value(test['p_value'])}: {verdict}."
    if not words.is_known(test["kpss_p_value"]):
        return adf
    level = "level moves" if test["kpss_p_value"] < SIGNIFICANCE else "level is steady"
    return f"{adf} KPSS {words.amount(test['kpss_statistic'])}: {level}."


def _correlogram(
    name: str, lags: Floats, values: Floats, bound: float, order: str = "", cutoff: float = np.nan
) -> Chart:
    layers = [
        Layer("zone", "±1.96/√n", Ink.GUIDE, y=np.array([-bound, bound]), opacity=0.18),
        Layer("bars", name, Ink.MODEL, lags, values, in_legend=False),
    ]
    if words.is_known(cutoff):
        layers.append(
            Layer("rule", f"Cut-off: {order} = {cutoff:.0f}", Ink.ALERT, np.array([cutoff + 0.5]), dashed=True)
        )
    return Chart(name, layers, x_name="Lag")


def _autocorrelation(centred: Floats, lags: int) -> Floats:
    filled = np.where(np.isnan(centred), 0.0, centred)
    sums = np.correlate(np.concatenate((filled, np.zeros(lags))), filled)
    return sums[1:] / sums[0]


def _histogram(residuals: Floats) -> Chart:
    bins = min(25, 2 + int(residuals.size**0.5))
    low, span = residuals.min(), np.ptp(residuals)
    counts = np.bincount(np.minimum(((residuals - low) / span * bins).astype(int), bins - 1))
    centres = low + (np.arange(bins) + 0.5) * span / bins
    bars = Layer("bars", "Periods", Ink.MODEL, centres, counts.astype(float), in_legend=False)
    return Chart("Residual distribution", [bars], x_name="Residual")


def _component(name: str, rows: Rows, unit: Unit) -> Chart:
    layers = _trace("Part", Ink.MODEL, rows["ds"], rows["value"], _SMALL_POINTS, in_legend=False)
    return Chart(name, list(layers), unit)
