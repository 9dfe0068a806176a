import json
import subprocess
import sys

import pandas as pd
import pytest
from nights import assert_same_tables, daily_panel, latest
from pandas.testing import assert_frame_equal

import arimaflow

READING = {"id": "shop", "time": "day", "value": "sales"}
STORES = {"input": READING | {"id": ["region", "shop"]}, "hierarchy": [["region"]], "totals": [3]}


def forecast(data, **settings):
    return arimaflow.forecast(data, **{"horizon": 7, "input": READING} | settings)


@pytest.fixture(scope="module")
def result():
    return forecast(daily_panel())


def test_a_forecast_has_its_tables_and_leaves_the_data_alone():
    panel = daily_panel()
    result = forecast(panel)
    assert_frame_equal(panel, daily_panel())
    assert result.forecasts.groupby("unique_id").size().tolist() == [7] * 12
    assert result.series["status"].tolist() == ["ok"] * 12
    assert len(result.fitted) == len(panel)
    assert result.forecasts is result.forecasts
    assert result.manifest["counts"]["ok"] == 12
    assert {"read", "difference", "identify", "fit", "forecast"} <= result.manifest["timings"].keys()
    with pytest.raises(AttributeError, match="no table `accuracy`"):
        _ = result.accuracy


@pytest.mark.parametrize("settings", [{}, STORES], ids=["flat", "hierarchy"])
@pytest.mark.parametrize("execution", [{"workers": 2, "batch_size": 5}, {"workers": 1, "batch_size": 1}])
def test_tables_depend_on_neither_workers_batches_nor_row_order(settings, execution):
    shuffled = daily_panel().sample(frac=1, random_state=0)
    assert_same_tables(forecast(daily_panel(), **settings), forecast(shuffled, execution=execution, **settings))


def test_a_path_loads_and_forecasts_like_a_frame(result, tmp_path):
    daily_panel().to_parquet(tmp_path / "sales.parquet")
    loaded = arimaflow.load(tmp_path / "sales.parquet", **READING)
    assert loaded["y"].tolist() == daily_panel()["sales"].tolist()
    assert_same_tables(forecast(tmp_path / "sales.parquet"), result)


def test_a_written_result_opens_the_same(result, tmp_path):
    result.write(tmp_path)
    assert_same_tables(arimaflow.open_run(tmp_path), result)
    assert_frame_equal(pd.read_parquet(tmp_path / "latest/forecasts"), result.forecasts)
    assert json.loads((tmp_path / "latest/manifest.json").read_text())["run"] == latest(tmp_path)
    assert "shop003" in (tmp_path / "latest/report.html").read_text()


def test_a_result_shows_itself(result):
    assert "12" in repr(result) and "<table" in result._repr_html_()
    assert result.plot().axes and result.plot_diagnostics("shop003").axes
    with pytest.raises(arimaflow.InputError, match="shop003"):
        result.plot("shop03")


def test_bad_keywords_are_config_errors():
    with pytest.raises(arimaflow.ConfigError, match="Did you mean `season`, under `model`"):
        forecast(daily_panel(), season=7)
    with pytest.raises(arimaflow.ConfigError, match="no data"):
        arimaflow.forecast(horizon=3)


def test_a_previous_result_is_scored_and_extended():
    first = forecast(daily_panel(), incremental={"refit_every": 30})
    second = forecast(daily_panel(days=121), incremental={"refit_every": 30}, previous=first)
    assert second.manifest["counts"]["extended"] >= 9
    assert second.track_record[["step", "n"]].to_numpy().tolist() == [[1, 1]] * 12


def test_a_deadline_that_has_passed_gives_labelled_forecasts():
    result = forecast(daily_panel(), execution={"deadline": "1s"})
    assert result.series["flags"].str.contains("deadline").all()
    assert (result.series["status"] == "fallback").all()
    assert result.forecasts["forecast"].notna().sum() == 12 * 7


def test_a_backtest_compares_two_settings():
    worse = {"model": {"order": [0, 0, 0]}}
    backtest = arimaflow.backtest(daily_panel(), horizon=7, input=READING, against=worse)
    mase = backtest.summary.set_index("method")["mase"]
    assert mase["arimaflow"] < mase["seasonal_naive"] < mase["naive"]
    compared = backtest.comparison.set_index("metric").loc["mase"]
    assert compared["first"] == pytest.approx(mase["arimaflow"])
    assert compared["second"] > 2 * compared["first"]
    assert sorted(set(backtest.by_step["step"])) == list(range(1, 8))


def test_processes_start_from_an_unguarded_script_and_prefect_is_not_imported(tmp_path):
    daily_panel(series=4, days=40).to_parquet(tmp_path / "sales.parquet")
    settings = {"horizon": 3, "input": READING, "model": {"engine": "statsmodels", "order": [1, 0, 0]}}
    (tmp_path / "script.py").write_text(
        "import sys, arimaflow\n"
        f"result = arimaflow.forecast('sales.parquet', execution={{'workers': 2}}, **{settings})\n"
        "print('prefect' in sys.modules, result.forecasts['forecast'].tolist())\n"
    )
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    alone = arimaflow.forecast(tmp_path / "sales.parquet", execution={"workers": 1}, **settings)
    assert printed == f"False {alone.forecasts['forecast'].tolist()}\n"
