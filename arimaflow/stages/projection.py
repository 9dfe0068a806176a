"""The members' paths, combined into one forecast a series with the models' own intervals."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from arimaflow.data.models import Members
from arimaflow.data.ragged import Floats, Ints, offsets_of, reduce_rows
from arimaflow.stages.fit import Fitted
from arimaflow.stages.notes import Notes
from arimaflow.stages.paths import Paths, trace
from arimaflow.stages.preparation import Prepared
from arimaflow.stages.scales import steepness


@dataclass(frozen=True, eq=False)
class Projection:
    """Forecasts by position ahead, before calibration and bounds."""

    prepared: Prepared
    notes: Notes
    members: Members
    paths: Paths
    one_step: Floats  # what `paths.first_fitted` points into
    member_offsets: Ints
    mean: Floats  # (series, reach)
    deviation: Floats
    widths: Floats  # (2, levels, series, reach): down to the lower bound, and up to the upper one

    def average(self, of_members: Floats) -> Floats:
        """The weighted mean over each series' members."""
        return _average(of_members, self.members, self.member_offsets)

    def disagreement(self, of_members: Floats) -> Floats:
        """The weighted standard deviation over each series' members."""
        return _disagreement(of_members, self.members, self.member_offsets)


def deviates(levels: list[float]) -> list[float]:
    """The normal deviate of each interval's upper bound."""
    return [NormalDist().inv_cdf(0.5 + level / 200) for level in levels]


def project(stage: Fitted) -> Projection:
    """Average the members' quantiles, and widen them by the members' disagreement."""
    prepared, notes = stage.prepared, stage.prepared.notes.take()
    members, paths, one_step = trace(prepared, stage.members, notes)
    offsets = offsets_of(np.bincount(members.series, minlength=len(prepared.panel)))
    means = paths.mean
    mean = _average(means, members, offsets)
    disagreement = _disagreement(means, members, offsets)
    own = _average(paths.deviation * steepness(paths.centre, paths.transform), members, offsets)
    deviation = np.hypot(own, disagreement)
    widths = np.empty((2, len(prepared.plan.levels), *mean.shape))
    for level, z in enumerate(deviates(prepared.plan.levels)):
        for side, sign in enumerate((-1, 1)):
            own = sign * (_average(paths.quantile(sign * z), members, offsets) - mean)
            widths[side, level] = np.hypot(own.clip(0), z * disagreement)
    if prepared.is_sparse.any():
        sparse = prepared.is_sparse
        mean[sparse] = mean[sparse].clip(0)
        widths[:, :, sparse] = sparse_widths(mean[sparse], deviation[sparse], prepared.plan.levels)
    return Projection(prepared, notes, members, paths, one_step, offsets, mean, deviation, widths)


def _average(values: Floats, members: Members, offsets: Ints) -> Floats:
    return reduce_rows(np.add, values * members.weight[:, None], offsets)


def _disagreement(values: Floats, members: Members, offsets: Ints) -> Floats:
    gaps = np.abs(values - _average(values, members, offsets)[members.series])
    largest = np.maximum(reduce_rows(np.maximum, gaps, offsets), np.finfo(float).tiny)
    return largest * np.sqrt(_average((gaps / largest[members.series]) ** 2, members, offsets))


def sparse_widths(mean: Floats, deviation: Floats, levels: list[float]) -> Floats:
    """Demand is skewed and never negative, so its bounds are those of the gamma distribution with these moments."""
    from scipy.special import gammaincinv

    shape = np.nan_to_num((mean / deviation) ** 2).clip(0.05, 1e6)  # lower, the upper quantiles collapse to zero
    tails = 0.5 + np.multiply.outer([-1, 1], levels) / 200
    bounds = gammaincinv(shape, tails[:, :, None, None]) * deviation / np.sqrt(shape)
    return np.array([mean - bounds[0], bounds[1] - mean]).clip(0)
