"""Scoring published forecasts against the actuals that have since arrived.

Each run hands two tables to the next: the forecasts that are still open, and the sums of the errors of all that are
settled. A forecast stays open until its period leaves the revision window, and is scored afresh by every run until
then. So a rerun counts nothing twice, a restated actual corrects the record, and no run reads further back than one.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.analysis.baselines import baseline_season, is_inside, positions_ahead, seasonal_naive
from arimaflow.analysis.columns import Tabular, floats, nullable, ratio, rows_of, sum_by, with_columns
from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Floats, Ints
from arimaflow.data.settings import Settings
from arimaflow.data.tables import Tables, TableSpec, bound_names, value_names

TRACK_STATE = ("track_pending", "track_sums")
MOST_WAITING = 12  # forecasts of one series and step; without a cap the state grows as the horizon squared
MOST_ABSENCES = 7  # runs that a series may miss and keep its record
NEVER = np.iinfo(np.int64).min // 2

TRACK_TABLES = {
    "track_record": TableSpec(
        "series and step at which an earlier published forecast has met its actual",
        {
            "step": "Periods after the origin, from 1.",
            "n": "Forecasts scored.",
            "mae": "Their mean absolute error.",
            "seasonal_naive_mae": "The same for seasonal naive, from the same origins.",
            "bias": "Mean of forecast less actual.",
            "mean_actual": "Mean absolute actual.",
            "coverage_80": "Share of the actuals inside the interval, one for each of `levels`.",
            "ds": "The period of this step in the previous forecast, if its actual has arrived; else empty.",
            "actual": "That actual.",
            "forecast": "What was forecast for it.",
            "lo": "The lower bound of its widest interval.",
            "hi": "The upper bound of its widest interval.",
            "outside": "Whether that actual fell outside that interval.",
        },
    )
}


def update_track_record(panel: Panel, forecasts: pa.Table, settings: Settings, previous: Tables | None) -> Tables:
    """One batch's `track_record`, and the state for the next run, from its new forecasts and the last run's state."""
    fresh = _as_pending(panel, forecasts, settings)
    pending, sums = _carried(panel, fresh, previous) if previous else (fresh[:0], _no_sums(fresh))
    ids = pc.unique(pa.chunked_array([*_ids(panel).chunks, *pending["unique_id"].chunks], pa.string())).sort()
    grid = _Grid(pa.chunked_array([ids]), [fresh, pending, sums])

    rows, positions = rows_of(pending["unique_id"], _ids(panel)), pending["position"].to_numpy()
    actual = panel.values_at(rows, positions)
    terms = _error_terms(pending, actual, settings.levels)
    settles = (rows >= 0) & (positions <= panel.origins[rows] - settings.track_record.revision_window)
    cells, summed_cells = grid.cells(pending), grid.cells(sums)
    settled, total = {}, {}
    for name, term in terms.items():
        earlier = grid.sum(summed_cells, np.nan_to_num(floats(sums, name)))
        settled[name] = earlier + grid.sum(cells, term * settles)
        total[name] = settled[name] + grid.sum(cells, term * ~settles)

    waiting = pa.concat_tables([pending.filter(~settles), _thinned(fresh, pending, grid)])
    shown = np.flatnonzero((total["n"] > 0) & (rows_of(grid.ids, _ids(panel)) >= 0).repeat(grid.steps))
    kept = np.flatnonzero(settled["n"] > 0)
    record = _means({name: column[shown] for name, column in total.items()}, settings.levels)
    newest = _newest_actuals(panel, pending, actual, grid, shown, max(settings.levels, default=None))
    return {
        "track_record": pa.table(grid.keys(shown) | record | newest),
        "track_pending": waiting.take(np.argsort(grid.cells(waiting), kind="stable")),
        "track_sums": pa.table(grid.keys(kept) | {name: column[kept] for name, column in settled.items()}),
    }


def summarise_track_record(record: Tabular, by_step: bool = False) -> pa.Table:
    """The record of all series together: errors and bias as shares of the actuals, and coverage. Empty if none yet."""
    n = pc.field("n").cast(pa.float64())
    coverages = [name for name in record.schema.names if name.startswith("coverage_")]
    terms = {name: n * pc.field(name) for name in ("mae", "seasonal_naive_mae", "bias", "mean_actual", *coverages)}
    terms |= {f"n_{name}": pc.if_else(pc.field(name).is_valid(), n, 0.0) for name in coverages}
    terms |= {"n": n, "outside": pc.field("outside"), "series": pc.scalar(1.0)}
    steps = sum_by(record, ["step"], terms)
    sums = steps if by_step else sum_by(steps, [], {name: pc.field(name) for name in terms})
    actuals = floats(sums, "mean_actual")
    series = floats(steps, "series")
    return pa.table(
        ({"step": sums["step"]} if by_step else {})
        | {
            "series": (series if by_step else np.full(len(sums), series.max(initial=0))).astype(np.int64),
            "n": floats(sums, "n").astype(np.int64),
            "wape": nullable(ratio(floats(sums, "mae"), actuals)),
            "seasonal_naive_wape": nullable(ratio(floats(sums, "seasonal_naive_mae"), actuals)),
            "bias": nullable(ratio(floats(sums, "bias"), actuals)),
        }
        | {name: nullable(ratio(floats(sums, name), floats(sums, f"n_{name}"))) for name in coverages}
        | {"outside": floats(sums, "outside").astype(np.int64)}
    )


class _Grid:
    """One cell for each series and step."""

    def __init__(self, ids: pa.ChunkedArray, tables: list[pa.Table]) -> None:
        self.ids = ids
        self.steps = max(pc.max(table["step"]).as_py() or 1 for table in tables)
        self.size = len(ids) * self.steps

    def cells(self, table: pa.Table) -> Ints:
        return rows_of(table["unique_id"], self.ids) * self.steps + table["step"].to_numpy() - 1

    def keys(self, cells: Ints) -> dict[str, pa.Array]:
        return {"unique_id": self.ids.take(cells // self.steps), "step": pa.array(cells % self.steps + 1)}

    def sum(self, cells: Ints, values: Floats) -> Floats:
        return np.bincount(cells, values, self.size).astype(np.float64)


def _ids(panel: Panel) -> pa.ChunkedArray:
    return panel.keys["unique_id"].cast(pa.string())


def _as_pending(panel: Panel, forecasts: pa.Table, settings: Settings) -> pa.Table:
    """Tonight's forecasts, by calendar position, each beside what seasonal naive says now."""
    rows, steps = rows_of(forecasts["unique_id"], _ids(panel)), forecasts["step"].to_numpy().astype(np.int64)
    positions = positions_ahead(panel, rows, steps)
    naive, _ = seasonal_naive(panel, rows, positions, baseline_season(settings, panel.calendar))
    return pa.table(
        {
            "unique_id": forecasts["unique_id"].cast(pa.string()),
            "frequency": pa.repeat(panel.calendar.frequency or "", rows.size),
            "origin": panel.origins[rows],
            "step": steps,
            "position": positions,
            "absences": np.zeros(rows.size, np.int8),
            "seasonal_naive": naive,
        }
        | {name: floats(forecasts, name) for name in value_names(settings.levels)}
    )


def _no_sums(fresh: pa.Table) -> pa.Table:
    return fresh[:0].select(["unique_id", "step"])


def _carried(panel: Panel, fresh: pa.Table, previous: Tables) -> tuple[pa.Table, pa.Table]:
    """The last run's open forecasts and settled sums, less what no longer applies."""
    pending = previous.get("track_pending", fresh[:0])
    sums = previous.get("track_sums", _no_sums(fresh))
    same_calendar = pc.field("frequency") == (panel.calendar.frequency or "")
    sums = sums.filter(rows_of(sums["unique_id"], pending.filter(~same_calendar)["unique_id"]) < 0)
    pending = pending.filter(same_calendar)
    columns = {n: pending[n] if n in pending.column_names else floats(pending, n) for n in fresh.column_names}
    pending = pa.table(columns, schema=fresh.schema)

    rows = rows_of(pending["unique_id"], _ids(panel))
    absences = np.where(rows < 0, pending["absences"].to_numpy() + 1, 0)
    is_forecast = (rows_of(_ids(panel), fresh["unique_id"]) >= 0)[rows] & (rows >= 0)
    replaced = is_forecast & (pending["origin"].to_numpy() >= panel.origins[rows])
    pending = with_columns(pending, {"absences": absences}).filter(~replaced & (absences <= MOST_ABSENCES))
    remains = (rows_of(sums["unique_id"], _ids(panel)) >= 0) | (rows_of(sums["unique_id"], pending["unique_id"]) >= 0)
    return pending, sums.filter(remains)


def _thinned(fresh: pa.Table, pending: pa.Table, grid: _Grid) -> pa.Table:
    """The new forecasts to put on record: every near step, and a far one only once the origin has moved enough."""
    last_origins = np.full(grid.size, NEVER)
    np.maximum.at(last_origins, grid.cells(pending), pending["origin"].to_numpy())
    moved = fresh["origin"].to_numpy() - last_origins[grid.cells(fresh)]
    return fresh.filter(moved >= fresh["step"].to_numpy() / MOST_WAITING)


def _error_terms(pending: pa.Table, actual: Floats, levels: list[float]) -> dict[str, Floats]:
    """What each open forecast adds to each running sum: nothing where its actual is unknown."""
    error = floats(pending, "forecast") - actual
    terms = {
        "n": np.ones(error.size),
        "absolute_error": np.abs(error),
        "seasonal_naive_error": np.abs(floats(pending, "seasonal_naive") - actual),
        "error": error,
        "absolute_actual": np.abs(actual),
    }
    for level in levels:
        low, high = (floats(pending, name) for name in bound_names(level))
        terms |= {f"n_{level:g}": 1.0 - np.isnan(low), f"inside_{level:g}": 1.0 * is_inside(actual, low, high)}
    return {name: np.where(np.isnan(actual), 0.0, term) for name, term in terms.items()}


def _means(sums: dict[str, Floats], levels: list[float]) -> dict[str, pa.Array]:
    n = sums["n"]
    return {
        "n": pa.array(n.astype(np.int64)),
        "mae": nullable(sums["absolute_error"] / n),
        "seasonal_naive_mae": nullable(sums["seasonal_naive_error"] / n),
        "bias": nullable(sums["error"] / n),
        "mean_actual": nullable(sums["absolute_actual"] / n),
    } | {f"coverage_{level:g}": nullable(ratio(sums[f"inside_{level:g}"], sums[f"n_{level:g}"])) for level in levels}


def _newest_actuals(
    panel: Panel, pending: pa.Table, actual: Floats, grid: _Grid, shown: Ints, level: float | None
) -> dict[str, pa.Array]:
    """For each shown cell, how the series' previous forecast fared at that step."""
    cells, origins = grid.cells(pending), pending["origin"].to_numpy()
    last_origins = np.full(len(grid.ids), NEVER)
    np.maximum.at(last_origins, cells // grid.steps, origins)
    arrived = np.flatnonzero((origins == last_origins[cells // grid.steps]) & ~np.isnan(actual))
    scored, actual = pending.take(arrived), actual[arrived]
    low, high = (floats(scored, name) for name in bound_names(level or 0))
    columns = {
        "ds": panel.calendar.times(scored["position"].to_numpy()),
        "actual": pa.array(actual),
        "forecast": scored["forecast"],
        "lo": nullable(low),
        "hi": nullable(high),
        "outside": pa.array(~np.isnan(low) & ~is_inside(actual, low, high)),
    }
    picks = pc.index_in(shown, pa.array(cells[arrived]))
    columns = {name: column.take(picks) for name, column in columns.items()}
    return columns | {"outside": columns["outside"].fill_null(False)}
