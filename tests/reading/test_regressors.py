"""Regressors and events."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from reading_tools import days, read, repairs_of, rows, whole

from arimaflow.data.errors import InputError
from arimaflow.reading.events import read_events

nan = np.nan


def regressors(data, names, top=None, **settings):
    return whole(read(data, {"model": {"regressors": names}, **(top or {})}, **settings)).regressors


def test_future_values_come_from_rows_with_no_value():
    frame = rows(days(6), [5.5, 6, 7, 8, nan, nan], price=[1.0, 2, 3, 4, 5, 6]).drop(index=1)
    found = regressors(frame, ["price"])
    assert (found.names, found.reach) == (("price",), 3)
    assert_equal(found.values, [[1, nan, 3, 4, 5, 6, nan]])


def test_values_after_the_origin_are_future_values():
    found = regressors(rows(days(9), price=np.arange(9.0)), ["price"], {"origin": "2024-01-04"})
    assert_equal(found.values, [np.arange(7.0)])


def test_a_category_has_a_column_for_each_level_but_the_first():
    found = regressors(
        rows(days(4), promo=[None, "tv", "flyer", "tv"], open=[True, False, True, True]), ["promo", "open"]
    )
    assert found.names == ("promo=flyer", "promo=tv", "open")
    assert found.sources == ("promo", "promo", "open")
    assert_equal(found.values[:, :5], [[0, 0, 1, 0, nan], [0, 1, 0, 1, nan], [1, 0, 1, 1, nan]])


def test_regressors_in_text_read_as_in_a_frame(tmp_path):
    frame = rows(days(4), price=[1.5, 2, 3, 4], open=[True, False, True, True], promo=["x", None, None, "x"])
    frame.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
    names = ["price", "open", "promo"]
    assert_equal(regressors(tmp_path / "a.csv", names).values, regressors(frame, names).values)


def two_stores():
    return pd.concat(rows(days(2), name=name, price=[1.0, 2], promo=["no", "tv"]) for name in "ab")


def test_a_future_table_is_joined_on_id_and_time(tmp_path):
    text = "Unique_ID,ds,price,promo\nb,2024-01-04,8,no\nb,2024-01-03,7,tv\nb,2024-01-02,99,no\n"
    text += "c,2024-01-03,5,no\na,2024-01-03,6,radio\n"
    (tmp_path / "plan.csv").write_text(text)
    source = read(two_stores(), {"model": {"regressors": ["price", "promo"]}}, future_path=str(tmp_path / "plan.csv"))
    assert_equal(
        whole(source).regressors.values, [[1, 2, 6, nan, nan, 1, 2, 7, 8, nan], [0, 1, nan, nan, nan, 0, 1, 1, 0, nan]]
    )
    assert "'radio'" in repairs_of(source)


def test_a_future_table_without_ids_serves_every_series(tmp_path):
    pd.DataFrame({"day": days(3, "2024-01-03"), "price": [7, 8, 9]}).to_parquet(tmp_path / "plan.parquet")
    assert_equal(
        regressors(two_stores(), ["price"], future_path=str(tmp_path / "plan.parquet")).values, [[1, 2, 7, 8, 9] * 2]
    )


def test_a_regressor_may_be_in_the_future_table_alone(tmp_path):
    pd.DataFrame({"ds": days(5), "heat": [5, 6, 7, 8, 9]}).to_csv(tmp_path / "weather.csv", index=False)
    found = regressors(two_stores(), ["heat", "price"], future_path=str(tmp_path / "weather.csv"))
    assert_equal(found.values, [[5, 6, 7, 8, 9] * 2, [1, 2, nan, nan, nan] * 2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shop,ds,price\na,2024-01-03,1\nb,2024-01-03,2\n", "different values.*2024-01-03"),
        ("ds,cost\n2024-01-03,1\n", "none of the regressors"),
        ("ds,price\n3,1\n4,2\n", "plan.csv"),
    ],
)
def test_a_bad_future_table_is_refused(tmp_path, text, message):
    (tmp_path / "plan.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        regressors(two_stores(), ["price"], future_path=str(tmp_path / "plan.csv"))


def test_an_unknown_regressor_suggests_the_nearest():
    with pytest.raises(InputError, match="did you mean 'price'"):
        regressors(two_stores(), ["prise"])


def test_too_many_levels_are_refused():
    with pytest.raises(InputError, match="'note'"):
        regressors(rows(days(300), note=[f"n{n}" for n in range(300)]), ["note"])


def test_the_skipped_hour_is_not_a_missing_regressor():
    hours = pd.date_range("2024-03-30 20:00", periods=12, freq="h", tz="Europe/Berlin")
    assert not np.isnan(regressors(rows(hours, [1.5] * 5 + [nan] * 7, heat=1.0), ["heat"]).values).any()


def test_events_are_read_from_a_file_as_saved(tmp_path):
    path = tmp_path / "events.csv"
    path.write_text("Our fairs\nName;Date;Before\nFair ;24.12.2024;2\n;;\nSale;01.02.2025;\n")
    expected = [
        {"date": date(2024, 12, 24), "name": "Fair", "before": 2},
        {"date": date(2025, 2, 1), "name": "Sale", "before": None},
    ]
    assert read_events(str(path)).to_pylist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,name\n2024-12-24,a\nsoon,b\n", "line 3.*'soon'"),
        ("date,name\n01/02/2024,a\n", "two ways"),
        ("date\n2024-12-24\n", "`name`"),
        ("date,name,after\n2024-12-24,a,-1\n", "after"),
    ],
)
def test_bad_events_are_refused(tmp_path, text, message):
    (tmp_path / "events.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_events(str(tmp_path / "events.csv"))
