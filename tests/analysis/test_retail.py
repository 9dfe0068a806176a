"""The analysis as a user meets it: nights of a retail hierarchy, through the library."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import arimaflow
from arimaflow.samples.examples import retail

SETTINGS = {
    "input": {"id": ["store", "item"], "time": "date", "value": "sales", "exclude": "out_of_stock"},
    "horizon": 7,
    "totals": [3, 7],
    "model": {"regressors": ["price"], "method": "best"},
    "segments": [{"match": {"store": "store_2", "item": "item_1"}, "horizon": 4}],
    "hierarchy": [["store"], ["item"]],
}


@pytest.fixture(scope="module")
def nights():
    sales = retail(2, 4, days=200)
    sales = sales[(sales["store"] != "store_1") | (sales["item"] != "item_3") | (sales["date"] < "2022-03")]
    results = [None]
    for day in ("2022-07-01", "2022-07-02", "2022-07-02", "2022-07-03"):
        known = sales.assign(sales=sales["sales"].where(sales["date"] <= day))
        results.append(arimaflow.forecast(known, previous=results[-1], **SETTINGS))
    return results[1:]


def test_every_aggregate_is_the_sum_of_its_leaves(nights):
    rows = nights[-1].forecasts
    leaves = rows.dropna(subset=["store", "item"])
    assert rows["unique_id"].nunique() == 7 + 2 + 4 + 1
    assert rows.groupby("unique_id").size()[["total", "store=store_1", "item=item_1"]].tolist() == [4, 7, 4]
    for (store, item), own in rows.groupby(["store", "item"], dropna=False):
        below = leaves[(leaves["store"].eq(store) | own["store"].isna().all())]
        below = below[(below["item"].eq(item) | own["item"].isna().all())]
        assert_allclose(own["forecast"], below.groupby("step")["forecast"].sum()[: len(own)])
    assert (np.diff(rows[["lo_95", "lo_80", "forecast", "hi_80", "hi_95"]], prepend=0) >= 0).all()


def test_totals_and_components_agree_with_the_reconciled_forecast(nights):
    result = nights[-1]
    forecast = result.forecasts.set_index(["unique_id", "step"])["forecast"]
    totals = result.totals.set_index(["unique_id", "steps"])["forecast"]
    assert_allclose(totals, forecast.groupby("unique_id").cumsum()[totals.index])
    parts = result.components.groupby(["unique_id", "step"])["value"].sum()
    assert len(parts) > 20
    assert_allclose(parts, forecast[parts.index], atol=1e-9)


def test_the_record_scores_the_reconciled_forecasts_once(nights):
    first, second, rerun, third = nights
    assert rerun.track_record.equals(second.track_record)
    total = second.track_record.set_index("unique_id").loc["total"]
    assert total["forecast"] == first.forecasts.query("unique_id == 'total'")["forecast"].iloc[0]
    assert third.track_record.query("unique_id == 'total'")["n"].tolist() == [2, 1]
    assert all(night.manifest["gate"]["passed"] for night in nights)
