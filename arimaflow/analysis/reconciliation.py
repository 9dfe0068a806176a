"""Making the forecasts of a hierarchy add up, and carrying the change into each table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.analysis.columns import floats, has_flag, with_columns
from arimaflow.analysis.hierarchy import Hierarchy
from arimaflow.data.ragged import Flags, Floats, Ints, Texts
from arimaflow.data.settings import Settings
from arimaflow.data.tables import Tables, bound_names

_BY_NODE = ("forecasts", "shifts", "lows", "highs", "is_sparse", "remarks")


class Nodes:
    """Series, numbered. The index is built once, however many parts are looked up."""

    def __init__(self, ids: list[str]) -> None:
        self.ids = ids
        self.numbers = {name: number for number, name in enumerate(ids)}

    def __len__(self) -> int:
        return len(self.numbers)

    def of(self, table: pa.Table) -> Ints:
        """The node of each row."""
        ids = table["unique_id"].combine_chunks().dictionary_encode()
        return np.array([self.numbers[name] for name in ids.dictionary.to_pylist()], np.int64)[ids.indices.to_numpy()]


@dataclass(frozen=True, eq=False)
class Reconciliation:
    """What reconciling makes of each node's forecast."""

    nodes: Nodes
    forecasts: Floats  # (nodes, steps); NaN where a node is to have no forecast
    shifts: Floats  # (nodes, steps): reconciled less base
    lows: Floats
    highs: Floats
    is_sparse: Flags
    remarks: Texts  # for `series.reason`
    levels: list[float]

    def __getitem__(self, nodes: slice) -> "Reconciliation":
        """What concerns some of the nodes, which are the leaves and then the aggregates."""
        arrays = {name: getattr(self, name)[nodes] for name in _BY_NODE}
        return replace(self, nodes=Nodes(self.nodes.ids[nodes]), **arrays)

    def apply(self, tables: Tables) -> Tables:
        """One part's base tables, reconciled."""
        rewrites = {
            "forecasts": self._forecasts,
            "totals": self._totals,
            "components": self._components,
            "series": self._series,
        }
        return {name: rewrites[name](table) if name in rewrites else table for name, table in tables.items()}

    @cached_property
    def _summed_shifts(self) -> Floats:
        return self.shifts.cumsum(axis=1)

    def _kept(self, table: pa.Table, step_column: str) -> tuple[pa.Table, Ints, Ints]:
        """The rows that still have a forecast, with the node and the step, from 0, of each."""
        nodes, steps = self.nodes.of(table), table[step_column].to_numpy().astype(np.int64) - 1
        kept = ~np.isnan(self.forecasts[nodes, steps])
        return table.filter(kept), nodes[kept], steps[kept]

    def _forecasts(self, table: pa.Table) -> pa.Table:
        table, nodes, steps = self._kept(table, "step")
        return self._moved(table, nodes, self.forecasts[nodes, steps], 1)

    def _totals(self, table: pa.Table) -> pa.Table:
        table, nodes, steps = self._kept(table, "steps")
        return self._moved(table, nodes, floats(table, "forecast") + self._summed_shifts[nodes, steps], steps + 1)

    def _moved(self, table: pa.Table, nodes: Ints, forecast: Floats, periods: Ints | int) -> pa.Table:
        """The table with new forecasts, and the intervals moved along with them.

        A bound that rests on a limit stays there, and so do a sparse series': they are counts that really occur.
        """
        low, high = self.lows[nodes] * periods, self.highs[nodes] * periods
        forecast = np.clip(forecast, low, high)
        shift = np.where(self.is_sparse[nodes], 0, forecast - floats(table, "forecast"))
        columns = {"forecast": forecast}
        for lower, upper in map(bound_names, self.levels):
            below, above = floats(table, lower), floats(table, upper)
            columns[lower] = np.clip(np.where(below <= low, low, below + shift), low, forecast)
            columns[upper] = np.clip(np.where(above >= high, high, above + shift), forecast, high)
        return with_columns(table, columns)

    def _components(self, table: pa.Table) -> pa.Table:
        table, nodes, steps = self._kept(table, "step")
        cells = nodes * self.shifts.shape[1] + steps
        distinct, firsts = np.unique(cells, return_index=True)
        parts = {"component": np.full(distinct.size, "reconciliation"), "value": self.shifts.ravel()[distinct]}
        joined = pa.concat_tables([table, with_columns(table.take(firsts), parts)])
        return joined.take(np.argsort(np.concatenate([cells, distinct]), kind="stable"))

    def _series(self, table: pa.Table) -> pa.Table:
        nodes = self.nodes.of(table)
        status, reason = (table[name].to_numpy() for name in ("status", "reason"))
        was_forecast = np.isin(status, ("ok", "fallback"))
        remarked = was_forecast & (self.remarks[nodes] != "")
        reason = reason.copy()
        reason[remarked] = [
            "; ".join(filter(None, pair)) for pair in zip(reason[remarked], self.remarks[nodes][remarked], strict=True)
        ]
        status = np.where(was_forecast & np.isnan(self.forecasts[nodes, 0]), "skipped", status)
        return with_columns(table, {"status": status, "reason": reason})


def reconcile(hierarchy: Hierarchy, parts: Iterable[Tables], settings: Settings) -> Reconciliation:
    """Reconcile the base `forecasts` of all parts, weighting each node by the errors in its row of `series`."""
    nodes = Nodes([*hierarchy.leaf_ids.to_pylist(), *hierarchy.aggregates.keys["unique_id"].to_pylist()])
    summing = hierarchy.summing_matrix()
    base, errors, is_sparse = _gather(nodes, parts, settings.longest_horizon)
    count = len(hierarchy.leaf_ids)
    has_forecast = ~np.isnan(base[:count])
    is_forecast = has_forecast[:, 0]
    children = summing @ is_forecast.astype(np.float64)
    # An aggregate reaches only as far as all of its leaves do, which `segments` can cut short.
    is_whole = (summing @ has_forecast.astype(np.float64) == children[:, None]) & (children[:, None] > 0)
    is_whole &= ~np.isnan(base[count:])
    failed = summing @ (hierarchy.is_live & ~is_forecast).astype(np.float64)

    leaves = np.nan_to_num(base[:count])
    if settings.reconcile == "mint":
        # An aggregate whose history holds a leaf that then failed says nothing sound about the others.
        leaves = _mint(hierarchy, base, errors, is_whole & (failed == 0)[:, None])
    forecasts = np.vstack([np.where(has_forecast, leaves, np.nan), np.where(is_whole, summing @ leaves, np.nan)])
    lows, highs = (
        np.concatenate([limits, summing @ np.where(is_forecast, limits, 0)])
        for limits in (hierarchy.lows, hierarchy.highs)
    )
    lacking = failed + summing @ hierarchy.is_left_out.astype(np.float64)
    cut_short = (children > 0) & (is_whole.sum(axis=1) < (~np.isnan(base[count:])).sum(axis=1))
    remarks = np.concatenate([np.full(count, "", object), _remarks(lacking, cut_short)])
    return Reconciliation(nodes, forecasts, forecasts - base, lows, highs, is_sparse, remarks, settings.levels)


def _gather(nodes: Nodes, parts: Iterable[Tables], horizon: int) -> tuple[Floats, Floats, Flags]:
    """Each node's base forecasts, the size of its one-step errors, and whether it is sparse."""
    base, errors, is_sparse = np.full((len(nodes), horizon), np.nan), np.zeros(len(nodes)), np.zeros(len(nodes), bool)
    for part in parts:
        forecasts, series = part["forecasts"], part["series"]
        base[nodes.of(forecasts), forecasts["step"].to_numpy() - 1] = floats(forecasts, "forecast")
        rows = nodes.of(series)
        # A series too short to have made errors is as uncertain as it is large.
        error = floats(series, "residual_rmse")
        errors[rows] = np.where(np.isfinite(error), error, np.nan_to_num(floats(series, "size")))
        is_sparse[rows] = has_flag(pc.fill_null(series["flags"], "").to_numpy(), "sparse")
    return base, errors, is_sparse


def _mint(hierarchy: Hierarchy, base: Floats, errors: Floats, is_trusted: Flags) -> Floats:
    """The reconciled leaves, 0 where one has no forecast. Only trusted aggregates pull on them."""
    from arimaflow.analysis.mint import Forecasts, reconcile_step

    summing, count = hierarchy.summing_matrix(), len(hierarchy.leaf_ids)
    unit = errors.max() or 1.0  # squares of very large or very small errors would leave the range of a float
    variances = (errors / unit) ** 2
    result = np.zeros((count, base.shape[1]))
    for step, means in enumerate(base.T):
        present, trusted = ~np.isnan(means[:count]), np.flatnonzero(is_trusted[:, step])
        leaves = Forecasts(np.nan_to_num(means[:count]) / unit, variances[:count] * present)
        aggregates = Forecasts(means[count + trusted] / unit, variances[count + trusted])
        moved = reconcile_step(summing[trusted], leaves, aggregates, hierarchy.lows / unit, hierarchy.highs / unit)
        exact = means[:count] + (moved - leaves.means) * unit  # a leaf that does not move keeps every bit
        result[:, step] = np.where(present, np.clip(exact, hierarchy.lows, hierarchy.highs), 0)
    return result


def _remarks(lacking: Floats, cut_short: Flags) -> Texts:
    remarks = np.full(lacking.size, "", object)
    for row in np.flatnonzero((lacking > 0) | cut_short):
        left_out = f"leaves out {lacking[row]:,.0f} series without a forecast" if lacking[row] else ""
        shortened = "reaches only as far as the shortest horizon among its series" if cut_short[row] else ""
        remarks[row] = "; ".join(filter(None, (left_out, shortened)))
    return remarks
