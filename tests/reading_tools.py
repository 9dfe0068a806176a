"""Short ways to read something and look at the result."""

import numpy as np
import pandas as pd

from arimaflow.data.settings import Settings
from arimaflow.reading import open_source


def read(data, top=None, **settings):
    """Keywords are `input` settings; `top` holds any others."""
    return open_source(Settings.model_validate({"horizon": 3, "input": settings, **(top or {})}), data)


def read_text(folder, text, **settings):
    path = folder / "data.csv"
    path.write_text(text, encoding="utf-8")
    return read(path, **settings)


def whole(source):
    return source.sample(source.series_count)


def values_by_series(source):
    panel = whole(source)
    ids = panel.keys["unique_id"].to_pylist()
    return {key: panel.values[panel.offsets[n] : panel.offsets[n + 1]].tolist() for n, key in enumerate(ids)}


def repairs_of(source):
    """Each repair as one line of text."""
    return "\n".join("{unique_id}: {count} {what}: {where}".format(**row) for row in source.repairs.to_pylist())


def rows(times, y=None, name="a", **columns):
    """A tidy series, by default of values that no rule takes for small counts."""
    y = 100.5 + np.arange(len(times)) if y is None else y
    return pd.DataFrame({"unique_id": name, "ds": times, "y": y, **columns})


def days(count, start="2024-01-01"):
    return pd.date_range(start, periods=count)


def tidy_panel(series=3, length=20):
    return pd.concat(
        [rows(days(length), 100.5 * n + np.arange(length), f"s{n:03}") for n in range(series)], ignore_index=True
    )
