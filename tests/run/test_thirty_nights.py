"""A month of nights on a daily panel, and what its owner finds each morning."""

import signal
import subprocess

import numpy as np
import pandas as pd
from nights import DYING, daily_panel, latest, write_config

import arimaflow

HISTORY, SHOPS = 120, 14
OPENS, CLOSES, REVISION, TRUNCATION, KILL, ROLLBACK, NO_NEWS = 4, 6, 10, 14, 18, 22, 26
NEW, ENDED, REVISED = "shop013", "shop002", "shop005"
TRUTH = daily_panel(SHOPS, HISTORY + 40)
SETTINGS = {
    "origin": "latest",
    "input": {"stale_after": 14},
    "incremental": {"refit_every": 7},
    "execution": {"batch_size": 5},
    "output": {"keep": 5},
}


def last_day(night):
    return TRUTH["day"].min() + pd.Timedelta(days=HISTORY - 1 + night - (night == NO_NEWS))


def extract(night):
    rows = TRUTH[TRUTH["day"] <= last_day(night)].copy()
    shop, day = rows["shop"], rows["day"]
    absent = (shop == ENDED) & (day > last_day(CLOSES))
    absent |= (shop == NEW) & ((night < OPENS) | (day < last_day(OPENS - 40)))
    absent |= (night == TRUNCATION) & (day == last_day(night)) & (shop > "shop001")
    rows.loc[(night >= REVISION) & (shop == REVISED) & (day < last_day(-60)), "sales"] += 5
    return rows[~absent]


def check_morning(night, result):
    """What holds of every published run."""
    series, forecasts = result.series.set_index("unique_id"), result.forecasts
    assert set(series.index) == set(extract(night)["shop"])
    assert (series.drop(ENDED)["status"] == "ok").all()
    assert set(forecasts["unique_id"]) == set(series.index[series["status"] != "skipped"])
    assert (forecasts["ds"] == last_day(night) + pd.to_timedelta(forecasts["step"], "D")).all()
    assert (np.diff(forecasts[["lo_95", "lo_80", "forecast", "hi_80", "hi_95"]]) >= 0).all()
    scored = forecasts.merge(TRUTH, left_on=["unique_id", "ds"], right_on=["shop", "day"])
    assert (scored["forecast"] - scored["sales"]).abs().mean() < 6  # the noise alone gives 3.7
    return series


def test_thirty_nights(command, prefect_url, tmp_path):
    published, updates, first_steps = {}, {}, []
    for night in range(30):
        config = write_config(tmp_path, extract(night), **SETTINGS)
        before = latest("out") if night else None
        if night == KILL:
            killed = subprocess.run([*DYING, "SIGKILL", "arimaflow.store.output:Draft.assemble", "1", "run", config])
            assert (killed.returncode, latest("out")) == (-signal.SIGKILL, before)
        ending = command("run", config)
        if night == TRUNCATION:
            assert (ending.status, latest("out")) == (3, before)
            assert "half loaded" in ending.err
            continue
        assert ending.status == 0, ending.err
        result = arimaflow.open_run("out")
        assert result.manifest["previous_run"] == before
        assert result.manifest["resumed_batches"] == (3 if night == KILL else 0)
        series = check_morning(night, result)
        published[night], updates[night] = latest("out"), series["update"]
        if night == ROLLBACK:
            assert command("rollback", "out").status == 0
            assert latest("out") == published[night - 1]
        else:
            first_steps.append(result.forecasts.query("step == 1 and unique_id == 'shop000'"))

    assert (updates[0] == "fitted").all()
    assert updates[OPENS][NEW] == updates[REVISION][REVISED] == "fitted"
    assert (updates[NO_NEWS].drop(ENDED) == "reused").all()
    ordinary = pd.DataFrame(updates).drop(index=[NEW, ENDED], columns=[0, NO_NEWS])
    assert set(ordinary.stack()) == {"fitted", "extended"}
    assert (ordinary == "fitted").mean().max() < 0.7  # turns are staggered,
    assert (ordinary == "fitted").sum(axis=1).min() >= 3  # and everyone's comes
    assert "stale" in series.loc[ENDED, "flags"] and series.loc[ENDED, "status"] == "skipped"
    assert len(list((tmp_path / "out/runs").iterdir())) == 5

    # The record holds the forecasts that stayed published, once each, and no held or rolled-back one.
    made = pd.concat(first_steps).drop_duplicates("ds", keep="last")
    made = made.merge(extract(29), left_on=["unique_id", "ds"], right_on=["shop", "day"])
    record = result.track_record.set_index(["unique_id", "step"]).loc["shop000", 1]
    assert record["n"] == len(made) == 26
    assert np.isclose(record["mae"], (made["forecast"] - made["sales"]).abs().mean())
