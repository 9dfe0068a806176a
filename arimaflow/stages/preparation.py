"""From a panel to the forms that are modelled: filled, transformed, cleaned and seasonally adjusted."""

from dataclasses import dataclass, replace

import numpy as np

from arimaflow.data.models import Histories
from arimaflow.data.panel import Panel
from arimaflow.data.ragged import (
    Flags,
    Floats,
    Ints,
    count_rows,
    last_where,
    mean_rows,
    offsets_of,
    ranges,
    reduce_rows,
)
from arimaflow.kernels.outliers import SETTLED, find_outliers
from arimaflow.kernels.seasonality import fill_gaps
from arimaflow.stages.anniversaries import fill_anniversaries
from arimaflow.stages.memory import Memory
from arimaflow.stages.notes import Notes
from arimaflow.stages.plan import Plan
from arimaflow.stages.regressors import Design, gather_columns, screen_columns
from arimaflow.stages.scales import LOG, NONE, SQRT, TRANSFORMS, transformed
from arimaflow.stages.seasons import Seasonality, find_seasonality
from arimaflow.stages.selection import Selection, select

FEWEST_VALUES = 6
SPARSE_ZEROS = 0.25  # the share of zeros from which a series is sparse, unless they come with its season
SEASONAL_ZEROS = 0.5  # the seasonal strength that shows that they do


@dataclass(frozen=True, eq=False)
class Prepared:
    """A batch, ready for the tests and the engines. Arrays are per modelled series unless they say otherwise."""

    plan: Plan
    selection: Selection
    memory: Memory
    notes: Notes
    histories: Histories
    design: Design
    residual: Floats  # per value: the plain form less the pilot regression
    lengths: Ints  # up to the last known value
    transforms: Ints
    lowest: Floats
    highest: Floats
    spikes: Flags  # per value
    shifts: Floats  # per value: what was subtracted to bring it to the latest level
    seasonality: Seasonality
    is_sparse: Flags
    is_trivial: Flags  # too short or too flat for a model

    @property
    def panel(self) -> Panel:
        """The series that are modelled."""
        return self.selection.panel


def prepare(source: Panel, plan: Plan, memory: Memory) -> Prepared:
    """Everything that comes before the unit-root tests."""
    selection = select(source, plan)
    panel, known, offsets = selection.panel, selection.known, selection.panel.offsets
    notes, memory = selection.notes.take(selection.rows), memory.take(selection.rows)
    values, lengths = np.where(known, panel.values, np.nan), last_where(known, offsets) + 1
    lowest, highest = (reduce_rows(extreme, values, offsets) for extreme in (np.fmin, np.fmax))
    observations = count_rows(known, offsets)
    is_trivial = _note_trivial(observations, lowest == highest, notes)
    needs_fit = ~is_trivial & ~memory.kept
    often_zero = (count_rows(values == 0, offsets) >= SPARSE_ZEROS * observations) & (lowest == 0) & ~is_trivial
    if plan.hurried:
        notes.explain(needs_fit, "the deadline left no time to search, so one quick model was fitted", "fallback")
        notes.flag(needs_fit, "deadline")

    transforms = _transforms(plan, lowest, is_trivial, notes)
    values = _filled(transformed(values, np.repeat(transforms, panel.lengths)), known, offsets, plan)
    design = gather_columns(selection, plan)
    if design.names:
        design = memory.restore(screen_columns(design, Histories(values[None], known, offsets), plan, needs_fit, notes))
    effects, past = _centred_effects(design, panel, plan.reach)
    residual = _filled(values - effects[past], known, offsets, plan)
    if fill_anniversaries(design, residual, known, panel, needs_fit & ~often_zero, plan):
        effects, past = _centred_effects(design, panel, plan.reach)
        residual = _filled(values - effects[past], known, offsets, plan)
    spikes, shifts = _outliers(residual, known, offsets, np.where(often_zero | is_trivial, 0, lengths), plan, notes)
    residual = _filled(residual - spikes - shifts, known, offsets, plan)

    seasonality = find_seasonality(residual, panel, lengths, (lowest >= 0) & (transforms == NONE), plan)
    # The pattern was found without the regression's effect, so its factors must leave that alone.
    seasonality = replace(seasonality, terms=seasonality.terms + effects * (1 - seasonality.factors))
    is_sparse = often_zero & (seasonality.strengths.max(axis=0, initial=0) < SEASONAL_ZEROS)
    is_sparse &= plan.model.wants(plan.model.sparse)
    notes.flag(is_sparse, "sparse")

    plain = residual + effects[past]
    forms = [plain, (plain - seasonality.terms[past]) / seasonality.factors[past]]
    if plan.method == "average":
        forms.append(np.sqrt(plain.clip(0)))
    return Prepared(
        plan=plan,
        selection=selection,
        memory=memory,
        notes=notes,
        histories=Histories(np.array(forms), known, offsets),
        design=design,
        residual=residual,
        lengths=lengths,
        transforms=transforms,
        lowest=lowest,
        highest=highest,
        spikes=spikes != 0,
        shifts=shifts,
        seasonality=seasonality,
        is_sparse=is_sparse,
        is_trivial=is_trivial,
    )


def _centred_effects(design: Design, panel: Panel, reach: int) -> tuple[Floats, Ints]:
    """The pilot regression over history and horizon, and where in it the history lies."""
    spans = panel.lengths + reach
    past = ranges(offsets_of(spans)[:-1], panel.lengths)
    effects = design.effects(np.arange(len(panel)), design.slopes, spans)
    if design.slopes.any():
        effects -= np.repeat(mean_rows(effects[past], panel.offsets), spans)
    return effects, past


def _note_trivial(observations: Ints, is_flat: Flags, notes: Notes) -> Flags:
    is_short = observations < FEWEST_VALUES
    notes.explain(is_short, f"fewer than {FEWEST_VALUES} values, so the last one is carried forward", "fallback")
    notes.explain(is_flat & ~is_short, "the series is constant, so its value is carried forward", "fallback")
    return is_short | is_flat


def _transforms(plan: Plan, lowest: Floats, is_trivial: Flags, notes: Notes) -> Ints:
    name = plan.model.transform
    wanted = NONE if name == "auto" else TRANSFORMS.index(name)
    unfit = ((lowest <= 0) & (wanted == LOG)) | ((lowest < 0) & (wanted == SQRT))
    notes.explain(unfit & ~is_trivial, f"some values have no {name}, so the series was not transformed", "fallback")
    return np.where(unfit | is_trivial, NONE, wanted)


def _filled(values: Floats, known: Flags, offsets: Ints, plan: Plan) -> Floats:
    if not known.all():
        fill_gaps(values, known, offsets, plan.cycles[0] if plan.cycles else plan.lag)
    return values


def _outliers(
    values: Floats, known: Flags, offsets: Ints, lengths: Ints, plan: Plan, notes: Notes
) -> tuple[Floats, Floats]:
    spikes, shifts = np.zeros((2, values.size))
    if plan.model.wants(plan.model.clean):
        seasons = np.array(sorted({*plan.seasons, *plan.calendar.seasons}), np.float64)
        season = round(plan.seasons[0]) if plan.seasons else 1
        settled = plan.cycles[-1] if plan.has_long_cycle else SETTLED  # a few odd hours are no new level
        work = np.empty((4, lengths.max(initial=0)))
        find_outliers(values, known, offsets[:-1], lengths, season, seasons, settled, work, spikes, shifts)
        notes.flag(count_rows(spikes != 0, offsets) > 0, "spikes")
        notes.flag(shifts[offsets[:-1]] != 0, "level_shift")
    return spikes, shifts
