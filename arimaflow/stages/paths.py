"""Each member's forecast on the data's own scale, less the members that fail or run away."""

from typing import NamedTuple

import numpy as np

from arimaflow.data.models import Members, Role, blank_members, join, one_model_each, take
from arimaflow.data.ragged import Flags, Floats, Ints, offsets_of, ranges, root_mean_square_rows
from arimaflow.engines.protocol import engine_named
from arimaflow.kernels.pooling import recent_spread
from arimaflow.stages.fit import normalised
from arimaflow.stages.notes import Notes
from arimaflow.stages.preparation import Prepared
from arimaflow.stages.scales import NONE, SQRT, Form, steepness, untransformed

NEGLIGIBLE_WEIGHT = 1e-3
RUNAWAY_PACE = 4.0  # times the pace at which the history covered its range
FARTHEST_BOUND = 40.0  # standard deviations, of a wide level at the largest calibration
LONE_VALUE_SPREAD = 0.25  # a single value says nothing of its spread, so this share of it is assumed


class Paths(NamedTuple):
    """Per member: the normal forecast, seasonal pattern included, that `transform` takes to the data's scale."""

    series: Ints
    transform: Ints  # (members, 1)
    centre: Floats  # (members, reach)
    deviation: Floats
    effect: Floats  # the regression's part of the centre
    first_fitted: Ints  # where its one-step predictions start, on its form's scale

    @property
    def mean(self) -> Floats:
        """The expected value."""
        return untransformed(self.centre, self.transform, self.deviation**2)

    def quantile(self, z: float) -> Floats:
        """At a normal deviate."""
        return untransformed(self.centre + z * self.deviation, self.transform)

    def straightened(self) -> "Paths":
        """As normal forecasts on the data's scale, by the delta method. These cannot explode."""
        centre, slope = untransformed(self.centre, self.transform), steepness(self.centre, self.transform)
        return self._replace(
            transform=np.full_like(self.transform, NONE), centre=centre, deviation=self.deviation * slope
        )


def trace(prepared: Prepared, members: Members, notes: Notes) -> tuple[Members, Paths, Floats]:
    """The sound members with their paths, and all one-step predictions. A series with none gets a random walk."""
    members = take(members, members.weight > NEGLIGIBLE_WEIGHT)
    paths, fitted = _predict(prepared, members, prepared.plan.engine)
    is_finite = np.isfinite(paths.mean + paths.quantile(FARTHEST_BOUND)).all(axis=1)
    runs_away = is_finite & _runs_away(prepared, paths) & prepared.plan.model.is_automatic
    ran_away = np.bincount(members.series[runs_away], minlength=len(prepared.panel)) > 0
    notes.flag(ran_away, "runaway_rejected")
    if not (sound := is_finite & ~runs_away).all():
        members, paths = take(members, sound), take(paths, sound)

    bare = np.bincount(members.series, minlength=len(prepared.panel)) == 0
    if bare.any():
        carried = "so the last value is carried forward"
        notes.explain(bare & ran_away, f"the model ran away from the history, {carried}", "fallback")
        notes.explain(bare & ~ran_away & ~prepared.is_trivial, f"the model could not be fitted, {carried}", "fallback")
        walks = _random_walks(prepared, np.flatnonzero(bare))
        walk_paths, walk_fitted = _predict(prepared, walks, "native")
        members = join([members, walks])
        paths = join([paths, walk_paths.straightened()._replace(first_fitted=walk_paths.first_fitted + fitted.size)])
        fitted = np.concatenate([fitted, walk_fitted])
    return members._replace(weight=normalised(members.weight, members.series)), paths, fitted


def _predict(prepared: Prepared, members: Members, engine: str) -> tuple[Paths, Floats]:
    reach, seasonality, series = prepared.plan.reach, prepared.seasonality, members.series
    lengths = prepared.panel.lengths[series]
    offsets, steps = offsets_of(lengths + reach), np.arange(reach)
    future = (offsets[:-1] + lengths)[:, None] + steps
    effects = prepared.design.effects(series, members.slopes, lengths + reach)
    effect = effects[future]
    predictions, deviation = engine_named(engine).predict(prepared.histories, members, effects, offsets, reach)
    if prepared.plan.method == "average":  # a series that has grown noisier, or calmer, is likely to stay so
        growth = np.ones(series.size)
        recent_spread(predictions, offsets, members, prepared.histories, growth)
        deviation *= growth[:, None]

    ahead = (seasonality.offsets[1:] - reach)[:, None] + steps
    is_adjusted = (members.form == Form.ADJUSTED)[:, None]
    factor = np.where(is_adjusted, seasonality.factors[ahead][series], 1.0)
    centre = predictions[future] * factor + seasonality.terms[ahead][series] * is_adjusted
    transform = np.where(members.form == Form.ROOT, SQRT, prepared.transforms[series])[:, None]
    return Paths(series, transform, centre, deviation * factor, effect, offsets[:-1]), predictions


def _runs_away(prepared: Prepared, paths: Paths) -> Flags:
    """Whether a path leaves the history's range by more than its width, plus an allowance for trend and regressors."""
    low, high = prepared.lowest[paths.series, None], prepared.highest[paths.series, None]
    waited = (prepared.panel.lengths - prepared.lengths)[paths.series, None]
    steps = (waited + np.arange(1, prepared.plan.reach + 1)) / prepared.lengths[paths.series, None]
    allowance = (high - low) * (1 + RUNAWAY_PACE * steps)
    if paths.effect.any():
        allowance += np.abs(paths.effect) * steepness(paths.centre, paths.transform)
    mean = paths.mean
    return np.asarray(((mean > high + allowance) | (mean < low - allowance)).any(axis=1))


def _random_walks(prepared: Prepared, series: Ints) -> Members:
    order = np.tile([0, 1, 0, 0, 0, 0, 1], (series.size, 1))
    slopes = np.zeros((series.size, len(prepared.design.names)))
    walks = blank_members(one_model_each(series, order, 0, Role.SIMPLE, slopes, 0), np.arange(series.size), 0)
    plain, firsts, changes = (
        prepared.histories.forms[Form.PLAIN],
        prepared.panel.offsets[series],
        prepared.lengths[series] - 1,
    )
    earlier = ranges(firsts, changes)
    sigma = root_mean_square_rows(plain[earlier + 1] - plain[earlier], offsets_of(changes))
    return walks._replace(sigma=np.where(np.isfinite(sigma), sigma, LONE_VALUE_SPREAD * np.abs(plain[firsts])))
