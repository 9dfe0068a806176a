"""Last night's models, and which of them still hold."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.models import Members
from arimaflow.data.panel import Panel, hash_ids
from arimaflow.data.ragged import Flags, Floats, Ints, offsets_of, owners
from arimaflow.stages import fingerprints
from arimaflow.stages.arrays import flattened, lists_as_matrix
from arimaflow.stages.plan import Plan
from arimaflow.stages.regressors import Design

UPDATES = ("fitted", "extended", "reused")
FITTED, EXTENDED, REUSED = range(3)
RESTATABLE = 7  # the latest periods, which may change without a new fit
MARK_EVERY = 8  # the older history is hashed from every such position on, so a window may roll
DRIFT_MEMORY = 0.8
DRIFT_LIMIT = 6.0  # on the fading sum of standardised errors, whose standard deviation is 1.7
SCALARS = ("form", "role", "weight", "constant", "constant_error", "sigma", "loglik", "aicc", "terms", "parameters")


@dataclass(frozen=True, eq=False)
class Memory:
    """What is known of each series from earlier nights."""

    update: Ints  # an index into UPDATES
    nights: Ints  # runs in which it has had new data
    drift: Floats
    state: pa.Table | None = None  # a row for each series, null where it is new

    @classmethod
    def blank(cls, count: int) -> Self:
        """Of series that are all new."""
        return cls(np.full(count, FITTED), np.zeros(count, np.int64), np.zeros(count))

    @property
    def kept(self) -> Flags:
        """Which series keep their stored models."""
        return self.update != FITTED

    def stored(self, column: str, otherwise: Ints | int) -> Ints:
        """A stored number for the series that are kept, and `otherwise` for the rest."""
        return np.where(self.kept, 0 if self.state is None else _column(self.state, column), otherwise)

    def take(self, rows: Ints) -> Self:
        """Some of the series."""
        state = None if self.state is None else self.state.take(rows)
        return replace(self, update=self.update[rows], nights=self.nights[rows], drift=self.drift[rows], state=state)

    def restore(self, design: Design) -> Design:
        """Give the kept series the columns that they had."""
        if self.state is None:
            return design
        rows = np.flatnonzero(self.kept)
        slopes = design.slopes.copy()
        slopes[rows] = self._by_column(design, rows, self.state["pilot"].take(rows), 0.0)
        active = np.where(self.kept[:, None], slopes != 0, design.columns.active)
        return replace(design, columns=design.columns._replace(active=active), slopes=slopes)

    def members(self, design: Design) -> Members:
        """The stored models of the kept series."""
        assert self.state is not None
        rows = np.flatnonzero(self.kept)
        stored, counts = flattened(self.state["members"].take(rows))
        series = np.repeat(rows, counts)
        errors = self._by_column(design, series, stored.field("slope_errors"), np.nan)
        return Members(
            series=series,
            candidate=np.full(series.size, -1),
            order=lists_as_matrix(stored.field("order"), 7).astype(np.int64),
            coefficients=lists_as_matrix(stored.field("coefficients")),
            coefficient_errors=lists_as_matrix(stored.field("coefficient_errors")),
            slopes=self._by_column(design, series, stored.field("slopes"), 0.0),
            slope_errors=np.pad(errors, ((0, 0), (0, 1))),
            **{name: stored.field(name).to_numpy(zero_copy_only=False, writable=True) for name in SCALARS},
        )

    def _by_column(self, design: Design, series: Ints, values: pa.Array, absent: float) -> Floats:
        """Stored coefficients, by tonight's columns. A holiday that tonight's dates do not include has no column."""
        assert self.state is not None
        names, counts = flattened(self.state["columns"].take(series))
        places = pc.index_in(names, pa.array(design.names, pa.string())).fill_null(-1).to_numpy()
        matrix = np.full((series.size, len(design.names) + 1), absent)
        matrix[owners(counts), places] = flattened(values)[0].to_numpy(zero_copy_only=False)
        return np.ascontiguousarray(matrix[:, :-1])


def recall(panel: Panel, plan: Plan, previous: pa.Table | None) -> Memory:
    """Decide for each series whether it is reused, extended or fitted anew."""
    if previous is None or not len(previous) or plan.settings.incremental is None:
        return Memory.blank(len(panel))
    ids = panel.keys["unique_id"]
    state = previous.take(pc.index_in(ids, previous["unique_id"].cast(ids.type).combine_chunks()))
    hashes = fingerprints.Fingerprints(panel)
    same_settings = pc.equal(state["settings"], fingerprints.of_settings(panel, plan)).fill_null(False).to_numpy()
    holds = same_settings & state["settled"].fill_null(False).to_numpy() & _has_future_regressors(panel, plan)
    unchanged = holds & (hashes.whole == _column(state, "digest")) & (panel.origins == _column(state, "origin"))

    nights = _column(state, "nights") + ~unchanged
    drift = np.where(unchanged, _column(state, "drift"), _drift(panel, state))
    stagger = hash_ids(panel.keys["unique_id"]) % 1_000_003
    its_turn = (nights + stagger) % plan.settings.incremental.refit_every == 0
    is_due = (its_turn | (np.abs(drift) > DRIFT_LIMIT)) & (not plan.hurried)
    extends = holds & ~is_due & _keeps_its_past(panel, state, hashes)
    update = np.select([unchanged, extends], [REUSED, EXTENDED], FITTED)
    return Memory(update, nights, np.where(update == FITTED, 0.0, drift), state)


def first_mark(starts: Ints) -> Ints:
    """The last multiple of MARK_EVERY at or before each start, in units of it."""
    return starts // MARK_EVERY


def _column(state: pa.Table, name: str) -> np.ndarray:
    return state[name].fill_null(0).to_numpy()


def _has_future_regressors(panel: Panel, plan: Plan) -> Flags:
    table = panel.regressors
    if table is None:
        return np.ones(len(panel), bool)
    used = [source in plan.model.regressors for source in table.sources]
    rows = (panel.offsets[1:] + np.arange(len(panel)) * table.reach)[:, None] + np.arange(plan.horizon)
    return np.asarray(np.isfinite(table.values[:, rows][used]).all(axis=(0, 2)))


def _keeps_its_past(panel: Panel, state: pa.Table, hashes: fingerprints.Fingerprints) -> Flags:
    """Whether all but the latest few of the stored periods are as they were, as far back as the series still goes."""
    start, origin = _column(state, "start"), _column(state, "origin")
    marks, counts = flattened(state["marks"])
    mark = np.where(panel.starts == start, first_mark(start), first_mark(panel.starts + MARK_EVERY - 1))
    place = mark - first_mark(start)
    comparable = (panel.starts >= start) & (panel.origins >= origin) & (place < counts)
    stored = np.append(marks.to_numpy(), np.uint64(0))[np.where(comparable, offsets_of(counts)[:-1] + place, -1)]
    return comparable & (stored == hashes.between(np.arange(len(panel)), mark * MARK_EVERY, origin + 1 - RESTATABLE))


def _drift(panel: Panel, state: pa.Table) -> Floats:
    """A fading sum of the standardised errors of last night's forecast on the values that have arrived since."""
    expected, spread = lists_as_matrix(state["expected"]), lists_as_matrix(state["spread"])
    positions = _column(state, "origin")[:, None] + 1 + np.arange(expected.shape[1])
    actual = panel.values_at(np.arange(len(panel))[:, None], positions)
    scores = (actual - expected) / np.maximum(spread, 1e-9 * np.abs(expected) + 1e-300)
    counts = np.isfinite(scores).sum(axis=1)
    return np.where(counts, DRIFT_MEMORY, 1) * _column(state, "drift") + np.nansum(scores, axis=1) / counts.clip(1)
