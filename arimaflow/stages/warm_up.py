"""Small jobs whose only purpose is to make the kernels compile."""

import numpy as np
import pyarrow as pa

from arimaflow.data.calendar import Calendar
from arimaflow.data.panel import Panel, Regressors
from arimaflow.data.settings import Settings
from arimaflow.data.settings.model import ModelSettings
from arimaflow.stages.batch import model_batch
from arimaflow.stages.difference import difference
from arimaflow.stages.identify import identify
from arimaflow.stages.memory import Memory
from arimaflow.stages.plan import split_by_segment


def use_every_kernel() -> None:
    """Model one small series that needs them all. Its regression calls for the estimator first."""
    model_batch(_small_panel(), Settings(horizon=1, totals=[1], model=ModelSettings(regressors=["x"])), None)


def use_testing_kernels() -> None:
    """Clean, decompose and test one small series, and estimate nothing."""
    ((panel, plan),) = split_by_segment(_small_panel(), Settings(horizon=1))
    identify(difference(panel, plan, Memory.blank(1)))


def _small_panel() -> Panel:
    values, nothing = np.sin(np.arange(40.0)), np.array([""], object)
    values[5] = np.nan
    regressors = Regressors(("x",), ("x",), np.cos(np.arange(41.0) ** 2)[None], 1)
    keys, offsets = pa.table({"unique_id": ["a"]}), np.array([0, values.size])
    return Panel(keys, values, offsets, offsets[:1], Calendar("D"), nothing, nothing, regressors=regressors)
