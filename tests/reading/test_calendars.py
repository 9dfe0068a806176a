"""Frequencies, anchors and clock changes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from reading_tools import days, read, read_text, repairs_of, rows, values_by_series, whole

from arimaflow.data.calendar import Calendar
from arimaflow.data.errors import ConfigError, InputError

ALIASES = [
    "100ms", "s", "10s", "min", "5min", "7min", "30min", "h", "6h", "D", "2D", "10D", "B", "W-MON", "W-FRI", "2W-SUN",
    "4W-SAT", "SMS-15", "SME-15", "MS", "ME", "BMS", "BME", "2MS", "QS-JAN", "QE-DEC", "QS-FEB", "BQE-DEC", "2QS-JAN",
    "YS-JAN", "YS-JUL", "YE-DEC", "YE-MAR", "5YS-JAN",
]  # fmt: skip


def following(source, horizon):
    return list(source.calendar.future(whole(source).origins, horizon)[1].to_pandas())


@pytest.mark.parametrize("alias", ALIASES)
@pytest.mark.parametrize("start", ["1780-01-01", "1968-03-04 09:30"])
def test_frequency_is_found_despite_gaps_and_continued(alias, start):
    times = pd.date_range(start, periods=43, freq=alias)
    kept = np.delete(np.arange(40), [3, 11, 12, 13, 27])
    source = read(rows(times[kept]))
    assert source.calendar.frequency == alias
    assert list(source.to_frame()["ds"]) == list(times[:40])
    assert following(source, 3) == list(times[40:])
    assert source.repairs.num_rows == 0
    assert read(rows(times[kept]), frequency=alias).fingerprint == source.fingerprint


@pytest.mark.parametrize("day", [15, 28, 30])
def test_a_day_of_the_month_is_kept(day):
    times = [pd.Timestamp(2020, 1, day) + pd.DateOffset(months=n) for n in range(16)]
    assert following(read(rows(times[:13])), 3) == times[13:]


@pytest.mark.parametrize(
    ("alias", "seasons"),
    [
        ("MS", (12,)), ("QE", (4,)), ("W", (365.25 / 7,)), ("D", (7, 365.25)), ("B", (5, 260.9)), ("h", (24, 168)),
        ("30min", (48, 336)), ("5min", (288, 2016)), ("SMS", (24,)), ("YS", ()), (None, ()),
    ],
)  # fmt: skip
def test_seasons(alias, seasons):
    assert Calendar(alias).seasons == seasons


def test_a_position_does_not_depend_on_the_range_of_the_data():
    times = pd.date_range("2020-01-03", periods=30, freq="W-FRI")
    assert read(rows(times)).latest == read(rows(times[-9:])).latest == read(rows(times[:-1])).latest + 1


def test_days_map_to_the_periods_that_they_overlap():
    saturday = np.array(["2024-03-30"], "M8[D]")
    for alias, labels in {"W-MON": ["2024-03-25"], "W-FRI": ["2024-04-05"], "ME": ["2024-03-31"], "B": []}.items():
        (first,), (stop,) = Calendar(alias).positions_of_days(saturday)
        assert [Calendar(alias).name(position) for position in range(first, stop)] == labels
    assert np.subtract(*Calendar("h").positions_of_days(saturday)) == -24


def test_a_shop_that_never_opens_on_sundays_has_a_six_day_week():
    times = days(90)[days(90).day_of_week < 6]
    source = read(rows(times[:-3]))
    assert source.calendar.seasons[0] == 6
    assert following(source, 3) == list(times[-3:])
    assert read(rows(times[:-3]), **source.reading.pinned()["input"]).fingerprint == source.fingerprint


@pytest.mark.parametrize("alias", ["D", "W-MON", "MS"])
def test_every_second_period_with_one_between_is_not_half_the_frequency(alias):
    times = pd.date_range("2020-01-01", periods=60, freq=alias)
    assert read(rows(times[[*range(0, 60, 2), 59]])).calendar.frequency == alias


def test_last_trading_days_are_months():
    times = pd.date_range("2020-01-01", periods=24, freq="BME").to_series()
    times.iloc[[4, 11]] -= pd.Timedelta(days=1)
    source = read(rows(times.to_numpy()))
    assert (source.calendar.frequency, source.point_count) == ("BME", 24)
    assert "2 times moved" in repairs_of(source)


def test_jitter_is_snapped_to_the_nearest_period():
    times = pd.date_range("2024-01-01", periods=100, freq="h")
    jitter = pd.to_timedelta(np.random.default_rng(0).integers(-20, 20, 100), "s")
    assert list(read(rows(times + jitter)).to_frame()["ds"]) == list(times)


@pytest.mark.parametrize(("usual", "other"), [("W-SUN", "W-WED"), ("MS", "ME")])
def test_series_on_different_anchors_share_the_commonest(usual, other):
    parts = [
        rows(pd.date_range("2020-01-01", periods=20, freq=f), name=n)
        for n, f in zip("abc", (usual, usual, other), strict=True)
    ]
    source = read(pd.concat(parts))
    assert (source.calendar.frequency, source.point_count) == (usual, 60)
    assert "20 times moved" in repairs_of(source)


@pytest.mark.parametrize("slow", ["a", "z"])
def test_a_series_of_another_frequency_is_flagged(slow):
    monthly = rows(pd.date_range("2022-01-01", periods=25, freq="MS"), name=slow)
    panel = whole(read(pd.concat([monthly, rows(days(731, "2022-01-01"), name="m")])))
    assert dict(zip(panel.keys["unique_id"].to_pylist(), panel.flags, strict=True)) == {
        slow: "coarser_frequency",
        "m": "",
    }


def test_integer_time_keeps_its_step():
    source = read(rows([3, 8, 13, 23]))
    assert following(source, 2) == [28, 33]
    assert source.point_count == 5


def test_integers_are_years_by_their_header():
    years = pd.DataFrame({"year": range(1990, 2020), "y": 1.5})
    assert read(years).calendar.frequency == "YS-JAN"
    assert following(read(years.rename(columns={"year": "ds"})), 1) == [2020]


def test_dates_keep_their_type():
    table = pa.table({"day": days(9).date, "y": np.arange(9.0)})
    assert read(table).calendar.times(np.array([0])).type == pa.date32()


@pytest.mark.parametrize("start", ["2024-03-29", "2024-10-25"])
@pytest.mark.parametrize("alias", ["h", "30min"])
def test_seasons_follow_the_wall_clock_and_instants_are_unique(start, alias):
    times = pd.date_range(start, periods=300, freq=alias, tz="Europe/Berlin")
    per_day = 24 if alias == "h" else 48
    source = read(rows(times, times.hour.astype(float)))
    panel = whole(source)
    known = ~np.isnan(panel.values)
    np.testing.assert_equal(panel.values[known], (panel.positions % per_day * 24 // per_day)[known])
    assert source.to_frame()["ds"].is_unique
    assert not panel.problems[0]

    early = read(rows(times[:30]))
    ahead, instants = early.calendar.future(whole(early).origins, 200)
    assert list(instants.to_pandas()) == list(times[30:230])
    assert list((whole(early).origins + ahead[0]) % per_day * 24 // per_day) == list(times.hour[30:230])
    assert ahead.max() <= early.calendar.reach(200)


def test_days_stay_at_local_midnight():
    times = pd.date_range("2024-03-01", periods=40, tz="Europe/Berlin")
    assert following(read(rows(times[:25])), 15) == list(times[25:])


def test_times_that_keep_to_utc_are_left_there():
    times = pd.date_range("2024-03-20", periods=90, freq="6h", tz="Europe/Berlin")
    source = read(rows(times[:80]))
    assert following(source, 10) == list(times[80:])
    assert source.repairs.num_rows == 0


def test_offsets_in_text_give_the_zone(tmp_path):
    frame = rows(pd.date_range("2024-11-01", periods=100, freq="h", tz="America/Chicago"))
    source = read_text(tmp_path, frame.to_csv(index=False))
    assert source.reading.pinned()["input"]["timezone"] == "America/Chicago"
    pd.testing.assert_frame_equal(source.to_frame(), read(frame).to_frame())


def test_local_times_without_a_zone_need_it_for_the_repeated_hour():
    frame = rows(pd.date_range("2024-10-26", periods=60, freq="h", tz="Europe/Berlin").tz_localize(None))
    with pytest.raises(InputError, match="2024-10-27 02:00.*input.timezone"):
        read(frame)
    assert "passes twice" in repairs_of(read(frame, timezone="Europe/Berlin"))


@pytest.mark.parametrize("wild", ["2205-01-07", "1900-01-01", "9999-12-31"])
def test_a_wild_date_is_named_and_dropped(wild):
    times = days(30).to_series()
    times.iloc[6] = pd.Timestamp(wild)
    source = read(rows(times.to_numpy()))
    assert source.point_count == 30
    assert f"a: 1 rows dated far from all others dropped: {wild}" in repairs_of(source)


def test_values_after_a_long_hole_are_not_wild():
    times = pd.date_range("2010-01-01", periods=100, freq="MS").delete(slice(24, 98))
    assert read(rows(times)).point_count == 100


def test_day_or_month_first_is_settled_by_regularity(tmp_path):
    months = pd.date_range("2020-01-01", periods=30, freq="MS")
    for pattern in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y"):
        text = rows(months).to_csv(index=False, date_format=pattern)
        assert list(read_text(tmp_path, text).to_frame()["ds"]) == list(months)


@pytest.mark.parametrize(("date_format", "alias"), [("dmy", "MS"), ("mdy", "D"), ("%d/%m/%Y", "MS")])
def test_date_format_settles_a_doubt(tmp_path, date_format, alias):
    text = "date,n\n" + "".join(f"01/{n:02}/2020,{n}\n" for n in range(1, 13))
    assert read_text(tmp_path, text, date_format=date_format).calendar.frequency == alias


def test_a_pinned_date_format_refuses_the_other(tmp_path):
    with pytest.raises(InputError, match="line 14.*01/13/2024"):
        read_text(tmp_path, rows(days(13)).to_csv(index=False, date_format="%m/%d/%Y"), date_format="dmy")


def test_two_digit_years_stay_together(tmp_path):
    months = pd.date_range("1935-01-01", "2020-12-01", freq="MS")
    assert list(read_text(tmp_path, rows(months).to_csv(index=False, date_format="%b-%y")).to_frame()["ds"]) == list(
        months
    )


def test_one_point_is_a_series():
    assert values_by_series(read(rows(days(1)))) == {"a": [100.5]}


def test_unknown_frequency_is_a_config_error():
    with pytest.raises(ConfigError, match="fortnightly"):
        read(rows(days(9)), frequency="fortnightly")


@pytest.mark.parametrize(("given", "alias"), [("M", "ME"), ("monthly", "ME"), ("MS", "ME")])
def test_a_given_frequency_keeps_the_anchor_of_the_data(given, alias):
    assert read(rows(pd.date_range("2020-01-31", periods=9, freq="ME")), frequency=given).calendar.frequency == alias
