import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.arima_process import arma_acovf

from arimaflow.data.errors import ConfigError
from arimaflow.samples import examples, simulation
from arimaflow.samples.simulation import simulate, write_simulation


def paths(series, length, **model):
    return simulate(series, length, **model)["y"].to_numpy().reshape(series, length)


@pytest.mark.parametrize(
    ("model", "ar", "ma"),
    [
        ({}, [1], [1]),
        ({"ar": [0.99]}, [1, -0.99], [1]),
        ({"ma": [0.5, -0.3]}, [1], [1, 0.5, -0.3]),
        ({"ar": [0.5], "sar": [0.6], "sma": [0.3], "season": 4}, [1, -0.5, 0, 0, -0.6, 0.3], [1, 0, 0, 0, 0.3]),
    ],
)
def test_series_have_the_models_autocovariances_from_their_first_point(model, ar, ma):
    y = paths(40_000, 8, sigma=2, **model)
    expected = arma_acovf(ar, ma, 8, sigma2=4)
    assert_allclose((y * y[:, :1]).mean(axis=0), expected, atol=0.03 * expected[0])  # four standard errors


def test_differencing_undoes_d_and_D():
    stationary = paths(3, 40, ma=[0.4], season=4)
    y = np.diff(paths(3, 40, ma=[0.4], season=4, d=1, D=1))
    assert_allclose(y[:, 4:] - y[:, :-4], stationary[:, 5:], atol=1e-9)


def test_mean_and_drift_add_a_line():
    assert_allclose(paths(1, 5, d=1, mean=10, drift=2) - paths(1, 5, d=1), [[10, 12, 14, 16, 18]])


def test_a_series_depends_on_the_seed_but_not_on_the_count_or_the_chunks(monkeypatch):
    few = paths(3, 10, ar=[0.5], seed=4)
    monkeypatch.setattr(simulation, "CHUNK_POINTS", 25)
    assert_allclose(paths(12, 10, ar=[0.5], seed=4)[:3], few)
    assert not np.allclose(paths(3, 10, ar=[0.5], seed=5), few)


@pytest.mark.parametrize("name", ["y.csv", "y.parquet"])
def test_a_file_holds_what_simulate_gives(tmp_path, monkeypatch, name):
    monkeypatch.setattr(simulation, "CHUNK_POINTS", 25)
    write_simulation(tmp_path / name, 11, 10, frequency="MS")
    written = pd.read_csv(tmp_path / name, parse_dates=["ds"]) if "csv" in name else pd.read_parquet(tmp_path / name)
    pd.testing.assert_frame_equal(written, simulate(11, 10, frequency="MS"), check_dtype=False)
    assert written["unique_id"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("model", "named"),
    [
        ({"ar": [1.0]}, "`ar` is not stationary"),
        ({"sma": [0.5]}, "need a `season`"),
        ({"frequency": "fortnightly"}, "`frequency`"),
        ({"series": 0}, "series"),
        ({"phi": [0.5]}, "phi"),
    ],
)
def test_a_bad_model_is_refused_by_name(model, named):
    with pytest.raises(ConfigError, match=named):
        simulate(**model)


def test_the_samples_are_ordinary_long_files(tmp_path):
    demo, retail, hourly = map(pd.read_csv, examples.write_samples(tmp_path))
    assert demo["series"].nunique() == 24
    assert demo.iloc[0].tolist() == ["airline_passengers", "1949-01-01", 112]
    assert demo["month"].max() == "2016-05-01"
    future = retail[retail["sales"].isna()]
    assert len(future) == 36 * 28 and future["price"].notna().all()
    assert (retail.loc[retail["out_of_stock"] == 1, "sales"] == 0).all()
    assert hourly["load"].isna().sum() == 4 * 48 and hourly["temperature"].notna().all()
