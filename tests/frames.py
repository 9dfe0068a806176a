"""Small inputs for the tests of the stages."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import arimaflow


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def frame_of(y, name="a", freq="MS", start="2015-01-01", **columns):
    ds = pd.date_range(start, periods=len(y), freq=freq) if freq else np.arange(len(y))
    return pd.DataFrame({"unique_id": name, "ds": ds, "y": np.asarray(y, float), **columns})


def panel_of(rows, freq=None):
    return pd.concat([frame_of(y, f"s{index:04}", freq) for index, y in enumerate(rows)], ignore_index=True)


def arima_rows(count, n, seed=0):
    """AR, MA, IMA, ARI and random-walk series in turn."""
    kinds = [([1], [1, -0.7]), ([1, 0.5], [1]), ([1, -0.5], [1, -1]), ([1], [1, -1.5, 0.5]), ([1], [1, -1])]
    shocks = np.random.default_rng(seed).normal(size=(count, n + 100))
    return np.array([500 + lfilter(*kinds[index % 5], row)[100:] for index, row in enumerate(shocks)])


def forecast(data, horizon=12, **settings):
    """Forecast, and hold the result to what every result promises."""
    result = arimaflow.forecast(data, horizon=horizon, **settings)
    if "levels" not in settings:
        bands = result.forecasts[["lo_95", "lo_80", "forecast", "hi_80", "hi_95"]].to_numpy(float)
        assert np.isfinite(bands).all() and (np.diff(bands, axis=1) >= 0).all()
    assert len(result.series) == data["unique_id"].nunique()
    assert (result.series.query("status != 'ok'")["reason"] != "").all()
    assert not result.series["reason"].str.startswith("error").any()
    np.testing.assert_allclose(result.models.groupby("unique_id")["weight"].sum(), 1)
    return result


def path_of(data, horizon=12, **settings):
    return forecast(data, horizon, **settings).forecasts["forecast"].to_numpy()
