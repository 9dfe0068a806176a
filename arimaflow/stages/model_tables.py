"""The tables that say why each series got its models, and what they are."""

import numpy as np
import pyarrow as pa

from arimaflow.data.models import Members, Role
from arimaflow.data.orders import FIELDS, SHAPE_FIELDS, TERM_PREFIXES, name_of
from arimaflow.data.ragged import Ints, ranges
from arimaflow.stages.arrays import labels, numbers
from arimaflow.stages.difference import Differenced
from arimaflow.stages.identify import Identified
from arimaflow.stages.projection import Projection
from arimaflow.stages.scales import TRANSFORMS, Form


def stationarity_table(stage: Differenced) -> pa.Table:
    """Every unit-root test that was made."""
    tests = stage.tests
    series, d = np.nonzero(tests.tried.T)
    return pa.table(
        {
            "unique_id": stage.prepared.panel.keys["unique_id"].take(series),
            "d": d,
            "D": stage.seasonal_d[series],
            "season": np.full(d.size, stage.prepared.plan.lag),
            "statistic": numbers(tests.statistic[d, series]),
            "p_value": numbers(tests.p_value[d, series]),
            "lags": numbers(tests.lags[d, series]).cast(pa.int64()),
            "kpss_statistic": numbers(tests.kpss_statistic[d, series]),
            "kpss_p_value": numbers(tests.kpss_p_value[d, series]),
            "chosen": d == stage.d[series],
        }
    )


def correlations_table(stage: Identified) -> pa.Table:
    """The ACF and PACF."""
    present = np.isfinite(stage.acf)
    series, lag = np.nonzero(present)
    return pa.table(
        {
            "unique_id": stage.differenced.prepared.panel.keys["unique_id"].take(series),
            "lag": lag + 1,
            "acf": stage.acf[present],
            "pacf": stage.pacf[present],
            "bound": stage.bound[series],
        }
    )


def ranking(members: Members) -> Ints:
    """The members of each series, heaviest first."""
    return np.lexsort((-members.weight, members.series))


def models_table(projection: Projection, ranked: Ints) -> pa.Table:
    """Every member."""
    members, prepared = projection.members, projection.prepared
    orders = members.order[ranked]
    orders[~orders[:, 3:6].any(axis=1), 6] = 1
    _, firsts, codes = np.unique(orders @ 128 ** np.arange(7), return_index=True, return_inverse=True)
    scales = [*TRANSFORMS, "adjusted", *(f"{name} adjusted" for name in TRANSFORMS[1:])]
    seasonality = prepared.seasonality
    is_adjusted = (members.form == Form.ADJUSTED) & (seasonality.self_weight[members.series] > 0)
    return pa.table(
        {
            "unique_id": prepared.panel.keys["unique_id"].take(members.series),
            "member": ranges(0, np.diff(projection.member_offsets)),
            "model": labels([name_of(order) for order in orders[firsts]], codes),
            "weight": members.weight[ranked],
            "role": labels([role.name.lower() for role in Role], members.role[ranked]),
            **dict(zip(FIELDS, orders.T, strict=True)),
            "scale": labels(scales, (projection.paths.transform[:, 0] + len(TRANSFORMS) * is_adjusted)[ranked]),
            "loglik": numbers(members.loglik[ranked]),
            "aicc": numbers(np.where(np.isfinite(members.aicc), members.aicc, np.nan)[ranked]),
            "sigma2": members.sigma[ranked] ** 2,
        }
    )


def coefficients_table(projection: Projection, ranked: Ints, models: pa.Table) -> pa.Table:
    """Every term of every member."""
    members, design = projection.members, projection.prepared.design
    orders, width = members.order[ranked], members.coefficients.shape[1]
    names = [f"{prefix}{lag}" for prefix in TERM_PREFIXES for lag in range(1, width + 1)] + ["mean", "drift"]
    shapes = orders[:, SHAPE_FIELDS]
    is_coefficient = np.arange(width) < shapes.sum(axis=1, keepdims=True)
    terms = np.zeros(is_coefficient.shape, np.int64)
    terms[is_coefficient] = ranges(np.tile(np.arange(4) * width, len(shapes)), shapes.ravel())
    constants = 4 * width + (orders[:, 1] + orders[:, 4] > 0)
    regressors = np.broadcast_to(len(names) + np.arange(len(design.names)), members.slopes.shape)

    estimated = design.columns.active[members.series] & (members.slopes[ranked] != 0)
    present = np.column_stack([is_coefficient, np.isfinite(members.constant[ranked]), estimated])
    estimates = np.column_stack([members.coefficients, members.constant, members.slopes])[ranked]
    errors = np.column_stack([members.coefficient_errors, members.constant_error, members.slope_errors[:, :-1]])[ranked]
    keys = models.select(["unique_id", "member", "model"]).take(np.nonzero(present)[0])
    return pa.table(
        {
            **dict(zip(keys.column_names, keys.columns, strict=True)),
            "term": labels(names + design.names, np.column_stack([terms, constants, regressors])[present]),
            "estimate": estimates[present],
            "std_error": numbers(errors[present]),
        }
    )
