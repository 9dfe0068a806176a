import numpy as np
import pyarrow as pa
import pytest

from arimaflow.data.calendar import Calendar
from arimaflow.data.panel import Panel
from arimaflow.data.ragged import offsets_of


@pytest.fixture
def make_panel():
    """A Panel on integer time from {id: values}. With `columns`, an id such as N/1 is split into them."""

    def make(series, columns=(), starts=0, problems=None, **fields):
        keys = {"unique_id": list(series)}
        keys |= {column: [name.split("/")[place] for name in series] for place, column in enumerate(columns)}
        return Panel(
            pa.table(keys),
            np.concatenate([np.asarray(values, float) for values in series.values()]),
            offsets_of(np.array([len(values) for values in series.values()])),
            np.zeros(len(series), np.int64) + starts,
            Calendar(),
            np.array([(problems or {}).get(name, "") for name in series], object),
            np.full(len(series), "", object),
            **fields,
        )

    return make


@pytest.fixture
def make_forecasts():
    """A `forecasts` table from {id: path}, with intervals of ±1 and ±2."""

    def make(paths):
        forecast = np.concatenate([np.asarray(path, float) for path in paths.values()] or [[]])
        steps = pa.array([step + 1 for path in paths.values() for step in range(len(path))], pa.int64())
        ids = pa.array([name for name, path in paths.items() for _ in path], pa.string())
        bounds = {"lo_80": forecast - 1, "hi_80": forecast + 1, "lo_95": forecast - 2, "hi_95": forecast + 2}
        return pa.table({"unique_id": ids, "ds": steps, "step": steps, "forecast": forecast} | bounds)

    return make
