"""Holidays and events as columns."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from arimaflow.data.calendar import Calendar
from arimaflow.data.errors import ConfigError
from arimaflow.data.settings.model import HolidaySettings
from arimaflow.stages.holidays import check_holidays, holiday_columns

pytestmark = pytest.mark.filterwarnings("error")


def positions_between(calendar, first, last):
    starts, stops = calendar.positions_of_days(np.array([first, last], "M8[D]"))
    return np.arange(starts[0], stops[1])


def marked(first, last, frequency="D", **settings):
    """Each term's periods, by name and in order."""
    calendar = Calendar(frequency)
    positions = positions_between(calendar, first, last)
    names, _, matrix = holiday_columns(HolidaySettings(**settings), calendar, positions)
    return {name: [calendar.name(at) for at in positions[row == 1]] for name, row in zip(names, matrix, strict=True)}


def test_holidays_come_before_the_days_around_them():
    assert list(marked("2024-03-20", "2024-04-10", country="DE").items()) == [
        ("Easter Monday", ["2024-04-01"]),
        ("Good Friday", ["2024-03-29"]),
        ("Easter Monday -1", ["2024-03-31"]),
        ("Good Friday -1", ["2024-03-28"]),
        ("Easter Monday +1", ["2024-04-02"]),
        ("Good Friday +1", ["2024-03-30"]),
    ]


def test_each_term_names_its_holiday():
    calendar = Calendar("D")
    positions = positions_between(calendar, "2024-03-28", "2024-03-30")
    assert holiday_columns(HolidaySettings(country="DE"), calendar, positions)[1] == ["Good Friday"] * 3


def test_an_observed_day_joins_its_holiday_across_the_new_year():
    assert marked("2021-12-29", "2022-01-05", country="US") == {
        "New Year's Day": ["2021-12-31", "2022-01-01"],
        "New Year's Day -1": ["2021-12-30"],
        "New Year's Day +1": ["2022-01-02"],
    }


@pytest.mark.parametrize("country", ["CN", "GB", "IN", "KR", "RU", "SA"])
def test_names_do_not_vary_from_year_to_year(country):
    names = " ".join(marked("1995-01-01", "2040-12-31", country=country))
    assert names
    assert not any(word in names for word in ("observed", "estimated", "substituted", "Alternative"))


def test_two_holidays_on_one_date_stay_apart():
    assert list(marked("2008-05-01", "2008-05-01", country="DE")) == ["Ascension Day", "Labor Day"]


def test_names_do_not_follow_the_locale():
    """In a process of its own, since both arimaflow and gettext remember what they have looked up."""
    code = (
        "import numpy; from arimaflow.stages.holidays import *;"
        "print(holiday_columns(HolidaySettings(country='DE'), Calendar('D'), numpy.array([19811]))[0])"
    )
    german = os.environ | {"LANGUAGE": "de", "LANG": "de_DE.UTF-8"}
    assert subprocess.check_output([sys.executable, "-c", code], env=german, text=True).strip() == "['Good Friday']"


def test_a_weekend_holiday_has_no_business_day():
    assert marked("2021-09-27", "2021-10-08", "B", country="DE") == {"German Unity Day +1": ["2021-10-04"]}


def test_an_hourly_holiday_lasts_all_day():
    hours = marked("2024-03-27", "2024-03-30", "h", country="DE")["Good Friday"]
    assert (len(hours), hours[0], hours[-1]) == (24, "2024-03-29", "2024-03-29 23:00:00")


@pytest.mark.parametrize(
    ("frequency", "friday", "monday"),
    [("W-SUN", "2024-03-31", "2024-04-07"), ("W-MON", "2024-03-25", "2024-04-01"), ("MS", "2024-03-01", "2024-04-01")],
)
def test_coarse_data_marks_the_period_that_holds_the_holiday(frequency, friday, monday):
    found = marked("2024-03-01", "2024-04-20", frequency, country="DE")
    assert found == {"Easter Monday": [monday], "Good Friday": [friday]}


def test_an_event_of_several_days_has_one_eve():
    fair = [{"date": day, "name": "Fair", "before": 2} for day in ("2024-06-10", "2024-06-11")]
    assert marked("2024-06-01", "2024-06-30", events=fair, after=0) == {
        "Fair": ["2024-06-10", "2024-06-11"],
        "Fair -1": ["2024-06-09"],
        "Fair -2": ["2024-06-08"],
    }


@pytest.mark.parametrize("frequency", ["D", "B", "6h", "W-SUN", "MS"])
def test_terms_do_not_depend_on_the_positions_asked_for(frequency):
    calendar, spec = Calendar(frequency), HolidaySettings(country="GB", before=10, after=3)
    everything = positions_between(calendar, "2015-01-01", "2025-12-31")
    names, _, matrix = holiday_columns(spec, calendar, everything)
    rng = np.random.default_rng(0)
    for first in rng.integers(everything.size - 40, size=10):
        some = first + np.flatnonzero(rng.random(40) < 0.7)
        used = matrix[:, some].any(axis=1)
        found, _, part = holiday_columns(spec, calendar, everything[some])
        assert found == np.array(names)[used].tolist()
        assert_array_equal(part, matrix[used][:, some])


@pytest.mark.parametrize("place", [{"country": "de-by"}, {"country": "Germany", "region": "bayern"}])
def test_a_region_adds_its_holidays(place):
    assert list(marked("2024-01-06", "2024-01-06", **place)) == ["Epiphany"]
    assert not marked("2024-01-06", "2024-01-06", country="DE")


def test_uk_is_great_britain():
    assert marked("2024-01-01", "2024-12-31", country="uk") == marked("2024-01-01", "2024-12-31", country="GB") != {}


@pytest.mark.parametrize(
    ("frequency", "settings", "message"),
    [
        ("D", {"country": "Germny"}, "no country 'Germny'. Did you mean DE"),
        ("D", {"country": "DE", "region": "Bayrn"}, "no region 'Bayrn'. Did you mean BY"),
        ("D", {"country": "DE-XX"}, "Those of DE are BB, BE"),
        ("D", {"country": "DE-BY", "region": "BE"}, "Remove one"),
        ("D", {"region": "BY"}, "Add `country`"),
        (None, {"country": "DE"}, "needs dates"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(frequency, settings, message):
    with pytest.raises(ConfigError, match=message):
        check_holidays(HolidaySettings(**settings), Calendar(frequency))
