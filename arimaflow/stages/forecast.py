"""The last stage: forecast, and lay everything out as tables."""

import numpy as np
import pyarrow as pa

from arimaflow.data.tables import Tables
from arimaflow.stages.bounds import banded
from arimaflow.stages.calibration import Calibration
from arimaflow.stages.components import components_table
from arimaflow.stages.fit import Fitted
from arimaflow.stages.model_tables import (
    coefficients_table,
    correlations_table,
    models_table,
    ranking,
    stationarity_table,
)
from arimaflow.stages.projection import project
from arimaflow.stages.series_tables import fitted_table, one_step_predictions, series_table
from arimaflow.stages.state import state_table
from arimaflow.stages.totals import totals_table


@np.errstate(all="ignore")
def forecast(stage: Fitted, calibration: Calibration | None) -> Tables:
    """Every table of one group of series."""
    projection, prepared, identified = project(stage), stage.prepared, stage.identified
    panel, plan = prepared.panel, prepared.plan
    factors = (calibration or Calibration()).factors_of(projection)
    ahead, times = panel.calendar.future(panel.origins, plan.horizon)
    by_position = banded(prepared, projection.mean, projection.widths * factors)
    by_step = {name: np.take_along_axis(values, ahead - 1, axis=1) for name, values in by_position.items()}
    keys = panel.keys.take(np.repeat(np.arange(len(panel)), plan.horizon))
    forecasts = {
        **dict(zip(keys.column_names, keys.columns, strict=True)),
        "ds": times,
        "step": np.tile(np.arange(1, plan.horizon + 1), len(panel)),
        **{name: values.ravel() for name, values in by_step.items()},
    }

    ranked = ranking(projection.members)
    models, predictions = models_table(projection, ranked), one_step_predictions(projection)
    tables = {
        "forecasts": pa.table(forecasts),
        "series": series_table(projection, identified, predictions, models, ranked),
        "stationarity": stationarity_table(identified.differenced),
        "correlations": correlations_table(identified),
        "models": models,
        "coefficients": coefficients_table(projection, ranked, models),
        "fitted": fitted_table(projection, predictions),
        "components": components_table(projection, ahead, times, by_step["forecast"]),
        "totals": totals_table(projection, ahead, by_step["forecast"], factors),
    }
    if plan.settings.incremental:
        tables["state"] = state_table(projection, identified.differenced)
    return tables
