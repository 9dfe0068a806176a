"""Correct the intervals from held-out errors, pooled over similar series and by step."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from arimaflow.data.models import join
from arimaflow.data.panel import Panel
from arimaflow.data.ragged import Floats, Ints
from arimaflow.data.settings import Settings
from arimaflow.stages import fingerprints
from arimaflow.stages.difference import difference
from arimaflow.stages.fit import fit
from arimaflow.stages.identify import identify
from arimaflow.stages.memory import Memory
from arimaflow.stages.plan import Plan, split_by_segment
from arimaflow.stages.projection import Projection, project

SAMPLE_SIZE = 1000
CASES = {"native": 400, "statsmodels": 40, "pmdarima": 40}  # held-out forecasts to aim for; `average` takes all
MOST_ORIGINS = 4
MOST_POINTS = 500_000
CASE_POINTS = 4000  # the latest periods that one held-out fit sees, or four seasons if that is more
CASES_AT_ONCE = {"native": 250, "statsmodels": 2, "pmdarima": 2}
FEWEST_POINTS = 8
POOLS = ("short", "long", "sparse")
SHORT = 36
PRIOR_CASES = 12.0  # the evidence that moves a correction half way


class Cases(NamedTuple):
    """Held-out forecasts. A score is the error over the width of the interval on that side, NaN where unknown."""

    pool: Ints
    origin: Ints
    scores: Floats  # (cases, levels, reach)


@dataclass(frozen=True)
class Evidence:
    """The held-out forecasts of each segment."""

    levels: list[float]
    cases: dict[str, Cases]


@dataclass(frozen=True)
class Calibration:
    """What each width is multiplied by: per segment, as (pools, sides, levels, reach)."""

    factors: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def from_evidence(cls, evidence: Evidence, until: int | None = None) -> Self:
        """`until` leaves out the errors of later calendar positions."""
        return cls({segment: _factors(cases, evidence.levels, until) for segment, cases in evidence.cases.items()})

    def to_json(self) -> str:
        """As it is stored with a run."""
        return json.dumps({segment: factors.tolist() for segment, factors in self.factors.items()})

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The inverse of `to_json`."""
        return cls({segment: np.array(factors) for segment, factors in json.loads(text).items()})

    def factors_of(self, projection: Projection) -> Floats:
        """In the shape of the projection's widths."""
        factors = self.factors.get(projection.prepared.plan.segment)
        if factors is None:
            return np.ones_like(projection.widths)
        return np.moveaxis(factors[_pools(projection, projection.prepared.lengths)], 0, 2)


def _pools(projection: Projection, lengths: Ints) -> Ints:
    return np.where(projection.prepared.is_sparse, POOLS.index("sparse"), lengths >= SHORT)


def gather_evidence(sample: Panel, settings: Settings, map: Callable[..., Iterable[Cases]] = map) -> Evidence:
    """Forecast a sample from earlier origins, through the same stages, and score what then happened."""
    jobs = []
    for panel, plan in split_by_segment(sample, settings):
        if plan.model.wants(plan.model.calibrate) and plan.levels:
            rows, lengths = _origins(panel, plan)
            for first in range(0, rows.size, CASES_AT_ONCE[plan.engine]):
                part = slice(first, first + CASES_AT_ONCE[plan.engine])
                jobs.append((panel.take(rows[part]), lengths[part], plan))
    found: dict[str, list[Cases]] = {}
    for (_, _, plan), cases in zip(jobs, map(_score_held_out, jobs), strict=True):
        found.setdefault(plan.segment, []).append(cases)
    return Evidence(sorted(set(settings.levels)), {segment: join(parts) for segment, parts in found.items()})


def _case_points(plan: Plan) -> int:
    return int(max(CASE_POINTS, 4 * max(plan.seasons, default=0)))


def _origins(panel: Panel, plan: Plan) -> tuple[Ints, Ints]:
    """Which series to cut, and to what length. Origins are staggered, so that one shock does not decide everything."""
    hashes = fingerprints.of_ids(panel)
    two_seasons = 2 * plan.lag if plan.lag > 1 else 0
    floor = np.maximum(FEWEST_POINTS, np.maximum(panel.lengths // 2, two_seasons * (panel.lengths > two_seasons)))
    eligible = np.flatnonzero((panel.problems == "") & (panel.lengths > floor))
    wanted = SAMPLE_SIZE if plan.method == "average" and plan.engine == "native" else CASES[plan.engine]
    eligible = eligible[np.argsort(hashes[eligible] % 1_000_003, kind="stable")[:wanted]]
    turns = int(np.clip(CASES[plan.engine] // max(eligible.size, 1), 1, MOST_ORIGINS))
    rows, turn = np.tile(eligible, turns), np.repeat(np.arange(turns), eligible.size)
    room = (panel.lengths - floor)[rows]
    back = np.minimum(plan.reach, room)
    stagger = np.minimum(room - back, plan.reach * turns)
    back += (stagger * (turn + hashes[rows] % 101 / 100) / turns).round().astype(np.int64)
    affordable = np.cumsum(np.minimum(panel.lengths[rows], _case_points(plan))) <= MOST_POINTS
    return np.unique(np.column_stack([rows, panel.lengths[rows] - back])[affordable], axis=0).T.copy()


def _score_held_out(job: tuple[Panel, Ints, Plan]) -> Cases:
    whole, lengths, plan = job
    skip = (lengths - _case_points(plan)).clip(0)
    past = whole.take(np.arange(len(whole)), lengths - skip, skip)
    with np.errstate(all="ignore"):
        projection = project(fit(identify(difference(past, plan, Memory.blank(len(past))))))
        rows = projection.prepared.selection.rows
        places = lengths[rows, None] + np.arange(plan.reach)
        values = whole.values if whole.excluded is None else np.where(whole.excluded, np.nan, whole.values)
        actual = np.append(values, np.nan)[
            np.where(places < whole.lengths[rows, None], whole.offsets[rows, None] + places, -1)
        ]
        error = np.where((projection.notes.status == 0)[:, None], actual - projection.mean, np.nan)
        scores = np.where(error == 0, 0.0, error / np.where(error < 0, *projection.widths))
    pools = _pools(projection, projection.prepared.lengths + (whole.lengths - lengths)[rows])
    return Cases(pools, past.origins[rows], np.moveaxis(scores, 1, 0))


def _factors(cases: Cases, levels: list[float], until: int | None) -> Floats:
    reach = cases.scores.shape[2]
    steps = np.arange(1, reach + 1)
    scores = cases.scores
    if until is not None:
        scores = np.where((cases.origin[:, None] + steps <= until)[:, None], scores, np.nan)
    knots = np.unique(np.geomspace(1, reach, 8).round())
    factors = np.ones((len(POOLS), 2, len(levels), reach))
    for pool in np.unique(cases.pool):
        for index, level in enumerate(levels):
            pooled = np.abs(scores[cases.pool == pool, index])
            found = [
                (knot, _log_factor(pooled[:, (steps >= knot / 1.5) & (steps <= knot * 1.5)], level)) for knot in knots
            ]
            found = [pair for pair in found if np.isfinite(pair[1])]
            if found:
                factors[pool, :, index] = np.exp(np.interp(steps, *zip(*found, strict=True)))
    return factors


def _log_factor(scores: Floats, level: float) -> float:
    seen = ~np.isnan(scores)
    cases = seen.any(axis=1).sum()
    if not cases:
        return np.nan
    return np.log(np.quantile(scores[seen].clip(0.5, 10), level / 100)) * cases / (cases + PRIOR_CASES)
