"""The dates on which a daily series peaks or dips every year, as one more column of its regression."""

import numpy as np

from arimaflow.data.grids import days_of_month, months_of
from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Flags, Floats, Ints, ranges
from arimaflow.kernels.anniversaries import DATES, find_anniversaries
from arimaflow.stages.plan import Plan
from arimaflow.stages.regressors import Design, covered_positions


def fill_anniversaries(design: Design, residual: Floats, known: Flags, panel: Panel, wanted: Flags, plan: Plan) -> bool:
    """Fill the column with the effects that regressors and holidays leave unexplained. Says whether there are any."""
    if not (plan.seeks_anniversaries and len(panel)):
        return False
    column, spans = len(design.columns.own) - 1, panel.lengths + plan.reach
    wanted = wanted | design.columns.active[:, column]  # or a stored model uses it
    positions = covered_positions(panel.starts, spans)
    dates, starts = _dates(panel.calendar.grid.label(positions)), np.searchsorted(positions, panel.starts)
    lengths = np.where(wanted & (panel.lengths > 365), panel.lengths, 0)
    by_date, work = np.zeros((len(panel), DATES)), np.empty((3, lengths.max(initial=DATES)))
    find_anniversaries(residual, known, panel.offsets[:-1], lengths, dates, starts, work, by_date)

    rows, columns = np.flatnonzero(by_date.any(axis=1)), design.columns
    effects = by_date[np.repeat(rows, spans[rows]), dates[ranges(starts[rows], spans[rows])]]
    columns.own[column, ranges(columns.own_starts[rows], spans[rows])] = effects
    columns.active[rows, column], design.slopes[rows, column] = True, 1.0
    return bool(rows.size)


def _dates(ticks: Ints) -> Ints:
    return months_of(ticks) % 12 * 31 + days_of_month(ticks) - 1
