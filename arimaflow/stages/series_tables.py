"""The tables that account for every input series and every observation."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arimaflow.data.models import Role
from arimaflow.data.orders import FIELDS, SHAPE_FIELDS
from arimaflow.data.ragged import Floats, Ints, count_rows, mean_rows, owners, ranges, root_mean_square_rows
from arimaflow.kernels.correlation import ljung_box
from arimaflow.kernels.pooling import average_rows
from arimaflow.stages.arrays import labels, numbers
from arimaflow.stages.changes import typical_changes
from arimaflow.stages.identify import Identified
from arimaflow.stages.memory import UPDATES
from arimaflow.stages.notes import STATUSES
from arimaflow.stages.projection import Projection
from arimaflow.stages.scales import Form, untransformed


def one_step_predictions(projection: Projection) -> Floats:
    """The members' weighted mean for each modelled value, on the data's scale."""
    prepared, members, panel = projection.prepared, projection.members, projection.prepared.panel
    forms = len(prepared.histories.forms)
    sums, weights = np.zeros((2, forms, panel.values.size))
    average_rows(projection.one_step, projection.paths.first_fitted, members, panel.offsets, sums, weights)
    past = ranges(prepared.seasonality.offsets[:-1], panel.lengths)
    total = sums[Form.PLAIN] + sums[Form.ADJUSTED] * prepared.seasonality.factors[past]
    total += weights[Form.ADJUSTED] * prepared.seasonality.terms[past]
    if forms > Form.ROOT:
        total += sums[Form.ROOT].clip(0) ** 2 / np.maximum(weights[Form.ROOT], 1e-300)
    return untransformed(total / weights.sum(axis=0) + prepared.shifts, np.repeat(prepared.transforms, panel.lengths))


def fitted_table(projection: Projection, predictions: Floats) -> pa.Table:
    """Every period of every series, with the user's own values."""
    prepared = projection.prepared
    selection, source = prepared.selection, prepared.selection.source
    fitted, anomaly = predictions, prepared.spikes
    if prepared.panel is not source:
        modelled = ranges(source.offsets[selection.rows] + selection.skipped, prepared.panel.lengths)
        fitted, anomaly = np.full(source.values.size, np.nan), np.zeros(source.values.size, bool)
        fitted[modelled], anomaly[modelled] = predictions, prepared.spikes
    table = pa.table(
        {
            "unique_id": source.keys["unique_id"].take(owners(source.lengths)),
            "ds": source.calendar.times(source.positions),
            "y": numbers(source.values),
            "fitted": numbers(fitted),
            "residual": numbers(source.values - fitted),
            "anomaly": anomaly,
        }
    )
    if source.calendar.feels_clock_changes:  # an hour that the clocks skipped never happened
        return table.filter(~(source.calendar.clock_changes(source.positions)[0] & np.isnan(source.values)))
    return table


def series_table(
    projection: Projection, stage: Identified, predictions: Floats, models: pa.Table, ranked: Ints
) -> pa.Table:
    """One row for each input series. The columns that describe a model are null where there is none."""
    prepared, plan = projection.prepared, projection.prepared.plan
    selection, source, offsets = prepared.selection, prepared.selection.source, prepared.panel.offsets
    notes = selection.notes.take()
    notes.status[selection.rows], notes.reasons[selection.rows] = projection.notes.status, projection.notes.reasons
    notes.flags[selection.rows] = projection.notes.flags

    leaders = ranked[projection.member_offsets[:-1]]
    leading = models.select(["model", *FIELDS, "scale", "loglik", "aicc"]).take(projection.member_offsets[:-1])
    season = round(plan.seasons[0]) if plan.seasons else 1
    is_simple = (projection.members.role[leaders] == Role.SIMPLE) | (plan.hurried & ~prepared.memory.kept)
    residuals = np.where(prepared.histories.known & ~prepared.spikes, prepared.panel.values - predictions, np.nan)
    strengths = prepared.seasonality.strengths
    modelled = pa.table(
        {
            "method": labels([plan.method, "sparse", "simple"], np.where(is_simple, 2, prepared.is_sparse)),
            **dict(zip(leading.column_names, leading.columns, strict=True)),
            "season": pc.if_else(pc.equal(leading["season"], 1), season if plan.cycles else 1, leading["season"]),
            "members": np.diff(projection.member_offsets),
            "ljung_box_p": numbers(_ljung_box(residuals, offsets, plan.lag, projection.members.order[leaders])),
            "seasonal_strength": numbers(strengths[0] if len(strengths) else np.full(leaders.size, np.nan)),
            "pacf_cutoff": stage.pacf_cutoff,
            "acf_cutoff": stage.acf_cutoff,
            "n_anomalies": count_rows(prepared.spikes, offsets),
            "residual_rmse": numbers(root_mean_square_rows(residuals, offsets)),
        }
    )
    place, update = np.full(len(source), -1), np.zeros(len(source), np.int64)
    place[selection.rows], update[selection.rows] = np.arange(selection.rows.size), prepared.memory.update
    modelled = modelled.take(pa.array(place, mask=place < 0))
    observations = count_rows(np.isfinite(source.known_values), source.offsets)
    return pa.table(
        {
            **dict(zip(source.keys.column_names, source.keys.columns, strict=True)),
            "status": labels(STATUSES, notes.status),
            "reason": pa.array(notes.reasons, pa.string()),
            "flags": pa.array(notes.flags, pa.string()),
            "segment": labels([plan.segment], np.zeros(len(source), np.int64)),
            **dict(zip(modelled.column_names, modelled.columns, strict=True)),
            "n_obs": observations,
            "n_missing": source.lengths - observations,
            "origin": source.calendar.times(source.origins).take(
                pa.array(np.arange(len(source)), mask=source.lengths == 0)
            ),
            "size": numbers(mean_rows(np.abs(source.known_values), source.offsets)),
            "naive_mae": numbers(typical_changes(source, season)[0]),
            "update": labels(UPDATES, update),
        }
    )


def _ljung_box(residuals: Floats, offsets: Ints, lag: int, orders: Ints) -> Floats:
    """Over two seasons or ten lags, and at most a fifth of the series (Hyndman and Athanasopoulos 2021, 5.4)."""
    lengths, terms = np.diff(offsets), orders[:, SHAPE_FIELDS].sum(axis=1)
    lags = np.maximum(np.minimum(2 * lag if lag > 1 else 10, lengths // 5), terms + 3)
    p_values = np.full(lengths.size, np.nan)
    ljung_box(residuals, offsets, lags, terms, np.empty(lengths.max(initial=0)), p_values)
    return p_values
