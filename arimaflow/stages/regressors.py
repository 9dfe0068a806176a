"""The regression part of each series' model: the user's columns, holidays and Fourier terms, and which to keep."""

from dataclasses import dataclass, replace

import numpy as np

from arimaflow.data.design import Columns
from arimaflow.data.models import Histories, Role, one_model_each
from arimaflow.data.ragged import Flags, Floats, Ints, offsets_of, ranges
from arimaflow.engines import native
from arimaflow.kernels.regression import add_effects
from arimaflow.stages.holidays import holiday_columns
from arimaflow.stages.notes import Notes
from arimaflow.stages.plan import Plan
from arimaflow.stages.selection import Selection

ANNIVERSARIES = "yearly dates"
HARMONICS = 10
FEWEST_CYCLES = 1.5
WAVE_EVIDENCE = 9.0  # χ² with two degrees of freedom: about 1% by chance
HOLIDAY_EVIDENCE = 2.5  # standard errors
NEIGHBOUR_EVIDENCE = 3.0  # of the days around holidays, which are many
PILOT_POINTS = 20_000


@dataclass(frozen=True, eq=False)
class Design:
    """Columns with their names, and a first estimate of their coefficients."""

    columns: Columns
    names: list[str]
    components: list[str]  # the regressor, holiday or season that each column is part of
    waves: int  # how many of the columns, after the user's own, are Fourier terms
    slopes: Floats  # (series, columns)
    errors: Floats

    def effects(self, series: Ints, slopes: Floats, lengths: Ints, firsts: Ints | None = None) -> Floats:
        """X β over `lengths` periods of each of these series, from the start or from `firsts`, joined."""
        offsets = offsets_of(lengths)
        effects = np.zeros(offsets[-1])
        if slopes.any():
            add_effects(self.columns, series, slopes, 0 * series if firsts is None else firsts, offsets, effects)
        return effects


def gather_columns(selection: Selection, plan: Plan) -> Design:
    """Every column that a series might use."""
    panel, table = selection.panel, selection.panel.regressors
    own, own_starts = np.empty((0, 0)), np.zeros(len(panel), np.int64)
    names, components, active = [], [], [selection.regressors]
    if table is not None:
        own, own_starts = np.nan_to_num(table.values), panel.offsets[:-1] + np.arange(len(panel)) * table.reach
        names, components = list(table.names), list(table.sources)
    if plan.seeks_anniversaries and len(panel):  # an empty column, until the others are estimated
        if table is None:
            offsets = offsets_of(panel.lengths + plan.reach)
            own, own_starts = np.empty((0, offsets[-1])), offsets[:-1]
        own, names, components = np.pad(own, ((0, 1), (0, 0))), [*names, ANNIVERSARIES], [*components, ANNIVERSARIES]
        active.append(np.zeros((len(panel), 1), bool))

    shared, shared_starts, waves = [np.empty((0, 0))], np.zeros(len(panel), np.int64), 0
    if (plan.waves or plan.model.holidays) and not plan.hurried and len(panel):
        positions = covered_positions(panel.starts, panel.lengths + plan.reach)
        shared, shared_starts = [np.empty((0, positions.size))], np.searchsorted(positions, panel.starts)
        for season in plan.waves:
            for harmonic in range(1, min(HARMONICS, int((season - 1) / 2)) + 1):
                angle = 2 * np.pi * harmonic * (positions % season) / season
                shared.append(np.array([np.sin(angle), np.cos(angle)]))
                names += [f"sin{harmonic}[{season:g}]", f"cos{harmonic}[{season:g}]"]
                components += [f"season {season:g}"] * 2
                active.append(np.repeat((panel.lengths >= FEWEST_CYCLES * season)[:, None], 2, axis=1))
                waves += 2
        if plan.model.holidays:
            terms, holidays, matrix = holiday_columns(plan.model.holidays, panel.calendar, positions)
            shared.append(matrix)
            names, components = names + terms, components + holidays
            seen = np.pad(np.cumsum(matrix != 0, axis=1), ((0, 0), (1, 0)))
            active.append((seen[:, shared_starts + panel.lengths] > seen[:, shared_starts]).T)
    columns = Columns(own, own_starts, np.vstack(shared), shared_starts, np.ascontiguousarray(np.hstack(active)))
    return Design(columns, names, components, waves, *np.zeros((2, *columns.active.shape)))


def covered_positions(starts: Ints, lengths: Ints) -> Ints:
    """The sorted positions that these stretches cover."""
    order = np.argsort(starts)
    reached = np.maximum.accumulate((starts + lengths)[order])
    firsts = np.maximum(starts[order], np.append(starts.min(), reached[:-1]))
    return ranges(firsts, reached - firsts)


def screen_columns(design: Design, histories: Histories, plan: Plan, wanted: Flags, notes: Notes) -> Design:
    """Keep the columns that earn their place in a pilot regression with ARIMA errors, and estimate them."""
    offered = design.columns.active
    slopes, errors = _pilot(design.columns, histories, plan, wanted)
    own = design.columns.own.shape[0]
    estimable = np.isfinite(errors)
    score = np.abs(np.divide(slopes, errors, out=np.zeros_like(slopes), where=estimable & (errors > 0)))
    score[estimable & (errors == 0)] = np.inf
    keep = offered & estimable
    if plan.model.is_automatic:
        pairs = (score[:, own : own + design.waves] ** 2).reshape(len(score), design.waves // 2, 2).sum(axis=2)
        keep[:, own : own + design.waves] &= np.repeat(pairs > WAVE_EVIDENCE, 2, axis=1)
    is_the_day = np.array(design.names, object) == np.array(design.components, object)
    evidence = np.where(is_the_day, HOLIDAY_EVIDENCE, NEIGHBOUR_EVIDENCE)
    keep[:, own + design.waves :] &= (score > evidence)[:, own + design.waves :]

    dropped = (offered & ~keep & wanted[:, None])[:, :own]
    for column in np.flatnonzero(dropped.any(axis=0)):
        reason = f"`{design.names[column]}` was dropped: it is constant here, or a combination of other regressors"
        notes.explain(dropped[:, column], reason)
    notes.flag(np.flatnonzero(dropped.any(axis=1)), "dropped_regressors")
    return replace(
        design, columns=design.columns._replace(active=keep), slopes=np.where(keep, slopes, 0.0), errors=errors
    )


def _pilot(columns: Columns, histories: Histories, plan: Plan, wanted: Flags) -> tuple[Floats, Floats]:
    """Coefficients and their standard errors under errors that allow for a wandering level and a short season."""
    series = np.flatnonzero(columns.active.any(axis=1) & wanted)
    slopes, errors = np.zeros(columns.active.shape), np.full(columns.active.shape, np.nan)
    if not series.size:
        return slopes, errors
    lengths = np.diff(histories.offsets)[series]
    order, constant = np.tile([1, 1, 1, 0, 0, 0, plan.lag], (series.size, 1)), 0
    if plan.method == "fixed":  # the user's differences decide which columns can be estimated
        order[:, [1, 4]] = [(given or (0, 0, 0))[1] for given in (plan.model.order, plan.model.seasonal_order)]
        constant = int(not order[0, [1, 4]].any() and plan.model.constant is not False)
    elif plan.lag > 1:
        order[lengths >= 4 * plan.lag, 3:6] = (1, 0, 1)
    spans_a_cycle = plan.has_long_cycle and lengths >= 2 * plan.cycles[-1]
    if np.any(spans_a_cycle):
        # From one hour to the next, temperature or a holiday hardly changes. From one week to the next, it does.
        order[spans_a_cycle] = (0, 0, 0, 0, 1, 0, plan.cycles[-1])
        is_filled = np.zeros(len(slopes), bool)
        is_filled[series] = spans_a_cycle
        histories = histories._replace(known=histories.known | np.repeat(is_filled, np.diff(histories.offsets)))
    candidates = one_model_each(series, order, constant, Role.GIVEN, slopes[series], PILOT_POINTS)
    members = native.fit(histories, columns, candidates, precise=False)
    slopes[members.series], errors[members.series] = members.slopes, members.slope_errors[:, :-1]
    if np.any(spans_a_cycle):  # the errors of one short cycle move together
        errors[series[spans_a_cycle]] *= np.sqrt(plan.cycles[0] / 2)
    return slopes, errors
