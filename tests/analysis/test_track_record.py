from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from arimaflow.analysis.track_record import MOST_ABSENCES, MOST_WAITING, summarise_track_record, update_track_record
from arimaflow.data.calendar import Calendar
from arimaflow.data.settings import Settings

Y = 10 + 2 * np.random.default_rng(0).standard_normal(200)


@pytest.fixture
def night(make_panel, make_forecasts):
    """Plays a night on which every forecast is 10."""

    def play(series, previous=None, horizon=3, calendar=None, excluded=None, **given):
        settings = Settings(horizon=horizon, model={"season": 4}, **given)
        panel = replace(make_panel(series, excluded=excluded), calendar=calendar or Calendar())
        return update_track_record(panel, make_forecasts({name: [10] * horizon for name in series}), settings, previous)

    return play


def test_the_record_equals_scoring_every_past_forecast(night):
    state = None
    for length in range(20, 51):
        state = night({"a": Y[:length]}, state)
    record = state["track_record"].to_pandas().set_index("step")
    for step in (1, 2, 3):
        targets = np.arange(19 + step, 50)
        error = 10 - Y[targets]
        expected = [error.size, abs(error).mean(), error.mean(), abs(Y[targets] - Y[targets - 4]).mean()]
        assert_allclose(record.loc[step, ["n", "mae", "bias", "seasonal_naive_mae"]].astype(float), expected)
        assert record.loc[step, "coverage_95"] == pytest.approx((abs(error) <= 2).mean())
    summary = summarise_track_record(state["track_record"]).to_pylist()[0]
    assert (summary["series"], summary["n"]) == (1, 30 + 29 + 28)
    assert summary["wape"] == pytest.approx((record.n @ record.mae) / (record.n @ record.mean_actual))


def test_the_first_night_has_an_empty_record_of_the_same_shape(night):
    first = night({"a": Y[:20]})
    second = night({"a": Y[:21]}, first)
    assert len(first["track_record"]) == len(summarise_track_record(first["track_record"])) == 0
    assert all(first[name].schema == second[name].schema for name in first)


def test_a_rerun_changes_nothing(night):
    state = None
    for length in range(20, 45):
        state = night({"a": Y[:length]}, state, horizon=30)
        assert night({"a": Y[:length]}, state, horizon=30) == state


def test_the_state_stops_growing_and_is_linear_in_the_horizon(night):
    state, sizes = None, []
    for length in range(10, 200):
        state = night({"a": Y[:length]}, state, horizon=60)
        sizes.append(len(state["track_pending"]))
    assert max(sizes[-60:]) <= max(sizes[70:130]) <= 60 * (MOST_WAITING + 7)
    assert state["track_record"]["step"].to_pylist() == list(range(1, 61))


def test_a_restated_actual_corrects_the_record(night):
    first = night({"a": [10] * 8})
    wrong = night({"a": [10] * 8 + [500]}, first)
    restated = night({"a": [10] * 8 + [11, 10]}, wrong)
    assert wrong["track_record"]["mae"].to_pylist() == [490]
    assert restated["track_record"]["mae"].to_pylist() == [0.5, 0]


def test_only_a_new_actual_outside_the_widest_interval_is_flagged(night):
    first = night({"a": [10] * 8, "b": [10] * 8})
    second = night({"a": [10] * 8 + [11.5, 13], "b": [10] * 10}, first)
    missed = second["track_record"].to_pandas().query("outside")
    assert missed[["unique_id", "step", "ds", "actual", "hi"]].to_numpy().tolist() == [["a", 2, 9, 13, 12]]
    third = night({"a": [10] * 8 + [11.5, 13, 10], "b": [10] * 11}, second)
    assert not any(third["track_record"]["outside"].to_pylist())


def test_unknown_and_excluded_actuals_are_not_scored(night):
    state = night({"a": [10] * 8 + [np.nan, 0, 12]}, night({"a": [10] * 8}), excluded=np.arange(11) == 9)
    assert state["track_record"].select(["step", "mae"]).to_pylist() == [{"step": 3, "mae": 2}]


def test_a_series_keeps_its_record_over_a_short_absence_and_an_ended_one_is_forgotten(night):
    state = None
    for length in range(20, 32):
        state = night({"a": Y[:length], "b": Y[:length]}, state)
    away = night({"b": Y[:32], "new": Y[:32]}, state)
    assert set(away["track_record"]["unique_id"].to_pylist()) == {"b"}
    back = night({"a": Y[:33], "b": Y[:33]}, away)["track_record"].to_pandas()
    assert back.query("step == 1")["n"].tolist() == [12, 13]
    for length in range(33, 33 + MOST_ABSENCES):
        away = night({"b": Y[:length]}, away)
    assert all("a" not in table["unique_id"].to_pylist() for table in away.values())


def test_a_new_level_starts_its_own_count(night):
    state = night({"a": [10] * 8}, levels=[80])
    for length in (9, 10):
        state = night({"a": [10] * length}, state, levels=[80, 95])
    record = state["track_record"].to_pandas()
    pd.testing.assert_series_equal(record["coverage_95"], pd.Series([1, np.nan]), check_names=False)


def test_a_new_frequency_starts_a_new_record(night):
    state = night({"a": Y[:40]}, night({"a": Y[:20]}))
    assert len(state["track_sums"]) == 3
    assert len(night({"a": Y[:41]}, state, calendar=Calendar("D"))["track_record"]) == 0
