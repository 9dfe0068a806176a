"""Which series can be modelled, and which of their values to learn from."""

from dataclasses import dataclass

import numpy as np

from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Flags, Ints, count_rows, first_where, ranges
from arimaflow.stages.notes import Notes
from arimaflow.stages.plan import Plan

LAUNCH_ODDS = 0.001  # leading zeros less likely than this, at the later rate of zeros, came before the launch
FEWEST_SALES = 3


@dataclass(frozen=True, eq=False)
class Selection:
    """The input, and the part of it that is modelled."""

    source: Panel
    notes: Notes  # per series of the source
    rows: Ints  # the series that are modelled
    skipped: Ints  # the leading periods that each of them loses
    panel: Panel  # those series
    known: Flags  # per value of `panel`; each series' first is
    regressors: Flags  # (series, regressors): those that each series can use


def select(source: Panel, plan: Plan) -> Selection:
    """Set aside what cannot be learnt from, with the reason."""
    notes = Notes(np.zeros(len(source), np.int64), np.full(len(source), "", object), source.flags.copy())
    for row in np.flatnonzero(source.problems != "").tolist():
        is_fault = source.problems[row].startswith(("conflict:", "limit:", "error:"))
        notes.explain(row, source.problems[row], "failed" if is_fault else "skipped")
    known = np.isfinite(source.known_values)
    regressors = _usable_regressors(source, plan, known, notes)
    if plan.model.wants(plan.model.sparse):
        _forget_before_launch(source, known, notes)
    first = first_where(known, source.offsets)
    notes.explain((first == source.lengths) & (notes.status < 2), "there is no value to learn from", "skipped")

    rows = np.flatnonzero(notes.status < 2)
    if rows.size == len(source) and not first.any():
        return Selection(source, notes, rows, first, source, known, regressors)
    panel = source.take(rows, skip=first[rows])
    known = known[ranges(source.offsets[rows] + first[rows], panel.lengths)]
    return Selection(source, notes, rows, first[rows], panel, known, regressors[rows])


def _forget_before_launch(panel: Panel, known: Flags, notes: Notes) -> None:
    zero = known & (panel.values == 0)
    if not zero.any():
        return
    sold = known & ~zero
    launch = first_where(sold, panel.offsets)
    before = ranges(panel.offsets[:-1], launch)
    later_zero = zero.copy()
    later_zero[before] = False
    sales, zeros, later_zeros = (count_rows(marks, panel.offsets) for marks in (sold, zero, later_zero))
    chance = ((later_zeros + 1) / (later_zeros + sales + 2)) ** (zeros - later_zeros)
    late = (
        (chance < LAUNCH_ODDS) & (sales >= FEWEST_SALES) & (count_rows(sold & (panel.values < 0), panel.offsets) == 0)
    )
    known[ranges(panel.offsets[:-1][late], launch[late])] = False
    notes.flag(late, "late_launch")


def _usable_regressors(panel: Panel, plan: Plan, known: Flags, notes: Notes) -> Flags:
    """A regressor needs all its future values and most of its past ones. A period that lacks one becomes unknown."""
    table = panel.regressors
    if table is None:
        return np.zeros((len(panel), 0), bool)
    usable = np.zeros((len(panel), len(table.names)), bool)
    starts = panel.offsets[:-1] + np.arange(len(panel)) * table.reach
    past_rows = ranges(starts, panel.lengths)
    ahead, _ = panel.calendar.future(panel.origins, plan.horizon)
    future_rows = (starts + panel.lengths - 1)[:, None] + ahead
    modelled, observations = notes.status < 2, count_rows(known, panel.offsets)
    for source in plan.model.regressors:
        columns = [index for index, name in enumerate(table.sources) if name == source]
        absent = np.isnan(table.values[columns].sum(axis=0))
        lacks_future = absent[future_rows].any(axis=1) & modelled
        lacks_past = (
            (2 * count_rows(absent[past_rows] & known, panel.offsets) > observations) & modelled & ~lacks_future
        )
        for row in np.flatnonzero(lacks_future).tolist():
            dates = _name_periods(panel, panel.origins[row] + ahead[row][absent[future_rows[row]]])
            notes.explain(row, f"forecast without `{source}`, which has no value for {dates}", "fallback")
        notes.explain(lacks_past, f"forecast without `{source}`, which is empty for most of the history", "fallback")
        usable[:, columns] = (~lacks_future & ~lacks_past)[:, None]
        known &= ~(absent[past_rows] & np.repeat(~lacks_future & ~lacks_past, panel.lengths))
    return usable


def _name_periods(panel: Panel, positions: Ints) -> str:
    first, last = panel.calendar.name(positions[0]), panel.calendar.name(positions[-1])
    return first if positions.size == 1 else f"{positions.size} periods from {first} to {last}"
