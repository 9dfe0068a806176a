"""The series to look at, ranked by impact, from one pass over the run in bounded memory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.analysis.columns import has_flag
from arimaflow.data.ragged import Floats, Ints
from arimaflow.report.concerns import CONCERNS, SERIES_COLUMNS, Stretch
from arimaflow.report.records import comparable_previous, list_series
from arimaflow.store.reader import RunTables

SMALL_RUN = 400
_MOST_IMPACT = 150
_OF_EACH_KIND = 10
_LARGEST = 30
_FORECASTS_AT_ONCE = 300_000


@dataclass(frozen=True)
class Entry:
    """A row of the list. `reasons` maps each kind of concern to its words, the weightiest first."""

    unique_id: str
    volume: float
    impacts: Floats  # one for each of CONCERNS; NaN where it does not apply
    reasons: dict[str, str]

    @property
    def impact(self) -> float:
        """The largest of the impacts, since one event often raises several concerns; NaN without any."""
        return float(np.fmax.reduce(self.impacts))


@dataclass
class Review:
    """The listed series, and tallies over all of them. Sums leave out the aggregates of a hierarchy."""

    entries: list[Entry] = field(default_factory=list)
    series: int = 0
    flagged: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    new: int = 0
    continued: int = 0
    total_now: float = 0.0
    total_before: float = 0.0


def review_run(run: RunTables) -> Review:
    """List every series of a small run; of a big one, those with most impact, some of each kind, and the largest."""
    series = list_series(run, columns=SERIES_COLUMNS)
    review = Review(series=len(series))
    for stretch in _stretches(run, series):
        impacts, entries = _assess(stretch)
        review.entries += entries
        _tally(review, stretch, impacts)
    if review.entries:
        impacts = np.column_stack([entry.impacts for entry in review.entries])
        volumes = np.array([entry.volume for entry in review.entries])
        review.entries = [review.entries[i] for i in _shortlist(impacts, volumes, len(series) <= SMALL_RUN)]
    return review


def review_series(run: RunTables, unique_id: str) -> Entry:
    """The entry of any one series, as the run's list would show it."""
    return _assess(Stretch(run, comparable_previous(run), list_series(run, [unique_id], SERIES_COLUMNS)))[1][0]


def _stretches(run: RunTables, series: pa.Table) -> Iterator[Stretch]:
    order, previous = pc.sort_indices(series["unique_id"]), comparable_previous(run)
    size = max(1, _FORECASTS_AT_ONCE // max(12, run.manifest["config"]["horizon"]))
    for first in range(0, len(series), size):
        yield Stretch(run, previous, series.take(order[first : first + size]))


def _assess(stretch: Stretch) -> tuple[Floats, Sequence[Entry]]:
    """The impact of each kind on each series, and an entry for each series that might be listed."""
    concerns = {kind: find(stretch) for kind, find in CONCERNS.items()}
    impacts = np.array([np.where(each.applies, np.nan_to_num(each.impact), np.nan) for each in concerns.values()])

    def entry(i: int) -> Entry:
        found = {kind: impact for kind, impact in zip(concerns, impacts[:, i].tolist(), strict=True) if impact >= 0}
        reasons = {kind: concerns[kind].describe(i) for kind in sorted(found, key=found.__getitem__, reverse=True)}
        return Entry(stretch.ids[i].as_py(), float(stretch.volume[i]), impacts[:, i].copy(), reasons)

    return impacts, [entry(i) for i in _shortlist(impacts, stretch.volume, len(stretch.ids) <= SMALL_RUN).tolist()]


def _shortlist(impacts: Floats, volumes: Floats, everything: bool) -> Ints:
    """Positions by falling impact, then by falling volume."""
    impact = np.fmax.reduce(impacts)
    chosen = np.arange(volumes.size)
    if not everything:
        leaders = [_top(impact, _MOST_IMPACT), _top(volumes, _LARGEST), *(_top(row, _OF_EACH_KIND) for row in impacts)]
        chosen = np.unique(np.concatenate(leaders))
    return chosen[np.lexsort((-volumes[chosen], -impact[chosen]))]


def _top(values: Floats, count: int) -> Ints:
    known = np.flatnonzero(~np.isnan(values))
    return known[np.argsort(-values[known], kind="stable")[:count]]


def _tally(review: Review, stretch: Stretch, impacts: Floats) -> None:
    applies, leaves = ~np.isnan(impacts), ~has_flag(stretch.series["flags"], "aggregate")
    review.flagged += int(applies.any(axis=0).sum())
    review.kinds.update(dict(zip(CONCERNS, applies.sum(axis=1).tolist(), strict=True)))
    now, before = stretch.total(stretch.forecasts) > 0, stretch.total(stretch.last_forecasts) > 0
    review.new += int((now & ~before).sum())
    review.continued += int((now & before).sum())
    review.total_now += stretch.overlap.now[leaves].sum()
    review.total_before += stretch.overlap.before[leaves].sum()
