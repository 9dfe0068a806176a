import io
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from arimaflow.report import export
from arimaflow.store.reader import MemoryRun

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\tcmd", "{=A1}"]


def exported(file_format, ids=("a",), ds=(1,), **columns):
    table = pa.table({"unique_id": list(ids), **columns, "ds": ds, "forecast": [-1.5] * len(ids)})
    file = io.BytesIO()
    export.export_forecasts(MemoryRun({"forecasts": table}, {}), file, file_format)
    return io.BytesIO(file.getvalue())


def test_csv_holds_the_forecasts(morning, tmp_path):
    morning.export(tmp_path / "forecasts.csv")
    read = pd.read_csv(tmp_path / "forecasts.csv", dtype={"unique_id": str})
    assert read["unique_id"].str.removeprefix("'").tolist() == morning.forecasts["unique_id"].tolist()
    assert read["hi_95"].tolist() == morning.forecasts["hi_95"].tolist()
    assert (tmp_path / "forecasts.csv").read_bytes().startswith(b'\xef\xbb\xbf"unique_id"')


def test_csv_defuses_formulas_in_ids_id_columns_and_headers_but_leaves_numbers():
    ids = [*FORMULAS[:-1], "a=b"]
    read = pd.read_csv(exported("csv", ids, range(7), **{"=shop": pa.array(ids).dictionary_encode()}))
    assert read["unique_id"].tolist() == read["'=shop"].tolist() == [*(f"'{name}" for name in ids[:-1]), "a=b"]
    assert read["forecast"].tolist() == [-1.5] * 7


def test_xlsx_keeps_every_id_as_text():
    ids = [*FORMULAS, "001", "北京", "http://example.com"]
    sheet = openpyxl.load_workbook(exported("xlsx", ids, range(len(ids)))).active
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"][1:]] == [(x, "s", None) for x in ids]
    assert sheet["C2"].value == -1.5


@pytest.mark.parametrize(
    ("time", "in_csv", "in_xlsx"),
    [
        (7, "7", 7),
        (pd.Timestamp("2024-03-01"), "2024-03-01", datetime(2024, 3, 1)),
        (pd.Timestamp("2024-03-01", tz="Asia/Tokyo"), "2024-03-01", datetime(2024, 3, 1)),
        (
            pd.Timestamp("2024-07-01 13:30", tz="Europe/Berlin"),
            "2024-07-01 13:30:00+0200",
            datetime(2024, 7, 1, 13, 30),
        ),
        (pd.Timestamp("1850-01-01"), "1850-01-01", "1850-01-01"),
    ],
)
def test_times_are_written_as_people_read_them(time, in_csv, in_xlsx):
    ds = pa.array(pd.Series([time]))
    assert pd.read_csv(exported("csv", ds=ds), dtype=str)["ds"][0] == in_csv
    assert openpyxl.load_workbook(exported("xlsx", ds=ds)).active["B2"].value == in_xlsx


def test_rows_past_a_sheet_go_to_the_next(monkeypatch):
    monkeypatch.setattr(export, "_SHEET_ROWS", 2)
    book = openpyxl.load_workbook(exported("xlsx", "abcde", range(5)))
    assert [[cell.value for cell in sheet["A"][1:]] for sheet in book] == [["a", "b"], ["c", "d"], ["e"]]
