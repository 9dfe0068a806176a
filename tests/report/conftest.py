import numpy as np
import pandas as pd
import pytest

import arimaflow

AWKWARD_IDS = [
    "</script><img src=x onerror=\"document.title='ran'\">",
    '=HYPERLINK("x") & 100% #1',
    "../../up/$a_$",
    "北京/饺子",
    "001",
]


def seasonal_sales(ids, months, seed=0):
    """Monthly series, each larger than the one before."""
    random = np.random.default_rng(seed)
    season = 1 + 0.2 * np.sin(np.arange(months) * np.pi / 6)
    values = (100 + 10 * np.arange(len(ids)))[:, None] * season * random.normal(1, 0.02, (len(ids), months))
    keys = pd.MultiIndex.from_product([ids, pd.date_range("2015-01-01", periods=months, freq="MS")])
    return keys.to_frame(index=False, name=["unique_id", "ds"]).assign(y=values.ravel().round(2))


@pytest.fixture(scope="session")
def sales():
    return seasonal_sales


@pytest.fixture(scope="session")
def awkward_ids():
    return AWKWARD_IDS


@pytest.fixture(scope="session")
def morning(tmp_path_factory):
    """The third published run of a panel in which several things have gone wrong, one to each named series."""
    ids = [*(f"item {number}" for number in range(1, 26)), *AWKWARD_IDS, "tripled", "spiked", "ended", "new", "blank"]
    data = seasonal_sales(ids, 96).set_index(["unique_id", "ds"])["y"]
    names, months = (data.index.get_level_values(level) for level in (0, 1))
    data[(names == "blank")] = np.nan
    data[("spiked", "2022-08-01")] *= 4
    data = data[~((names == "ended") & (months >= "2018-01-01")) & ~((names == "new") & (months < "2022-11-01"))]
    output = tmp_path_factory.mktemp("report") / "out"
    last = None
    for end in ("2022-10-01", "2022-11-01"):
        last = arimaflow.forecast(data.reset_index().query(f"ds < {end!r}"), horizon=12, previous=last).write(output)
    data["tripled"] = 3 * data["tripled"].to_numpy()
    return arimaflow.forecast(data.reset_index(), horizon=12, totals=[3], previous=last).write(output)
