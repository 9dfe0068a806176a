"""Words that people put in headers and cells, in the languages in which exports most often come."""

import re
from functools import lru_cache


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


YEAR = word_set("year yr yyyy jahr année annee año ano anio anno jaar år rok год yıl vuosi 年 年份 年度")
QUARTER = word_set("quarter qtr quartal trimestre kwartaal kvartal 季度")
MONTH = word_set("month mon mo mm monat mois mes mês mese maand månad måned miesiąc месяц ay kuukausi 月 月份")
WEEK = word_set("week wk kw woche kalenderwoche semaine semana settimana vecka uke uge hafta 周")
DAY = word_set("day dy dd tag jour día dia giorno dag dzień день gün 日")
HOUR = word_set("hour hr hh stunde heure hora ora uur час saat 时")
MINUTE = word_set("minute")
DATE = word_set("date datum fecha data dato дата tarih päivämäärä 日期 日付 날짜 datetime timestamp dt")
PERIOD = word_set(
    "period periode période periodo período perioden time zeit zeitraum tid tiempo 时间 時間 年月 yearmonth"
)
COUNTER = word_set("ds t step timestep index idx")
TIME = YEAR | QUARTER | MONTH | WEEK | DAY | HOUR | DATE | PERIOD | COUNTER
START = word_set("start begin beginning from von ab beginn début debut desde inicio")
CALENDAR_PART = YEAR | QUARTER | MONTH | WEEK | DAY | HOUR | MINUTE | word_set("weekday dow dayofweek")
CODE = word_set("id key code sku zip nbr no nr num number")
ID = word_set(
    "id key code sku name variable metric indicator store shop item product article series dept department branch "
    "location site station region "
    "country state city geo customer account ticker symbol sensor meter device category warehouse zip nbr "
    "filiale artikel produkt magasin produit tienda producto loja produto 门店 商品 地区"
)
VALUE = word_set("y value obs_value target wert valeur valor valore waarde 数值")
TOTAL = re.compile(
    r"\b(?:(?:sub|grand )?totals?|totale|totaal|totalt|sum|summe|summa|suma|gesamt\w*|insgesamt|average|avg|mean|"
    r"annual|ytd|toplam|razem|итого|всего)\b|[合总總小][计計]|m13$",
    re.IGNORECASE,
)
TRUE = word_set("true t yes y ja oui si sí sim x wahr vrai 是")
FALSE = word_set("false f no n nein non não nee falsch faux 否 -")


@lru_cache(maxsize=4096)
def words_of(header: str) -> tuple[str, ...]:
    """`OrderDate`, `order_date` and `Order date` all give ("order", "date")."""
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold()))


def means(header: str, words: frozenset[str]) -> bool:
    """Whether the header is one of the words."""
    return "_".join(words_of(header)) in words


def mentions(header: str, words: frozenset[str]) -> bool:
    """Whether the header holds one of the words."""
    return not words.isdisjoint(words_of(header))


def names_an_id(header: str) -> bool:
    """`store`, `store_id` and `Store No` do; `store_sales` and `store_1` do not."""
    words = words_of(header)
    if len(words) > 1 and words[-1] in ("no", "nr", "num", "number", "name"):
        words = words[:-1]
    return bool(words) and words[-1] in ID
