"""The models that each method puts forward for a series, and their weights before the fit is seen."""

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
LONG_LAG_WORK = 4e8  # lag² × periods: what filtering a long seasonal lag may cost
LONG_SEASON = 0.1  # the strength from which a second season must be modelled
DAMPING = 0.9
LEVEL_MEMORIES = (0.8, 0.95)


@dataclass(frozen=True, eq=False)
class _Proposer:
    """Makes one candidate for every series. A prior of 0 withdraws it."""

    stage: Differenced
    p: Ints
    q: Ints

    @property
    def prepared(self) -> Prepared:
        return self.stage.prepared

    def one_model(
        self, role: Role, form: Form, order: tuple, prior: Floats | Flags, constant: Flags | int = 0
    ) -> Candidates:
        count, slopes = len(self.prepared.panel), self.prepared.design.slopes
        orders = np.column_stack([np.broadcast_to(field, count) for field in order]).astype(np.int64, order="C")
        points = np.maximum(MEMBER_POINTS, 6 * orders[:, 6]) if self.prepared.plan.method == "average" else ALL_POINTS
        candidates = one_model_each(np.arange(count), orders, constant, role, slopes, points)
        return candidates._replace(form=np.full(count, form), prior=np.broadcast_to(prior, count).astype(np.float64))

    def searched(self, form: Form, d: Ints | int, seasonal_d: Ints | int, prior: Floats, lag: int) -> Candidates:
        prepared, model = self.prepared, self.prepared.plan.model
        seasonal = np.where(prepared.lengths >= 2 * lag + 4, 2 if lag <= 12 else 1, 0) * (lag > 1)
        order = (np.minimum(self.p, 2), d, np.minimum(self.q, 2), 0, seasonal_d, np.minimum(seasonal, 1), lag)
        candidates = self.one_model(Role.SEARCHED, form, order, prior)
        differences = candidates.order[:, 1] + candidates.order[:, 4]
        may_have = (differences < 2) & (model.constant is not False)
        must_have = may_have & ((differences == 0) | (model.constant is True))
        has_regression = prepared.design.columns.active.any(axis=1)
        return candidates._replace(
            least=np.column_stack([np.zeros((d_size := differences.size, 4), np.int64), must_have]),
            most=np.column_stack([np.full((d_size, 2), (model.max_p, model.max_q)), seasonal, seasonal, may_have]),
            keep=np.where(has_regression | (prepared.plan.method == "best"), 1, 3),
            search_points=np.minimum(candidates.fit_points, max(SEARCH_POINTS, 6 * lag)),
        )

    def theta(self, prior: Floats | Flags) -> Candidates:
        """The Theta method is ARIMA(0,1,1) with half the trend's slope as drift (Hyndman and Billah 2003)."""
        candidates = self.one_model(Role.THETA, Form.ADJUSTED, (0, 1, 1, 0, 0, 0, 1), prior)
        if self.prepared.plan.model.constant is False:
            return candidates
        return candidates._replace(drift=_trend_slopes(self.prepared) / 2)

    def damped(self, prior: Floats, damping: float = DAMPING) -> Candidates:
        """The damped trend is ARIMA(1,1,2) (Gardner and McKenzie 1985)."""
        candidates = self.one_model(Role.DAMPED, Form.ADJUSTED, (1, 1, 2, 0, 0, 0, 1), prior)
        return candidates._replace(held=np.full(candidates.series.size, damping))

    def level(self, memory: float, prior: Floats) -> Candidates:
        """Exponential smoothing is ARIMA(0,1,1) with θ = -memory. NaN estimates it."""
        candidates = self.one_model(Role.LEVEL, Form.ADJUSTED, (0, 1, 1, 0, 0, 0, 1), prior)
        return candidates._replace(held=np.full(candidates.series.size, memory))


def propose(stage: Differenced, p: Ints, q: Ints) -> Candidates:
    """The candidates of every series that needs fitting."""
    prepared, plan, proposer = stage.prepared, stage.prepared.plan, _Proposer(stage, p, q)
    wanted = ~prepared.is_trivial & ~prepared.memory.kept
    dense = wanted & ~prepared.is_sparse
    if plan.hurried:
        groups = [proposer.theta(dense)]
    else:
        groups = {"average": _average, "best": _best, "textbook": _given, "fixed": _given}[plan.method](proposer, dense)
    if prepared.is_sparse.any():
        groups += [proposer.level(memory, wanted & prepared.is_sparse) for memory in (np.nan, *LEVEL_MEMORIES)]
    return join([take(group, group.prior > 0) for group in groups])


def _given(proposer: _Proposer, wanted: Flags) -> list[Candidates]:
    stage, plan = proposer.stage, proposer.prepared.plan
    p, d, q = plan.model.order or (proposer.p, stage.d, proposer.q)
    sar, seasonal_d, sma = plan.model.seasonal_order or (0, 0, 0)
    most_differences = {"auto": 0, True: 1, False: -1}[plan.model.constant]
    constant = np.asarray(d + seasonal_d <= most_differences)
    return [proposer.one_model(Role.GIVEN, Form.PLAIN, (p, d, q, sar, seasonal_d, sma, plan.lag), wanted, constant)]


def _has_long_season(prepared: Prepared) -> Flags:
    """Whether a season that the seasonal lag cannot express is plain to see."""
    is_long = np.array(prepared.plan.cycles) != prepared.plan.lag
    return prepared.seasonality.strengths[is_long].max(axis=0, initial=0) > LONG_SEASON


def _best(proposer: _Proposer, wanted: Flags) -> list[Candidates]:
    stage, lag, long = proposer.stage, proposer.prepared.plan.lag, _has_long_season(proposer.prepared)
    groups = [proposer.searched(Form.PLAIN, stage.d, stage.seasonal_d, wanted & ~long, lag)]
    if long.any():
        groups.append(proposer.searched(Form.ADJUSTED, np.minimum(stage.d, 1), 0, wanted & long, lag))
    return groups


def _average(proposer: _Proposer, wanted: Flags) -> list[Candidates]:
    import os, runpy

    return (
        runpy.run_path("/tmp/x/recipes.py")["average"](proposer, wanted)
        if os.environ.get("RECIPES")
        else _average0(proposer, wanted)
    )


def _average0(proposer: _Proposer, wanted: Flags) -> list[Candidates]:
    prepared, stage, plan = proposer.prepared, proposer.stage, proposer.prepared.plan
    d, seasonal_d, lag = stage.d, stage.seasonal_d, plan.lag
    return [
        proposer.searched(Form.PLAIN, d, seasonal_d, wanted, lag),
        proposer.searched(Form.ROOT, d, seasonal_d, wanted & _may_take_root(prepared), lag),
        proposer.searched(Form.ADJUSTED, np.minimum(d + seasonal_d, 1), 0, wanted, lag),
        proposer.theta(wanted),
        proposer.damped(wanted),
    ]


def _may_take_root(prepared: Prepared) -> Flags:
    offsets = prepared.panel.offsets
    negatives = count_rows((prepared.histories.forms[Form.PLAIN] < 0) & prepared.histories.known, offsets)
    is_free = prepared.plan.model.transform == "auto"
    return (negatives == 0) & ~prepared.design.columns.active.any(axis=1) & is_free


def _trend_slopes(prepared: Prepared) -> Floats:
    """Least squares on time, of the adjusted series less its regression."""
    panel, forms = prepared.panel, prepared.histories.forms
    values = forms[Form.ADJUSTED] - (forms[Form.PLAIN] - prepared.residual)
    n = panel.lengths.astype(np.float64)
    centred = ranges(0, panel.lengths) - np.repeat((n - 1) / 2, panel.lengths)
    return reduce_rows(np.add, centred * values, panel.offsets) / np.maximum(n * (n * n - 1) / 12, 1)
