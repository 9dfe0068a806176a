"""Duplicates, absent rows, origins, exclusions and ids."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from reading_tools import days, read, read_text, repairs_of, rows, tidy_panel, values_by_series, whole

from arimaflow.data.errors import ConfigError, InputError

nan = np.nan


def with_duplicate(value):
    return pd.concat([rows(days(3), [10.0, 20, 30]), rows(days(3)[1:2], [value]), rows(days(3), name="b")])


def test_an_exact_repeat_counts_once():
    source = read(with_duplicate(20.0))
    assert values_by_series(source)["a"] == [10, 20, 30]
    assert repairs_of(source) == "a: 1 repeated rows counted once: 2024-01-02"


def test_a_conflict_costs_one_series():
    problems = whole(read(with_duplicate(4.0))).problems
    assert problems[0].startswith("conflict: different values for 2024-01-02")
    assert problems[1] == ""


@pytest.mark.parametrize(("how", "value"), [("sum", 24), ("mean", 12), ("last", 4)])
def test_duplicates_are_combined_as_asked(how, value):
    assert values_by_series(read(with_duplicate(4.0), duplicates=how))["a"] == [10, value, 30]


def test_sums_do_not_depend_on_row_order():
    random = np.random.default_rng(0)
    log = rows(days(20)[random.integers(0, 20, 2000)], random.lognormal(0, 5, 2000))
    assert len({read(log.sample(frac=1, random_state=seed), duplicates="sum").fingerprint for seed in range(3)}) == 1


@pytest.mark.parametrize("how", ["sum", "mean", "last"])
@pytest.mark.parametrize("alias", ["h", "D", "W", "MS", "QE"])
def test_resampling_agrees_with_pandas(how, alias):
    times = pd.date_range("2023-10-02", "2024-03-31 23:59", freq="10min")
    log = rows(times, np.random.default_rng(0).uniform(1, 9, times.size))
    frame = read(log.sample(frac=1, random_state=0), resample=how, frequency=alias).to_frame()
    expected = log.set_index("ds")["y"].resample(alias).agg(how)
    assert list(frame["ds"]) == list(expected.index)
    np.testing.assert_allclose(frame["y"], expected)


@pytest.mark.parametrize(
    ("last_day", "months"), [("2024-02-29", 14), ("2024-03-09", 14), ("2024-03-30", 14), ("2024-03-31", 15)]
)
def test_an_unfinished_last_period_is_left_out(last_day, months):
    source = read(rows(pd.date_range("2023-01-01", last_day)), resample="sum", frequency="MS")
    assert source.point_count == months
    assert ("unfinished" in repairs_of(source)) == (last_day in ("2024-03-09", "2024-03-30"))


def test_a_month_of_business_days_may_end_on_a_friday():
    assert read(rows(pd.bdate_range("2023-01-01", "2024-03-29")), resample="sum", frequency="MS").point_count == 15


def test_a_sales_extract_without_zero_rows_is_refused_until_explained():
    counts = np.random.default_rng(0).poisson(0.7, (5, 60))
    counts[:, 0], counts[0, -1] = 1, 1
    extract = pd.concat(rows(days(60), y, f"s{n}") for n, y in enumerate(counts)).query("y > 0")
    with pytest.raises(InputError, match="input.missing"):
        read(extract)
    source = read(extract, missing="zero")
    assert_equal(whole(source).values, counts.ravel())
    assert source.period_rows()[1].sum() == len(extract)
    assert np.isnan(whole(read(extract, missing="unknown")).values).any()


def test_an_empty_value_is_unknown_even_where_absent_rows_are_zero():
    frame = rows(days(9), [1, nan, 2, nan, 1, nan, 1, 9, 2]).drop(index=7)
    assert_equal(values_by_series(read(frame, missing="zero"))["a"], [1, nan, 2, nan, 1, nan, 1, 0, 2])
    assert read(frame).series_count == 1


def test_an_empty_cell_of_a_pivot_table_is_an_absent_row(tmp_path):
    text = "date,a,b\n2024-01-01,1,2\n2024-01-02,,3\n2024-01-03,4,\n"
    assert values_by_series(read_text(tmp_path, text, missing="zero")) == {"a": [1, 0, 4], "b": [2, 3, 0]}


def uneven_ends():
    return pd.concat([rows(days(100), name="live"), rows(days(97), name="late"), rows(days(30), name="ended")])


def test_each_series_keeps_its_own_origin_by_default():
    panel = whole(read(uneven_ends()))
    assert list(panel.lengths) == [30, 97, 100]
    assert (list(panel.flags), list(panel.problems)) == (["stale", "", ""], ["", "", ""])


def test_a_common_origin_pads_the_late_and_skips_the_stale():
    panel = whole(read(uneven_ends(), {"origin": "latest"}))
    assert list(panel.lengths) == [30, 100, 100]
    assert [bool(problem) for problem in panel.problems] == [True, False, False]
    assert not whole(read(uneven_ends(), {"origin": "latest"}, stale_after=70)).problems.any()


def test_an_origin_date_cuts_the_history():
    source = read(uneven_ends(), {"origin": "2024-02-09"})
    assert list(whole(source).lengths) == [40, 40, 40]
    assert source.calendar.name(source.latest) == "2024-02-09"
    assert "117 values after the origin left out" in repairs_of(source)
    with pytest.raises(ConfigError, match="origin"):
        read(rows(range(9)), {"origin": "2024-02-09"})


def test_init_pins_a_common_origin_only_where_series_end_together():
    assert read(tidy_panel()).reading.pinned()["origin"] == "latest"
    assert "origin" not in read(uneven_ends()).reading.pinned()


def test_a_series_with_no_values_is_accounted_for():
    panel = whole(read(pd.concat([rows(days(5), nan, "empty"), rows(days(5), [1.5, np.inf, 3, 4, nan], "some")])))
    assert (list(panel.lengths), list(panel.problems)) == ([0, 4], ["it has no values", ""])
    assert_equal(panel.values, [1.5, nan, 3, 4])


def test_nothing_but_missing_values():
    source = read(rows(days(5), nan), {"origin": "latest"})
    assert (source.latest, source.point_count, len(source.to_frame())) == (None, 0, 0)
    assert "it has no values" in source.reading.describe()


@pytest.mark.parametrize(
    "flags", [[False, True, False, True], [0, 1, nan, 2], ["no", "Yes", None, "x"], ["0", "1", "", "1.0"]]
)
def test_flagged_rows_are_excluded_and_keep_the_origin(flags):
    panel = whole(
        read(
            rows(days(4), [5.5, 0, 6, nan], out=flags).pipe(lambda a: pd.concat([a, rows(days(4), name="b")])),
            exclude="out",
        )
    )
    assert list(panel.lengths) == [4, 4]
    assert list(panel.excluded[:4]) == [False, True, False, True]


def test_excluded_ranges_cover_whole_days():
    hours = pd.date_range("2024-01-01", periods=120, freq="h")
    panel = whole(read(rows(hours), exclude=["2024-01-01", ["2024-01-04", "2024-01-05"]]))
    assert_equal(panel.excluded, hours.day.isin([1, 4, 5]))


def test_a_word_that_is_no_flag_is_refused():
    with pytest.raises(InputError, match="maybe"):
        read(rows(days(2), out=["yes", "maybe"]), exclude="out")


def test_ids_are_text(tmp_path):
    text = "unique_id,ds,y\n" + "".join(
        f"{key},{t},5\n" for key in ("001", "1", "NA", "1.0", " 7 ", "") for t in (1, 2)
    )
    assert list(values_by_series(read_text(tmp_path, text))) == ["(blank)", "001", "1", "1.0", "7", "NA"]


def test_composite_ids_never_collide():
    pairs = [("a/b", "c"), ("a", "b/c"), ("a%2Fb", "c"), ("a", "b")]
    frame = pd.concat(rows(days(2), one=one, two=two) for one, two in pairs)
    keys = whole(read(frame, id=["one", "two"])).keys.to_pandas()
    assert keys["unique_id"].is_unique and keys["unique_id"].is_monotonic_increasing
    assert set(zip(keys["one"], keys["two"], strict=True)) == set(pairs)


def test_an_id_column_named_like_an_output_column_is_renamed():
    source = read(rows(days(3), model="T", step=4), id=["model", "step", "unique_id"])
    assert source.id_columns == ("model_id", "step_id", "unique_id_id")
    assert whole(source).keys.to_pylist() == [
        {"unique_id": "T/4/a", "model_id": "T", "step_id": "4", "unique_id_id": "a"}
    ]


def test_a_hierarchy_names_the_ids():
    source = read(rows(days(3), state="N", store=1), {"hierarchy": [["state"], ["state", "store"]]})
    assert source.id_columns == ("state", "store")


def test_a_series_over_the_limit_costs_only_itself():
    seconds = pd.date_range("2024-01-01", periods=50, freq="s")
    both = pd.concat([rows(seconds), rows(seconds.append(seconds + pd.Timedelta(days=300)), name="b")])
    panel = whole(read(both))
    assert list(panel.lengths) == [50, 0]
    assert panel.problems[1].startswith("limit: it spans 25,920,050 periods")
    with pytest.raises(InputError, match="over the limit"):
        read(both[both["unique_id"] == "b"])
