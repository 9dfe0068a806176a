"""Public holidays and a user's own events, as columns of a regression."""

import difflib
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable
from datetime import MAXYEAR, MINYEAR, date
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from arimaflow.data.calendar import Calendar
from arimaflow.data.errors import ConfigError
from arimaflow.data.grids import DAY, Workdays
from arimaflow.data.ragged import Floats, Ints, ranges
from arimaflow.data.settings.model import Event, HolidaySettings

LANGUAGE = "en_US"  # or else the package names its holidays by the locale
VARIANT_LABELS = ("observed_estimated_label", "observed_label", "observed_label_before", "estimated_label")


class Occasion(NamedTuple):
    """One day of a holiday or event, and how many days around it may feel it."""

    name: str
    day: date
    before: int
    after: int


class Term(NamedTuple):
    """A holiday's own days (offset 0), or those a number of days away."""

    holiday: str
    offset: int
    positions: Ints

    @property
    def name(self) -> str:
        return f"{self.holiday} {self.offset:+d}" if self.offset else self.holiday


def check_holidays(spec: HolidaySettings, calendar: Calendar) -> None:
    """Raise ConfigError unless these holidays exist and the data has dates."""
    if calendar.frequency is None:
        raise ConfigError(
            "model.holidays needs dates, but time is counted in whole numbers here. "
            "Name a column of dates in `input.time`, or remove `holidays`."
        )
    if spec.country is not None:
        _place(spec.country, spec.region)
    elif spec.region is not None:
        raise ConfigError(f"model.holidays has the region {spec.region!r} but no country. Add `country`, such as DE.")


def holiday_columns(spec: HolidaySettings, calendar: Calendar, positions: Ints) -> tuple[list[str], list[str], Floats]:
    """The terms that touch these sorted positions: their names, their holidays, and a (terms, positions) matrix.

    The holidays' own days come before any day around them, so that of two equal columns the holiday is kept.
    """
    if not positions.size:
        return [], [], np.empty((0, 0))
    assert not isinstance(spec.events, str), "a file of events is read with the settings"
    ticks = calendar.grid.label(np.array([positions[0] - 1, positions[-1] + 1]))
    first, last = ticks.astype("M8[us]").astype("M8[Y]").astype(int) + 1970
    years = range(max(first - 1, MINYEAR), min(last + 1, MAXYEAR) + 1)  # the days around a holiday cross years
    terms = _terms(spec.model_copy(update={"events": tuple(spec.events or ())}), calendar, years)
    marked = [(term, marks) for term in terms if (marks := np.isin(positions, term.positions)).any()]
    matrix = np.array([marks for _, marks in marked], np.float64).reshape(-1, positions.size)
    return [term.name for term, _ in marked], [term.holiday for term, _ in marked], matrix


@lru_cache(maxsize=32)
def _terms(spec: HolidaySettings, calendar: Calendar, years: range) -> list[Term]:
    by_day = calendar.grid.length <= DAY or isinstance(calendar.grid, Workdays)
    holidays = defaultdict(list)
    for occasion in _occasions(spec, years):
        holidays[occasion.name].append(occasion if by_day else occasion._replace(before=0, after=0))
    terms = []
    for name, occasions in holidays.items():
        for offset, days in _days_by_offset(occasions).items():
            starts, stops = calendar.positions_of_days(days)
            terms.append(Term(name, offset, ranges(starts, stops - starts)))
    return sorted(terms, key=lambda term: (abs(term.offset), term.offset, term.holiday))


def _days_by_offset(occasions: list[Occasion]) -> dict[int, np.ndarray]:
    """Each day near a holiday counts once, at its least offset, so a holiday of several days has one eve."""
    days = np.array([occasion.day for occasion in occasions], "M8[D]")
    before, after = np.array([(occasion.before, occasion.after) for occasion in occasions]).T
    found, taken = {}, days[:0]
    for offset in sorted(range(-before.max(), after.max() + 1), key=abs):
        found[offset] = np.setdiff1d(days[(-before <= offset) & (offset <= after)] + np.timedelta64(offset, "D"), taken)
        taken = np.concatenate((taken, found[offset]))
    return found


def _occasions(spec: HolidaySettings, years: range) -> Iterable[Occasion]:
    if spec.country is not None:
        country, region = _place(spec.country, spec.region)
        for year in years:
            for day, name in _public_holidays(country, region, year):
                yield Occasion(name, day, spec.before, spec.after)
    for event in spec.events or ():
        assert isinstance(event, Event)
        before = spec.before if event.before is None else event.before
        after = spec.after if event.after is None else event.after
        yield Occasion(event.name, event.date, before, after)


@cache
def _public_holidays(country: str, region: str | None, year: int) -> list[tuple[date, str]]:
    import holidays

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"holidays\.")  # of years that its lunar tables do not reach
        found = holidays.country_holidays(country, subdiv=region, years=year, expand=False, language=LANGUAGE)
    return [(day, _plain_name(name, found)) for day in found for name in found.get_list(day)]


def _plain_name(name: str, found: Any) -> str:
    """Without what differs from year to year, such as `(observed)`, so that all its days share one effect."""

    def inside(label: str) -> re.Match[str] | None:
        template = found.tr(getattr(found, label, None) or "%s")
        return re.fullmatch(re.escape(template).replace("%s", "(.+)"), name) if template != "%s" else None

    if inside("substituted_label"):
        return "Day off"
    for label in VARIANT_LABELS:
        if match := inside(label):
            name = match[1]
    return name


@cache
def _place(country: str, region: str | None) -> tuple[str, str | None]:
    """The package's codes for a country and region, each given by code or by name."""
    import holidays
    from holidays.registry import COUNTRIES

    countries = {_key(name): names[1] for names in COUNTRIES.values() for name in names}
    if _key(country) not in countries and "-" in country:
        if region is not None:
            raise ConfigError(f"model.holidays has a region both in {country!r} and in `region`. Remove one.")
        country, region = country.split("-", 1)
    code = _look_up("country", country, countries, "Use an ISO 3166 code such as DE, or DE-BY with its region.")
    if region is None:
        return code, None
    entity = holidays.country_holidays(code, language=LANGUAGE)
    regions = {name: name for name in entity.subdivisions} | entity.subdivisions_aliases
    spellings = {_key(prefix + name): found for prefix in (code, "") for name, found in regions.items()}
    remedy = f"Those of {code} are {', '.join(entity.subdivisions)}." if regions else f"{code} has none; leave it out."
    return code, _look_up("region", region, spellings, remedy)


def _look_up(kind: str, given: str, codes: dict[str, str], remedy: str) -> str:
    if _key(given) in codes:
        return codes[_key(given)]
    near = dict.fromkeys(codes[key] for key in difflib.get_close_matches(_key(given), codes))
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    raise ConfigError(f"model.holidays: there is no {kind} {given!r}.{hint} {remedy}")


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
