"""The errors of a backtest, by series and by step, beside naive and seasonal naive."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as pads

from arimaflow.analysis import baselines
from arimaflow.analysis.columns import Tabular, floats, nullable, ratio, rows_of, sum_by
from arimaflow.data.errors import InputError
from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Floats, Ints, reduce_rows
from arimaflow.data.settings import Settings
from arimaflow.data.tables import Tables, TableSpec, bound_names, value_names
from arimaflow.stages.bounds import value_limits
from arimaflow.stages.changes import typical_changes
from arimaflow.stages.projection import deviates

METHODS = ("arimaflow", "naive", "seasonal_naive")
MEANS_OVER_SERIES = ("mase", "rmsse", "smape", "pinball")

BACKTEST_TABLES = {
    "accuracy": TableSpec(
        "series, method and step of a backtest, and one with an empty `step` for all steps together",
        {
            "method": "`arimaflow`, `naive` or `seasonal_naive`, all scored on the same actuals.",
            "step": "Periods after the origin, from 1. Empty for all steps together.",
            "n": "Forecasts scored.",
            "last_origin": "The series' latest origin.",
            "mae": "Mean absolute error.",
            "mean_error": "Mean of forecast less actual.",
            "mean_actual": "Mean absolute actual.",
            "mase": "Mean absolute error, over the mean absolute change in a season before the origin.",
            "rmsse": "Root mean square error, over the root mean square change in a period before the origin.",
            "smape": "Symmetric mean absolute percentage error, from 0 to 200.",
            "wape": "`mae` over `mean_actual`.",
            "bias": "`mean_error` over `mean_actual`. Positive means too high.",
            "pinball": "Mean quantile loss of all the bounds, scaled like `mase`.",
            "coverage_80": "Share of the actuals inside the interval, one for each of `levels`.",
        },
    ),
    "backtest_forecasts": TableSpec(
        "series, origin and step of a backtest",
        {
            "origin": "The last period that the forecast could see.",
            "ds": "The period forecast.",
            "step": "Periods after the origin, from 1.",
            "y": "The actual. Empty where it is unknown or excluded.",
            "forecast": "The expected value.",
            "lo_80": "Lower bound, one for each of `levels`.",
            "hi_80": "Upper bound, one for each of `levels`.",
        },
    ),
}


class Scorecard:
    """Sums of errors for one batch of series, over the origins added so far."""

    def __init__(self, panel: Panel, settings: Settings) -> None:
        self.panel, self.settings = panel, settings
        self.season = baselines.baseline_season(settings, panel.calendar)
        self.shape = (len(panel), len(METHODS), settings.longest_horizon)
        self.sums: dict[str, Floats] = defaultdict(lambda: np.zeros(self.shape))
        self.last_origins = panel.starts.copy()
        self.forecasts: list[pa.Table] = []

    def add(self, history: Panel, forecasts: pa.Table) -> None:
        """Score forecasts made from `history`: the same series as the batch, cut at an origin. Oldest origin first."""
        rows = rows_of(forecasts["unique_id"], history.keys["unique_id"])
        known = reduce_rows(np.add, 1 - np.isnan(history.known_values), history.offsets)
        scored = (rows >= 0) & (known[rows] >= self.settings.backtest.min_history)
        forecasts, rows = forecasts.filter(scored), rows[scored]
        steps = forecasts["step"].to_numpy().astype(np.int64)
        positions = baselines.positions_ahead(history, rows, steps)
        actual = self.panel.values_at(rows, positions)

        seasonal_change, seasonal_root = typical_changes(history, self.season)
        _, root = typical_changes(history, 1)
        own = {name: floats(forecasts, name) for name in value_names(self.settings.levels)}
        naive = self._baseline(history, rows, positions, 1, root)
        seasonal = self._baseline(history, rows, positions, self.season, seasonal_root)
        for method, values in enumerate((own, naive, seasonal)):
            for name, term in self._terms(values, actual, seasonal_change[rows], root[rows]).items():
                self.sums[name][rows, method, steps - 1] += np.where(np.isnan(actual + term), 0, term)

        self.last_origins[rows] = history.origins[rows]
        keys = {"unique_id": forecasts["unique_id"], "origin": history.calendar.times(history.origins[rows])}
        self.forecasts.append(pa.table(keys | {"ds": forecasts["ds"], "step": steps, "y": nullable(actual)} | own))

    def tables(self) -> Tables:
        """`accuracy` and `backtest_forecasts`."""
        forecasts = pa.concat_tables(self.forecasts)
        order = np.argsort(rows_of(forecasts["unique_id"], self.panel.keys["unique_id"]), kind="stable")
        return {"accuracy": self._accuracy(), "backtest_forecasts": forecasts.take(order)}

    def _baseline(self, history: Panel, rows: Ints, positions: Ints, season: int, root: Floats) -> dict[str, Floats]:
        """A seasonal random walk's forecast and normal intervals, within the same bounds as ours."""
        forecast, seasons = baselines.seasonal_naive(history, rows, positions, season)
        low, high = (limits[rows] for limits in value_limits(history, self.settings))
        values = {"forecast": forecast}
        for level, z in zip(self.settings.levels, deviates(self.settings.levels), strict=True):
            width = z * root[rows] * np.sqrt(seasons)
            values |= dict(
                zip(bound_names(level), np.clip([forecast - width, forecast + width], low, high), strict=True)
            )
        return values

    def _terms(self, values: dict[str, Floats], actual: Floats, scale: Floats, root: Floats) -> dict[str, Floats]:
        """What each forecast adds to each sum; NaN where it adds nothing."""
        error = values["forecast"] - actual
        terms = {
            "n": np.ones(error.size),
            "absolute": np.abs(error),
            "error": error,
            "actual": np.abs(actual),
            "smape": np.nan_to_num(200 * ratio(np.abs(error), np.abs(actual) + np.abs(values["forecast"]))),
            "n_scaled": 1.0 * (scale > 0),
            "scaled": ratio(np.abs(error), scale),
            "n_squared": 1.0 * (root > 0),
            "squared": ratio(error, root) ** 2,
        }
        loss = np.zeros(error.size)
        for level in self.settings.levels:
            low, high = (values[name] for name in bound_names(level))
            terms[f"coverage_{level:g}"] = 1.0 * baselines.is_inside(actual, low, high)
            loss += (0.5 - level / 200) * (high - low) + (low - actual).clip(0) + (actual - high).clip(0)
        return terms | {"pinball": ratio(loss, scale * 2 * len(self.settings.levels))}

    def _accuracy(self) -> pa.Table:
        with_totals = {name: np.dstack([sums.sum(axis=2), sums]) for name, sums in self.sums.items()}
        rows, methods, steps = cells = np.nonzero(with_totals["n"])
        sums = {name: array[cells] for name, array in with_totals.items()}
        n = sums["n"]
        metrics = {
            "mae": sums["absolute"] / n,
            "mean_error": sums["error"] / n,
            "mean_actual": sums["actual"] / n,
            "mase": ratio(sums["scaled"], sums["n_scaled"]),
            "rmsse": np.sqrt(ratio(sums["squared"], sums["n_squared"])),
            "smape": sums["smape"] / n,
            "wape": ratio(sums["absolute"], sums["actual"]),
            "bias": ratio(sums["error"], sums["actual"]),
            "pinball": ratio(sums["pinball"], sums["n_scaled"] * bool(self.settings.levels)),
        } | {name: sums[name] / n for name in sums if name.startswith("coverage_")}
        keys = {
            "unique_id": self.panel.keys["unique_id"].take(rows),
            "method": pa.array(METHODS).take(methods),
            "step": pa.array(steps, mask=steps == 0),
            "n": n.astype(np.int64),
            "last_origin": self.panel.calendar.times(self.last_origins).take(rows),
        }
        return pa.table(keys | {name: nullable(values) for name, values in metrics.items()})


def summarise_accuracy(accuracy: Tabular, by_step: bool = False) -> pa.Table:
    """A row per method, or method and step. WAPE, bias and coverage pool all forecasts; the rest average the series."""
    n = pc.field("n").cast(pa.float64())
    coverages = [name for name in accuracy.schema.names if name.startswith("coverage_")]
    terms = {"series": pc.scalar(1.0), "n": n} | {name: pc.field(name) for name in MEANS_OVER_SERIES}
    terms |= {f"has_{name}": pc.field(name).is_valid() for name in MEANS_OVER_SERIES}
    terms |= {name: n * pc.field(name) for name in ("mae", "mean_error", "mean_actual", *coverages)}
    keys = ["method", "step"] if by_step else ["method"]
    sums = sum_by(accuracy, keys, terms, pc.field("step").is_valid() if by_step else pc.field("step").is_null())
    if not len(sums):
        raise InputError(
            "no series is long enough for a backtest: each needs `backtest.min_history` values before an origin that "
            "lies a horizon before its end, and a forecast there; shorten `horizon`, or give more history"
        )
    metrics = {name: ratio(floats(sums, name), floats(sums, f"has_{name}")) for name in MEANS_OVER_SERIES}
    metrics["wape"] = ratio(floats(sums, "mae"), floats(sums, "mean_actual"))
    metrics["bias"] = ratio(floats(sums, "mean_error"), floats(sums, "mean_actual"))
    metrics |= {name: floats(sums, name) / floats(sums, "n") for name in coverages}
    counts = {name: floats(sums, name).astype(np.int64) for name in ("series", "n")}
    return pa.table({key: sums[key] for key in keys} | counts | {k: nullable(v) for k, v in metrics.items()})


def compare_accuracy(first: Tabular, second: Tabular) -> pa.Table:
    """Two backtests side by side, a row per metric, over the series that both scored on the same origins."""
    wanted = pc.field("step").is_null() & (pc.field("method") == METHODS[0])
    ours, theirs = (
        (pads.dataset(rows) if isinstance(rows, pa.Table) else rows).to_table(filter=wanted) for rows in (first, second)
    )
    rows = rows_of(ours["unique_id"], theirs["unique_id"])
    ours, theirs = ours.filter(rows >= 0), theirs.take(rows[rows >= 0])
    alike = pc.and_(*(pc.equal(ours[n].cast(pa.string()), theirs[n].cast(pa.string())) for n in ("n", "last_origin")))
    ours, theirs = ours.filter(alike), theirs.filter(alike)
    if not len(ours):
        raise InputError("the two backtests share no series and origins; give both configs the same data")
    left, right = (summarise_accuracy(table).drop_columns("method").to_pylist()[0] for table in (ours, theirs))
    left["share_better"] = float(np.mean(floats(ours, "mae") < floats(theirs, "mae")))
    right["share_better"] = float(np.mean(floats(theirs, "mae") < floats(ours, "mae")))
    schema = pa.schema({"metric": pa.string(), "first": pa.float64(), "second": pa.float64()})
    return pa.Table.from_pylist([{"metric": m, "first": left[m], "second": right.get(m)} for m in left], schema)
