"""Correct the intervals from held-out errors, pooled over similar series and by step."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from arimaflow.data.models import join
from arimaflow.data.panel import Panel, hash_ids
from arimaflow.data.ragged import Floats, Ints
from arimaflow.data.settings import Settings
from arimaflow.stages.candidates import FEWEST_PAIRS
from arimaflow.stages.difference import difference
from arimaflow.stages.fit import fit
from arimaflow.stages.identify import identify
from arimaflow.stages.memory import Memory
from arimaflow.stages.plan import Plan, split_by_segment
from arimaflow.stages.projection import Projection, project

SAMPLE_SIZE = 1000
MOST_CASES = {"native": SAMPLE_SIZE, "statsmodels": 24, "pmdarima": 24}  # held-out forecasts
CASES_AT_ONCE = {"native": 250, "statsmodels": 2, "pmdarima": 2}
MOST_ORIGINS = {"native": 4, "statsmodels": 1, "pmdarima": 1}  # of one series
POINTS = (60_000, 300_000)  # all cases together see as many periods as the sample has, within these limits
CASE_POINTS = 2000  # the latest periods that one case sees, or four seasons if that is more
FEWEST_POINTS = 8
POOLS = ("short", "long", "sparse")
SHORT = 36
FACTOR_RANGE = (0.5, 10.0)
PRIOR_CASES = 6.0  # the evidence that moves a correction half way
SAMPLING_VARIANCE = 1.5  # of the log of a quantile of normal errors, times the cases; about 0.9, and made cautious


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
    """What each width is multiplied by: per segment, as (pools, levels, reach)."""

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
        """As (levels, series, reach)."""
        factors = self.factors.get(projection.prepared.plan.segment)
        if factors is None:
            return np.ones_like(projection.widths[0])
        return np.moveaxis(factors[_pools(projection, projection.prepared.lengths)], 0, 1)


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
    hashes = hash_ids(panel.keys["unique_id"])
    seasonal = 2 * plan.lag + FEWEST_PAIRS  # a cut should not take away what the real forecast has
    floor = np.select([panel.lengths > seasonal, panel.lengths > 2 * plan.lag], [seasonal, 2 * plan.lag], 0)
    floor = np.maximum(floor, np.maximum(FEWEST_POINTS, panel.lengths // 2))
    eligible = np.flatnonzero((panel.problems == "") & (panel.lengths > floor))
    eligible = eligible[np.argsort(hashes[eligible] % 1_000_003, kind="stable")]
    turns = MOST_ORIGINS[plan.engine]
    rows, turn = np.tile(eligible, turns), np.repeat(np.arange(turns), eligible.size)
    back = np.minimum(plan.reach, (panel.lengths - floor)[rows])
    spare = np.minimum(panel.lengths - floor, panel.lengths // 3)[rows] - back
    back += (spare.clip(0, turns * plan.reach) * (turn + hashes[rows] % 101 / 100) / turns).round().astype(np.int64)
    cost = np.minimum(panel.lengths[rows], _case_points(plan))
    affordable = (np.cumsum(cost) - cost < np.clip(panel.values.size, *POINTS)) & (
        np.arange(rows.size) < MOST_CASES[plan.engine]
    )
    cuts = np.unique(np.column_stack([rows, panel.lengths[rows] - back])[affordable], axis=0)
    return cuts[:, 0], cuts[:, 1]


def _score_held_out(job: tuple[Panel, Ints, Plan]) -> Cases:
    whole, lengths, plan = job
    skip = (lengths - _case_points(plan)).clip(0)
    past = whole.take(np.arange(len(whole)), lengths - skip, skip)
    with np.errstate(all="ignore"):
        projection = project(fit(identify(difference(past, plan, Memory.blank(len(past))))))
        rows = projection.prepared.selection.rows
        actual = whole.values_at(rows[:, None], past.origins[rows, None] + 1 + np.arange(plan.reach))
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
    factors = np.ones((len(POOLS), len(levels), reach))
    for pool in np.unique(cases.pool):
        for index, level in enumerate(levels):
            pooled = np.abs(scores[cases.pool == pool, index])
            found = [
                (knot, _log_factor(pooled[:, (steps >= knot / 1.5) & (steps <= knot * 1.5)], level)) for knot in knots
            ]
            found = [pair for pair in found if np.isfinite(pair[1])]
            if found:
                factors[pool, index] = np.exp(np.interp(steps, *zip(*found, strict=True)))
    return factors


def _log_factor(scores: Floats, level: float) -> float:
    """The quantile of the scores, shrunk to no correction as far as chance or thin evidence could explain it."""
    seen = ~np.isnan(scores)
    cases = seen.any(axis=1).sum()
    if not cases:
        return np.nan
    ordered = np.sort(scores[seen]).clip(*FACTOR_RANGE)  # np.quantile takes ten times as long on so few
    found = np.log(np.interp(level / 100 * (ordered.size - 1), np.arange(ordered.size), ordered))
    return found * found**2 / (found**2 + SAMPLING_VARIANCE / cases) * cases / (cases + PRIOR_CASES)
