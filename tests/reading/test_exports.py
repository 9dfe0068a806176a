"""Files as offices, banks and shops really write them. Each is read right, or refused with the remedy."""

# ruff: noqa: E501 - each sample stays on one line

import calendar

import numpy as np
import pandas as pd
import pytest
from reading_tools import read_text, values_by_series

from arimaflow.data.errors import InputError

nan = np.nan

# name: (text, first time, frequency, values by series)
EXPORTS = {
    "year down and months across": (
        "Series Id:,CUUR0000SA0\nBase Period:,1982-84=100\n\n"
        "Year,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec,Annual\n"
        "2019,1,2,3,4,5,6,7,8,9,10,11,12,6.5\n2020,13,14,15,,,,,,,,,,\n",
        "2019-01-01", "MS", {"y": range(1, 16)},
    ),
    "year down and quarters across": (
        "Region,Year,Q1,Q2,Q3,Q4\nN,2019,11,12,13,14\nN,2020,15,16,17,18\nS,2019,21,22,23,24\nS,2020,25,26,27,28\n",
        "2019-01-01", "QS-JAN", {"N": range(11, 19), "S": range(21, 29)},
    ),
    "year and period with an annual average": (
        "series_id\tyear\tperiod\tvalue\tfootnote_codes\n"
        + "".join(f"CU01  \t{y}\tM{m:02}\t  {m}.5\t\n" for y, m in [(2019, 11), (2019, 12), (2019, 13), (2020, 1)]),
        "2019-11-01", "MS", {"CU01": [11.5, 12.5, 1.5]},
    ),
    "year and month name": (
        "Jahr;Monat;Umsatz\n2019;November;1,5\n2019;Dezember;2,5\n2020;Januar;3,5\n2020;Februar;4\n2020;März;5\n",
        "2019-11-01", "MS", {"Umsatz": [1.5, 2.5, 3.5, 4, 5]},
    ),
    "year written once": (
        "Year,Month,Sales\n2019,Nov,11\n,Dec,22\n2020,Jan,33\n,Feb,44\n,Mar,55\n",
        "2019-11-01", "MS", {"Sales": [11, 22, 33, 44, 55]},
    ),
    "store written once": (
        "Store,Date,Sales\nA,2020-01-01,1\n,2020-02-01,2\n,2020-03-01,3\nB,2020-01-01,4\n,2020-02-01,5\n,2020-03-01,6\n",
        "2020-01-01", "MS", {"A": [1, 2, 3], "B": [4, 5, 6]},
    ),
    "year, month, day and hour": (
        "No,year,month,day,hour,pm2.5\n1,2010,1,1,22,NA\n2,2010,1,1,23,7\n3,2010,1,2,0,8\n4,2010,1,2,1,9\n",
        "2010-01-01 23:00", "h", {"pm2.5": [7, 8, 9]},
    ),
    "year and week": (
        "Year,Week,Cases\n2020,52,11\n2020,53,12\n2021,1,13\n2021,2,14\n", "2020-12-21", "W-MON", {"Cases": range(11, 15)},
    ),
    "date and time of day": (
        "Date;Time;Power\n16/12/2006;23:58:00;4.216\n16/12/2006;23:59:00;?\n17/12/2006;00:00:00;0.374\n",
        "2006-12-16 23:58", "min", {"Power": [4.216, nan, 0.374]},
    ),
    "hour ending": (
        "Date,Hour,Load\n2020-01-01,23,10\n2020-01-01,24,11\n2020-01-02,1,12\n", "2020-01-01 23:00", "h", {"Load": [10, 11, 12]},
    ),
    "names beside codes that some lack": (
        "Entity,Code,Year,People\n" + "".join(f"{names},{year},{year - 2000}\n" for names in ("Chad,TCD", "World,") for year in (2001, 2002, 2003)),
        "2001-01-01", "YS-JAN", {"Chad": [1, 2, 3], "World": [1, 2, 3]},
    ),
    "dates from JavaScript": (
        "at,n\n" + "".join(f"{day} 2023 00:00:00 GMT+0000 (Coordinated Universal Time),{n}\n" for n, day in enumerate(("Sun Jan 01", "Mon Jan 02", "Tue Jan 03"), 1)),
        "2023-01-01 00:00Z", "D", {"n": [1, 2, 3]},
    ),
    "twelve-hour clock": (
        "When,kWh\n1/13/2020 11:00 PM,1\n1/14/2020 12:00 AM,2\n1/14/2020 1:00 AM,3\n", "2020-01-13 23:00", "h", {"kWh": [1, 2, 3]},
    ),
    "years, quarters and months stacked": (
        '"Title","CPI"\n"CDID","D7BT"\n"Release date","15-01-2020"\n"Important notes",\n"2019","2"\n"2019 Q3","2"\n'
        '"2019 Q4","2"\n"2019 SEP","1"\n"2019 OCT","2"\n"2019 NOV","3"\n"2019 DEC","4"\n',
        "2019-09-01", "MS", {"CPI": [1, 2, 3, 4]},
    ),
    "months, then a table of years": (
        "Made from the 202112 database.\n\n,A,B\n" + "".join(f"2020{m:02},  {m}.5, -1.25\n" for m in range(1, 13))
        + "\n Annual Factors: January-December \n,A,B\n  2019, 9.5, 9.5\n  2020, 9.5, 9.5\n\nCopyright 2021\n",
        "2020-01-01", "MS", {"A": np.arange(1, 13) + 0.5, "B": [-1.25] * 12},
    ),
    "flags beside values, newest period first": (
        "freq,unit,geo\\TIME_PERIOD\t2020-03 \t2020-02 \t2020-01 \nM,PC,AT\t4.7 p\t4.5 \t: \nM,PC,BE\t5.2 e\t: c\t5.1 b\n",
        "2020-01-01", "MS", {"M,PC,AT": [4.5, 4.7], "M,PC,BE": [5.1, nan, 5.2]},
    ),
    "statistical exchange format": (
        "DATAFLOW,LAST UPDATE,freq,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG\n"
        + "".join(f"ESTAT:X(1.0),13/05/24 23:00:00,Q,{g},2020-Q{q},{q}.5,{'p' * (q == 3)}\n" for g in ("AT", "BE") for q in (1, 2, 3)),
        "2020-01-01", "QS-JAN", {"AT": [1.5, 2.5, 3.5], "BE": [1.5, 2.5, 3.5]},
    ),
    "bracketed years and two dots": (
        "Country Name,Country Code,2018 [YR2018],2019 [YR2019],2020 [YR2020]\nChad,TCD,1.5,..,3.5\nPeru,PER,4,5,6\n"
        ",,,,\nData from database: Indicators,,,,\nLast Updated: 01/02/2024,,,,\n",
        "2018-01-01", "YS-JAN", {"Chad": [1.5, nan, 3.5], "Peru": [4, 5, 6]},
    ),
    "months across with totals": (
        "Product,Jan-20,Feb-20,Mar-20,Total\nTea,10,20,30,60\nJam,40,50,60,150\nTotal,50,70,90,210\n",
        "2020-01-01", "MS", {"Jam": [40, 50, 60], "Tea": [10, 20, 30]},
    ),
    "days across, with places": (
        "Province,Country,Lat,Long,1/22/20,1/23/20,1/24/20\n,Chad,15.4,18.7,0,1,2\n,Peru,-9.1,-75.0,3,4,5\nB,Peru,-9.2,-75.1,6,7,8\n",
        "2020-01-22", "D", {"(blank)/Chad": [0, 1, 2], "(blank)/Peru": [3, 4, 5], "B/Peru": [6, 7, 8]},
    ),
    "months down and years across": (
        "Month,2018,2019,2020\n" + "".join(f"{name},{n + 10},{n + 22},{n + 34}\n" for n, name in enumerate(calendar.month_abbr[1:])),
        "2018-01-01", "MS", {"y": range(10, 46)},
    ),
    "days down and hours across": (
        "Date,00:00,06:00,12:00,18:00\n2020-01-01,11,12,13,14\n2020-01-02,15,16,17,18\n", "2020-01-01", "6h", {"y": range(11, 19)},
    ),
    "years over quarters": (
        "Shop,2019,,,,2020,\n,Q1,Q2,Q3,Q4,Q1,Q2\nA,1,2,3,4,5,6\nB,7,8,9,10,11,12\n", "2019-01-01", "QS-JAN", {"A": range(1, 7), "B": range(7, 13)},
    ),
    "regions over products": (
        "Date,North,,South,\n,Tea,Jam,Tea,Jam\n2020-01-01,1,2,3,4\n2020-01-02,5,6,7,8\n",
        "2020-01-01", "D", {"North Jam": [2, 6], "North Tea": [1, 5], "South Jam": [4, 8], "South Tea": [3, 7]},
    ),
    "spans of hours": (
        "MTU (CET),Price\n" + "".join(f"13.01.2020 0{h}:00 - 13.01.2020 0{h + 1}:00,{h}.5\n" for h in range(3)), "2020-01-13", "h", {"Price": [0.5, 1.5, 2.5]},
    ),
    "a start and an end": (
        "Datum von;Datum bis;Last\n" + "".join(f"13.01.2020 0{h}:00 CET;13.01.2020 0{h + 1}:00 CET;1.00{h},5\n" for h in range(3)),
        "2020-01-13", "h", {"Last": [1000.5, 1001.5, 1002.5]},
    ),
    "series named like parts of a date": (
        "Date,T,MO,Store\n2020-01-01,1.5,2.5,30\n2020-01-02,1.25,2.25,40\n", "2020-01-01", "D", {"MO": [2.5, 2.25], "Store": [30, 40], "T": [1.5, 1.25]},
    ),
    "months that Excel took for days": ("Month,n\n9-Nov,11\n9-Dec,12\n10-Jan,13\n10-Feb,14\n", "2009-11-01", "MS", {"n": range(11, 15)}),
    "numbered days across": ("id,d_1,d_2,d_3\na,0,5,0\nb,7,0,9\n", 1, None, {"a": [0, 5, 0], "b": [7, 0, 9]}),
    "numeric ids and years across": (
        "SKU,2018,2019,2020\n1001,5,6,7\n1002,8,9,10\n", "2018-01-01", "YS-JAN", {"1001": [5, 6, 7], "1002": [8, 9, 10]},
    ),
    "values that look like years": (
        "Shop,2018,2019,2020\nA,1950,1960,1970\nB,5,6,7\n", "2018-01-01", "YS-JAN", {"A": [1950, 1960, 1970], "B": [5, 6, 7]},
    ),
    "a unit over the years": (
        "Unit,EUR,EUR,EUR\nShop,2018,2019,2020\nA,15,16,19\nB,5,6,8\n", "2018-01-01", "YS-JAN", {"A": [15, 16, 19], "B": [5, 6, 8]},
    ),
    "one row across": ("2018,2019,2020,2021\n15,16,17,19\n", "2018-01-01", "YS-JAN", {"y": [15, 16, 17, 19]}),
    "numbers as headers of series": (
        "date,2001,2002,2003\n2020-01-01,1,2,3\n2020-01-02,4,5,6\n", "2020-01-01", "D", {"2001": [1, 4], "2002": [2, 5], "2003": [3, 6]},
    ),
    "three header rows": (
        "Price,Close,Volume\nTicker,AAPL,AAPL\nDate,,\n2020-01-02,1.5,10\n2020-01-03,2.5,20\n",
        "2020-01-02", "D", {"Close": [1.5, 2.5], "Volume": [10, 20]},
    ),
    "units under the header": (
        "Day,Rain,Wind\n,(mm),(m/s)\n2020-01-01,1,2\n2020-01-02,3,4\n", "2020-01-01", "D", {"Rain": [1, 3], "Wind": [2, 4]},
    ),
    "station details above": (
        "latitude,longitude,elevation\n52.5,13.4,38.0\n\ntime,temperature (°C)\n2020-01-01T00:00,1.5\n2020-01-01T01:00,2\n2020-01-01T02:00,3\n",
        "2020-01-01", "h", {"temperature (°C)": [1.5, 2, 3]},
    ),
    "search interest": (
        "Category: All categories\n\nWeek,tea: (Worldwide)\n2020-01-05,12\n2020-01-12,<1\n2020-01-19,14\n",
        "2020-01-05", "W-SUN", {"tea: (Worldwide)": [12, nan, 14]},
    ),
    "no header": ("2020-01-01,5\n2020-01-02,6\n2020-01-03,7\n", "2020-01-01", "D", {"column_2": [5, 6, 7]}),
    "no header, with ids": (
        "a,2020-01-01,5\na,2020-01-02,6\nb,2020-01-01,7\nb,2020-01-02,8\n", "2020-01-01", "D", {"a": [5, 6], "b": [7, 8]},
    ),
    "no header, years": ("1990,5\n1991,6\n1992,9\n", "1990-01-01", "YS-JAN", {"column_2": [5, 6, 9]}),
    "bare numbers": ("5\n6\n\n8\n", 1, None, {"column_1": [5, 6, nan, 8]}),
    "bare numbers with decimal commas": ("Wert\n1,5\n2,25\n3\n", 1, None, {"Wert": [1.5, 2.25, 3]}),
    "bare columns": ("a,b\n5,1.5\n9,2.5\n7,4\n", 1, None, {"a": [5, 9, 7], "b": [1.5, 2.5, 4]}),
    "written by R": (
        '"","time","value"\n"1",1949,112\n"2",1949.08333333333,118\n"3",1949.16666666667,132\n',
        "1949-01-01", "MS", {"value": [112, 118, 132]},
    ),
    "written by pandas": (
        ",store,date,sales\n0,1,2020-01-01,5\n1,1,2020-01-02,6\n2,2,2020-01-01,7\n3,2,2020-01-02,8\n",
        "2020-01-01", "D", {"1": [5, 6], "2": [7, 8]},
    ),
    "a row id beside store and item": (
        "id,date,store,item,sales\n" + "".join(f"{4 * d + 2 * s + i},2020-01-0{d},{s},{i},{d}0\n" for d in (1, 2) for s in (1, 2) for i in (1, 2)),
        "2020-01-01", "D", {key: [10, 20] for key in ("1/1", "1/2", "2/1", "2/2")},
    ),
    "one numbered store and a total": (
        "Filiale;Monat;Umsatz\n007;Nov 2023;1.204,50 €\n007;Dez 2023;.\n007;Jan 2024;980,00 €\nSumme;;2.184,50 €\n",
        "2023-11-01", "MS", {"007": [1204.5, nan, 980]},
    ),
    "a weekday and a note": (
        "Date,Weekday,Note,Visits\n2020-01-06,Mon,,11\n2020-01-07,Tue,rain,12\n2020-01-08,Wed,,13\n", "2020-01-06", "D", {"Visits": [11, 12, 13]},
    ),
    "months after the point": ("Date,P\n1871.09,1\n1871.1,2\n1871.11,3\n1871.12,4\n1872.01,5\n", "1871-09-01", "MS", {"P": range(1, 6)}),
    "month dot year": ("Monat;Wert\n11.2019;1\n12.2019;2\n01.2020;3\n", "2019-11-01", "MS", {"Wert": [1, 2, 3]}),
    "spaces between fields": (
        "# made by hand\n year   co2\n 1959   315.98\n 1960   316.91\n 1961   317.64\n", "1959-01-01", "YS-JAN", {"co2": [315.98, 316.91, 317.64]},
    ),
    "a separator hint": ("sep=|\ndate|n\n2020-01-01|1\n2020-01-02|2\n", "2020-01-01", "D", {"n": [1, 2]}),
    "quotes after spaces": ('Date, "Sales"\n2020-01-01, "1,200.5"\n2020-01-02, "900"\n', "2020-01-01", "D", {"Sales": [1200.5, 900]}),
    "a line break in a cell": (
        'Date,"Net\nsales",Note\n2020-01-01,1,"two\nlines"\n2020-01-02,2,\n', "2020-01-01", "D", {"Net sales": [1, 2]},
    ),
    "trailing cells left out": ("Date,A,B\n2020-01-01,1,2\n2020-01-02,3\n2020-01-03,5,6\n", "2020-01-01", "D", {"A": [1, 3, 5], "B": [2, nan, 6]}),
    "a header repeated by cat": (
        "store,date,n\na,2020-01-01,1\na,2020-01-02,2\nstore,date,n\nb,2020-01-01,3\nb,2020-01-02,4\n", "2020-01-01", "D", {"a": [1, 2], "b": [3, 4]},
    ),
    "a total in the id column": (
        "store,date,n\na,2020-01-01,1\na,2020-01-02,2\nb,2020-01-01,3\nb,2020-01-02,4\nTotal,,10\n", "2020-01-01", "D", {"a": [1, 2], "b": [3, 4]},
    ),
    "a footer with commas": (
        'Month,Sales\n2020-01,1\n2020-02,2\nSales of tea, coffee and jam, in units, 2020\n(2 rows)\n', "2020-01-01", "MS", {"Sales": [1, 2]},
    ),
    "a ledger": (
        'Month,Profit\n"January 31, 2020","$ (1,200.50)"\n"February 29, 2020",-$5.00\n"March 31, 2020",7.25-\n"April 30, 2020", $ -   \n"May 31, 2020",$8\n',
        "2020-01-31", "ME", {"Profit": [-1200.5, -5, -7.25, 0, 8]},
    ),
    "a second table below": (
        "Day,Users\n2020-01-01,11\n2020-01-02,12\n2020-01-03,13\n\nCountry,Users\nChad,5\nPeru,31\n", "2020-01-01", "D", {"Users": [11, 12, 13]},
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", EXPORTS)
def test_export_is_read_right(tmp_path, name):
    text, first, frequency, expected = EXPORTS[name]
    source = read_text(tmp_path, text)
    assert source.calendar.frequency == frequency
    assert source.to_frame()["ds"].min() == (pd.Timestamp(first) if frequency else first)
    np.testing.assert_equal(values_by_series(source), {key: list(values) for key, values in expected.items()})


@pytest.mark.parametrize("name", EXPORTS)
def test_pinned_settings_give_the_same_reading(tmp_path, name):
    source = read_text(tmp_path, EXPORTS[name][0])
    assert read_text(tmp_path, EXPORTS[name][0], **source.reading.pinned()["input"]).fingerprint == source.fingerprint


REFUSALS = {
    "empty": ("", "no rows"),
    "only a header": ("date,sales\n", "no rows"),
    "day or month first": ("date,n\n" + "".join(f"01/{m:02}/2020,{m}\n" for m in range(1, 13)), "input.date_format"),
    "no year": ("day,n\n" + "".join(f"{d:02}-Jan,{d}\n" for d in range(1, 32)), "no year"),
    "months without a year": ("month,n\nJan,1\nFeb,2\nMar,3\n", "input.time"),
    "thousands or decimals": ("date;n\n2020-01-01;1.234\n2020-01-02;987\n", "line 2.*input.decimal"),
    "decimals or thousands": ("date;n\n2020-01-01;1,234\n2020-01-02;2,500\n", "input.decimal"),
    "unquoted thousands": ("date,n\n2020-01-01,900\n2020-01-02,1,234\n2020-01-03,800\n", "line 3.*3 fields"),
    "unquoted decimal commas": ("date,n\n2020-01-01,9,5\n2020-01-02,1,2\n", "line 2.*3 fields"),
    "an open quote": ('date,n,note\n2020-01-01,1,"big\n2020-01-02,2,\n2020-01-03,3,\n', "line 2.*quote"),
    "a date that does not exist": ("date,n\n2020-02-27,1\n2020-02-28,2\n2020-02-30,3\n", "line 4.*2020-02-30"),
    "a garbled number": ("date,n\n2020-01-01,1\n2020-01-02,1.2.3\n2020-01-03,3\n", "line 3.*1.2.3"),
    "two measures and an id": (
        "store,date,sales,price\na,2020-01-01,1,2.5\nb,2020-01-01,3,4.5\na,2020-01-02,5,6.5\nb,2020-01-02,7,8.5\n",
        "input.value.*'sales', 'price'",
    ),
    "two dates": ("ordered,shipped,n\n2020-01-01,2020-01-03,1\n2020-01-02,2020-01-03,2\n2020-01-02,2020-01-05,3\n", "input.time"),
    "a log of events": ("at,n\n2020-01-01 09:13:07,1\n2020-01-01 09:47:51,2\n2020-01-01 15:02:33,3\n2020-01-03 11:00:14,1\n", "input.resample"),
    "several rows a day": ("date,n\n2020-01-01,1\n2020-01-01,2\n2020-01-02,3\n2020-01-02,4\n", "input.duplicates"),
    "packed day first": ("date,n\n30012020,1\n31012020,2\n01022020,3\n", "input.date_format"),
    "a few days without a year": ("day,n\n" + "".join(f"{d}-Jan,{d}\n" for d in range(5, 20)), "no year"),
    "weeks without a year": ("week,n\n51,5\n52,6\n1,9\n2,8\n", "year"),
    "year first or last": ("day,n\n" + "".join(f"{day:%y-%m-%d},5\n" for day in pd.date_range("2019", periods=365)), "input.date_format"),
    "months or series": ("Year," + ",".join(map(str, range(1, 13))) + "\n2019" + ",50" * 12 + "\n2020" + ",60" * 12 + "\n", "input.layout"),
    "a cell made to stall a pattern": ("date,n\n2020-01-01,1" + "*e" * 25 + "!\n2020-01-02,2\n", "data.csv"),
    "tables side by side": ("Date,A,,Date,B\n2020-01-01,1,,2020-01-04,2\n2020-01-02,3,,2020-01-05,4\n", "second table"),
    "another measure below": ("Date,Users\n2020-01-01,11\n2020-01-02,12\n\nDate,Revenue\n2020-01-03,500\n", "line 5.*second table"),
    "no numbers": ("date,name\n2020-01-01,a\n2020-01-02,b\n", "input.value"),
    "a web page": ("<!DOCTYPE html>\n<html><body>Sign in</body></html>\n", "data.csv"),
    "ids and no times": ("store,n\na,1\na,2\nb,3\nb,7\n", "input.time"),
}  # fmt: skip


@pytest.mark.parametrize("name", REFUSALS)
def test_doubtful_file_is_refused_with_the_remedy(tmp_path, name):
    text, message = REFUSALS[name]
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text)


DATES = [
    ("2005-01-01", "QS-JAN", ["2005Q1|2005Q2|2005Q3", "Q1 2005|Q2 2005|Q3 2005", "1Q05|2Q05|3Q05", "2005-T1|2005-T2|2005-T3"]),
    ("2005-01-01", "QS-JAN", ["2005年第一季度|2005年第二季度|2005年第三季度", "I/2005|II/2005|III/2005", "20051|20052|20053"]),
    ("2005-01-01", "QS-JAN", ["1. Quartal 2005|2. Quartal 2005|3. Quartal 2005", "2005K1|2005K2|2005K3", "2005.0|2005.25|2005.5"]),
    ("2005-01-01", "QS-JAN", ["2005 1st Quarter|2005 2nd Quarter|2005 3rd Quarter"]),
    ("2005-01-01", "2QS-JAN", ["2005H1|2005H2|2006H1", "2005-S1|2005-S2|2006-S1"]),
    ("1999-11-01", "MS", ["Nov-99|Dec-99|Jan-00", "199911|199912|200001", "1999M11|1999M12|2000M01", "11/1999|12/1999|1/2000"]),
    ("1999-11-01", "MS", ["1999年11月|1999年12月|2000年1月", "99-Nov|99-Dec|00-Jan", "11/99|12/99|01/00", "1999 XI|1999 XII|2000 I"]),
    ("1999-11-01", "MS", ["nov. 1999|déc. 1999|janv. 2000", "nov/99|dez/99|jan/00", "Noviembre de 1999|Diciembre de 1999|Enero de 2000"]),
    ("1999-11-01", "MS", ["listopad 1999|grudzień 1999|styczeń 2000", "ноябрь 1999|декабрь 1999|январь 2000", "Kasım 1999|Aralık 1999|Ocak 2000"]),
    ("1999-11-01", "MS", ["1999 Nov|1999 Dec (p)|2000 Jan*", "1999. 11|1999. 12|2000. 01", "36465|36495|36526"]),
    ("2020-12-21", "W-MON", ["2020-W52|2020-W53|2021-W01", "KW 52/2020|KW 53/2020|KW 1/2021", "202052|202053|202101"]),
    ("2020-12-21", "W-MON", ["2020-12-21/2020-12-27|2020-12-28/2021-01-03|2021-01-04/2021-01-10"]),
    ("2020-12-21", "W-MON", ["Dec 21, 2020 - Dec 27, 2020|Dec 28, 2020 - Jan 3, 2021|Jan 4, 2021 - Jan 10, 2021"]),
    ("2020-01-30", "D", ["30.01.20|31.01.20|01.02.20", "1/30/20|1/31/20|2/1/20", "20200130|20200131|20200201", "200130|200131|200201", "43860|43861|43862"]),
    ("2020-01-30", "D", ["30-Jan-20|31-Jan-20|01-Feb-20", "30JAN2020|31JAN2020|01FEB2020", "2020/1/30|2020/1/31|2020/2/1"]),
    ("2020-01-30", "D", ["Thursday, January 30th, 2020|Friday, January 31st, 2020|Saturday, February 1st, 2020"]),
    ("2020-01-30", "D", ["Do, 30.01.2020|Fr, 31.01.2020|Sa, 01.02.2020", "2020년 1월 30일|2020년 1월 31일|2020년 2월 1일"]),
    ("2020-01-30", "D", ["1580342400|1580428800|1580515200", "1580342400000|1580428800000|1580515200000"]),
    ("2020-01-30", "D", ["2020-01-30|31/01/2020|1 Feb 2020", "jeu. 30 janv. 2020|ven. 31 janv. 2020|sam. 1 févr. 2020"]),
    ("2018-01-01", "YS-JAN", ["2018|2019|2020", "2018年|2019年|2020年", "FY2018|FY2019|FY2020", "2018/19|2019/20|2020/21", "2018|2019|2020*"]),
    ("2009-01-01", "YS-JAN", ["2009-10|2010-11|2011-12", "2009/2010|2010/2011|2011/2012"]),
]  # fmt: skip


@pytest.mark.parametrize(("first", "frequency", "cells"), [(a, b, cells) for a, b, many in DATES for cells in many])
def test_dates_as_written(tmp_path, first, frequency, cells):
    rows = "".join(f"{cell}\t{10 * n}\n" for n, cell in enumerate(cells.split("|"), 1))
    frame = read_text(tmp_path, "Date\tSales\n" + rows).to_frame()
    assert list(frame["ds"]) == list(pd.date_range(first, periods=3, freq=frequency))
    assert list(frame["y"]) == [10, 20, 30]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1.234,5|13,3|-0,25", [1234.5, 13.3, -0.25]),
        ("1 234,5|1\u00a0000|7", [1234.5, 1000, 7]),
        ("1'234.50|CHF 12.00|3", [1234.5, 12, 3]),
        ("12,34,567.5|₹1,000|Rs. 5", [1234567.5, 1000, 5]),
        ("1.234.567|2.000|999", [1234567, 2000, 999]),
        ("12,50 €|−3,00 €|R$ 4,10", [12.5, -3, 4.1]),
        ("5.5%|-1%|+2 %", [5.5, -1, 2]),
        ("1.5K|2M|1.1B", [1500, 2e6, 1.1e9]),
        ("1,5E+03|2e-2|3", [1500, 0.02, 3]),
        ('１２．５|\'7|="8"', [12.5, 7, 8]),
        ("1|n/a|#DIV/0!|-|NULL|inf|closed|8", [1, nan, nan, nan, nan, nan, nan, 8]),
        ("0.125|1.234|2.500", [0.125, 1.234, 2.5]),
        ("12 kr|5 kWh|3,5¹", [12, 5, 3.5]),
        ("1.5|-999|-2.5", [1.5, nan, -2.5]),
        ("-800.5|-999|20", [-800.5, -999, 20]),
    ],
)
def test_numbers_as_written(tmp_path, cells, expected):
    rows = "".join(f"2020-01-{day:02};{cell}\n" for day, cell in enumerate(cells.split("|"), 1))
    np.testing.assert_equal(values_by_series(read_text(tmp_path, "date;n\n" + rows)), {"n": expected})
