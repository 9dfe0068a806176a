"""A forecast broken into its baseline and the part due to each regressor, holiday and long season."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from arimaflow.data.ragged import Flags, Floats, Ints
from arimaflow.stages.arrays import labels
from arimaflow.stages.projection import Projection
from arimaflow.stages.scales import Form, steepness, untransformed

LONGEST_SHORT_SEASON = 24


def components_table(projection: Projection, ahead: Ints, times: pa.Array, forecast: Floats) -> pa.Table:
    """The baseline is what is left, so the parts add up. A holiday has rows only where it has an effect."""
    names, parts, shown = ["baseline"], [forecast.copy()], [np.zeros(forecast.shape, bool)]
    for name, part, applies in (*_regression_parts(projection), *_long_seasons(projection)):
        by_step = np.take_along_axis(part, ahead - 1, axis=1)
        names.append(name)
        parts.append(by_step)
        shown.append(applies[:, None] & ((by_step != 0) | (name in projection.prepared.plan.model.regressors)))
        parts[0] -= by_step * applies[:, None]
        shown[0] |= applies[:, None]
    series, step, component = np.nonzero(np.stack(shown, axis=2))
    return pa.table(
        {
            "unique_id": projection.prepared.panel.keys["unique_id"].take(series),
            "ds": times.take(series * forecast.shape[1] + step),
            "step": step + 1,
            "component": labels(names, component),
            "value": np.stack(parts, axis=2)[series, step, component],
        }
    )


def _regression_parts(projection: Projection) -> Iterator[tuple[str, Floats, Flags]]:
    """On a transformed scale, the whole effect is shared out in proportion."""
    prepared, members, paths = projection.prepared, projection.members, projection.paths
    design, lengths, reach = prepared.design, prepared.panel.lengths[members.series], prepared.plan.reach
    if not members.slopes.any():
        return
    rate = np.ones_like(paths.centre)
    if paths.transform.any():
        whole = paths.mean - untransformed(paths.centre - paths.effect, paths.transform, paths.deviation**2)
        rate = np.where(paths.effect == 0, steepness(paths.centre, paths.transform), whole / paths.effect)
    components = np.array(design.components, object)
    for name in dict.fromkeys(design.components):
        applies = design.columns.active[:, components == name].sum(axis=1) > 0
        if applies.any():
            slopes = members.slopes * (components == name)
            effects = design.effects(members.series, slopes, np.full(lengths.size, reach), lengths)
            yield name, projection.average(effects.reshape(-1, reach) * rate), applies


def _long_seasons(projection: Projection) -> Iterator[tuple[str, Floats, Flags]]:
    """Of the members that decomposition adjusted. In the others, a season is part of the ARIMA baseline."""
    prepared, members, paths = projection.prepared, projection.members, projection.paths
    is_adjusted = (members.form == Form.ADJUSTED)[:, None]
    for cycle, pattern in zip(prepared.plan.cycles, prepared.seasonality.futures, strict=True):
        if cycle > LONGEST_SHORT_SEASON or cycle != prepared.plan.cycles[0]:
            own, multiplies = (
                pattern[members.series] * is_adjusted,
                prepared.seasonality.multiplies[members.series, None],
            )
            level = paths.centre - paths.effect
            without = paths.centre - np.where(multiplies, level * own / (1 + own), own)
            part = projection.average(paths.mean - untransformed(without, paths.transform, paths.deviation**2))
            yield f"season {cycle}", part, np.count_nonzero(part, axis=1) > 0
