"""The models that each method puts forward for a series, and their weights before the fit is seen."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from arimaflow.data.models import Candidates, Role, join, one_model_each, take
from arimaflow.data.ragged import Flags, Floats, Ints, count_rows, ranges, reduce_rows
from arimaflow.stages.difference import Differenced
from arimaflow.stages.preparation import Prepared
from arimaflow.stages.scales import Form

ALL_POINTS = 1 << 40
SEARCH_POINTS = 1000  # orders are compared on this many of the latest periods, or on six seasons if that is more
MEMBER_POINTS = 5000  # and the members of an average are estimated on this many
LONG_LAG_WORK = 2e8  # lag² × periods: what filtering a long seasonal lag may cost, or a tenth of it with gaps
LONG_SEASON = 0.1  # the strength from which a second season must be modelled
FAINT_SEASON = 0.05
WIDE_RANGE = 1.5  # over a narrower one, the square root is all but a straight line
CLOSE_CALL = 0.2  # an ADF p-value under which the undifferenced series is worth a search too
FEWEST_PAIRS = 6  # of values a season apart, to take a seasonal difference
SEARCH_SUFFICES = 150  # periods from which a search is reliable, and the standing trend models fade
DAMPING = 0.97
SMOOTHING = (0, 1, 1, 0, 0, 0, 1)

Prior = Floats | Flags | float


@dataclass(frozen=True, eq=False)
class _Proposer:
    """Makes one candidate for every series. A prior of 0 withdraws it."""

    stage: Differenced
    prepared: Prepared
    p: Ints
    q: Ints

    def one_model(self, role: Role, form: Form, order: tuple, prior: Prior, constant: Flags | int = 0) -> Candidates:
        count = len(self.prepared.panel)
        orders = np.empty((count, len(order)), np.int64)
        for index, field in enumerate(order):
            orders[:, index] = field
        points = max(MEMBER_POINTS, 6 * order[6]) if self.prepared.plan.method == "average" else ALL_POINTS
        candidates = one_model_each(np.arange(count), orders, constant, role, self.prepared.design.slopes, points)
        return candidates._replace(form=np.full(count, form), prior=np.full(count, prior, np.float64))

    def searched(self, form: Form, d: Ints | int, seasonal_d: Ints | int, prior: Prior) -> Candidates:
        prepared, model, lag = self.prepared, self.prepared.plan.model, self.prepared.plan.lag
        seasonal = np.where(prepared.lengths >= 2 * lag + 4, 2 if lag <= 12 else 1, 0) * (lag > 1)
        start = (np.minimum(self.p, 2), d, np.minimum(self.q, 2), 0, seasonal_d, np.minimum(seasonal, 1), lag)
        candidates = self.one_model(Role.SEARCHED, form, start, prior)
        differences = candidates.order[:, 1] + candidates.order[:, 4]
        least, most = np.zeros((2, differences.size, 5), np.int64)
        most[:, :2], most[:, 2:4] = (model.max_p, model.max_q), seasonal[:, None]
        most[:, 4] = (differences < 2) & (model.constant is not False)
        least[:, 4] = most[:, 4] * ((differences == 0) | (model.constant is True))
        is_alone = prepared.design.columns.active.any(axis=1) | (prepared.plan.method == "best")
        points = np.minimum(candidates.fit_points, max(SEARCH_POINTS, 6 * lag))
        return candidates._replace(least=least, most=most, keep=np.where(is_alone, 1, 2), search_points=points)

    def theta(self, prior: Prior) -> Candidates:
        """The Theta method is ARIMA(0,1,1) with half the trend's slope as drift (Hyndman and Billah 2003)."""
        candidates = self.one_model(Role.THETA, Form.ADJUSTED, SMOOTHING, prior)
        if self.prepared.plan.model.constant is False:
            return candidates
        return candidates._replace(drift=_trend_slopes(self.prepared) / 2)

    def damped(self, prior: Prior) -> Candidates:
        """The damped trend is ARIMA(1,1,2) with φ the damping (Gardner and McKenzie 1985)."""
        candidates = self.one_model(Role.DAMPED, Form.ADJUSTED, (1, 1, 2, 0, 0, 0, 1), prior)
        return candidates._replace(held=np.full(candidates.series.size, DAMPING))

    def level(self, memory: float, prior: Prior) -> Candidates:
        """Exponential smoothing is ARIMA(0,1,1) with θ = -memory."""
        candidates = self.one_model(Role.LEVEL, Form.ADJUSTED, SMOOTHING, prior)
        return candidates._replace(held=np.full(candidates.series.size, memory))


def propose(stage: Differenced, p: Ints, q: Ints) -> Candidates:
    """The candidates of every series that needs fitting."""
    prepared, proposer = stage.prepared, _Proposer(stage, stage.prepared, p, q)
    method = {"average": _average, "best": _best, "textbook": _given, "fixed": _given}[prepared.plan.method]
    wanted = ~prepared.is_trivial & ~prepared.memory.kept
    groups = [
        (group, wanted & ~prepared.is_sparse) for group in (_quick if prepared.plan.hurried else method)(proposer)
    ]
    if prepared.is_sparse.any():
        groups += [(group, wanted & prepared.is_sparse) for group in _sparse(proposer)]
    candidates = join([group._replace(prior=group.prior * applies) for group, applies in groups])
    return take(candidates, candidates.prior > 0)


def _given(proposer: _Proposer) -> Iterator[Candidates]:
    plan = proposer.prepared.plan
    p, d, q = plan.model.order or (proposer.p, proposer.stage.d, proposer.q)
    sar, seasonal_d, sma = plan.model.seasonal_order or (0, 0, 0)
    constant = np.asarray(d + seasonal_d <= {"auto": 0, True: 1, False: -1}[plan.model.constant])
    yield proposer.one_model(Role.GIVEN, Form.PLAIN, (p, d, q, sar, seasonal_d, sma, plan.lag), 1.0, constant)


def _quick(proposer: _Proposer) -> Iterator[Candidates]:
    yield proposer.theta(1.0)


def _sparse(proposer: _Proposer) -> Iterator[Candidates]:
    """Smoothing at set speeds: a few sales say too little to estimate one."""
    yield proposer.level(0.8, 1.0)
    yield proposer.level(0.9, 1.0)
    yield proposer.level(0.99, proposer.prepared.lengths > SEARCH_SUFFICES)


def _long_strength(prepared: Prepared) -> Floats:
    """Of the strongest season that the seasonal lag cannot express."""
    beyond_the_lag = np.array(prepared.plan.cycles) != prepared.plan.lag
    return prepared.seasonality.strengths[beyond_the_lag].max(axis=0, initial=0)


def _best(proposer: _Proposer) -> Iterator[Candidates]:
    stage, has_long_season = proposer.stage, _long_strength(proposer.prepared) > LONG_SEASON
    yield proposer.searched(Form.PLAIN, stage.d, stage.seasonal_d, ~has_long_season)
    if has_long_season.any():
        yield proposer.searched(Form.ADJUSTED, np.minimum(stage.d, 1), 0, has_long_season)


def _average(proposer: _Proposer) -> Iterator[Candidates]:
    yield from _searches(proposer)
    yield from _seasonal_differences(proposer)
    if proposer.prepared.plan.model.max_d:
        yield from _smoothers(proposer)


def _searches(proposer: _Proposer) -> Iterator[Candidates]:
    """The tested differences on two scales, one difference of the adjusted series, and the neighbouring d."""
    prepared, stage, max_d = proposer.prepared, proposer.stage, proposer.prepared.plan.model.max_d
    d, seasonal_d = stage.d, stage.seasonal_d
    once = np.minimum(d + seasonal_d, min(max_d, 1))
    is_seasonal = prepared.seasonality.strengths.max(axis=0, initial=0) > FAINT_SEASON
    is_distinct = is_seasonal | (once != d) | (seasonal_d > 0)
    # One step ahead, missing a smooth season hardly shows, so the prior must say it: firmly if no lag has any season.
    unadjusted = (1 - _long_strength(prepared)) ** (0.5 if prepared.plan.lag > 1 else 2)
    unadjusted[unadjusted < 0.02] = 0
    root_prior = 0.5 * _may_take_root(prepared) * unadjusted
    yield proposer.searched(Form.PLAIN, d, seasonal_d, unadjusted - root_prior + ~is_distinct)
    yield proposer.searched(Form.ROOT, d, seasonal_d, root_prior)
    yield proposer.searched(Form.ADJUSTED, once, 0, is_distinct)
    if prepared.plan.has_long_cycle:  # a departure from the usual day or week fades, though hour by hour it persists
        yield proposer.searched(Form.ADJUSTED, 0, seasonal_d, 1.0 * (once > 0))
    if max_d:
        is_close_call = (d == 0) | ((d == 1) & (stage.tests.p_value[0] < CLOSE_CALL))
        yield proposer.searched(Form.PLAIN, (d == 0).astype(np.int64), seasonal_d, 0.5 * is_close_call * unadjusted)


def _seasonal_differences(proposer: _Proposer) -> Iterator[Candidates]:
    """Those that the tests cannot call for: of a series too young to measure its season, and over a long season."""
    prepared, plan, lengths = proposer.prepared, proposer.prepared.plan, proposer.prepared.lengths
    if plan.lag > 1:
        is_young = (lengths >= plan.lag + FEWEST_PAIRS) & (lengths < 2 * plan.lag + FEWEST_PAIRS)
        yield proposer.searched(Form.PLAIN, 0, 1, 3.0 * (is_young & (proposer.stage.seasonal_d == 0)))
    for cycle, strength in zip(plan.cycles, prepared.seasonality.strengths, strict=True):
        if cycle != plan.lag:
            has_gaps = count_rows(~prepared.histories.known, prepared.panel.offsets) > 0
            is_affordable = cycle**2 * lengths * np.where(has_gaps, 10, 1) < LONG_LAG_WORK
            prior = 2.0 * ((strength > LONG_SEASON) & is_affordable)
            yield proposer.one_model(Role.GIVEN, Form.PLAIN, (2, 0, 1, 0, 1, 1, cycle), prior)


def _smoothers(proposer: _Proposer) -> Iterator[Candidates]:
    """The ARIMA twins of the smoothing methods, which are hard to beat on short series."""
    stage, prepared = proposer.stage, proposer.prepared
    wanders = np.where(stage.d + stage.seasonal_d > 0, 1.0, 0.3)
    trend = wanders * np.minimum(SEARCH_SUFFICES / prepared.lengths, 1)
    yield proposer.theta(trend)
    yield proposer.damped(trend)
    yield proposer.level(0.8, wanders)
    if prepared.plan.model.constant is not False:
        yield proposer.one_model(Role.DRIFT, Form.ADJUSTED, (0, 1, 0, 0, 0, 0, 1), trend, constant=1)
        yield proposer.one_model(Role.DRIFT, Form.ADJUSTED, SMOOTHING, trend / 2, constant=1)


def _may_take_root(prepared: Prepared) -> Flags:
    is_negative = (prepared.histories.forms[Form.PLAIN] < 0) & prepared.histories.known
    has_regression = prepared.design.columns.active.any(axis=1)
    is_wanted = (prepared.highest > WIDE_RANGE * prepared.lowest) & (prepared.plan.model.transform == "auto")
    return (count_rows(is_negative, prepared.panel.offsets) == 0) & ~has_regression & is_wanted


def _trend_slopes(prepared: Prepared) -> Floats:
    """Least squares on time, of the adjusted series less its regression."""
    panel, forms = prepared.panel, prepared.histories.forms
    values = forms[Form.ADJUSTED] - (forms[Form.PLAIN] - prepared.residual)
    n = panel.lengths.astype(np.float64)
    centred = ranges(0, panel.lengths) - np.repeat((n - 1) / 2, panel.lengths)
    return reduce_rows(np.add, centred * values, panel.offsets) / np.maximum(n * (n * n - 1) / 12, 1)
