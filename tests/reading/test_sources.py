"""Every kind of source gives the same panel."""

import sqlite3
import sys
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import fsspec
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import services
from reading_tools import days, read, read_text, repairs_of, rows, tidy_panel, values_by_series

from arimaflow.data.errors import ConfigError, InputError
from arimaflow.data.settings import Settings
from arimaflow.reading import Cluster, inspect_head, open_source

PANEL = tidy_panel()
WIDE = PANEL.pivot(index="ds", columns="unique_id", values="y")
EXPECTED = values_by_series(read(PANEL))


@pytest.mark.parametrize(
    "data",
    [
        pa.Table.from_pandas(PANEL),
        PANEL.set_index(["unique_id", "ds"])["y"],
        PANEL.astype({"unique_id": "category", "y": "Float32"}),
        PANEL.astype(object),
        PANEL.astype(str),
        PANEL.assign(ds=PANEL["ds"].dt.to_period("D"), unused=[{"a": [1]}] * len(PANEL)),
        PANEL.set_axis(["Shop", "When", "Sold"], axis=1).assign(tags=[["a"]] * len(PANEL)),
        WIDE,
        WIDE.rename_axis(None),
        WIDE.reset_index(drop=True),
        WIDE.T,
    ],
)
def test_frames(data):
    assert values_by_series(read(data)) == EXPECTED


def test_a_series_without_dates_keeps_its_index():
    assert list(read(pd.Series([1.5, 2, 3])).to_frame()["ds"]) == [0, 1, 2]


def test_a_frame_is_left_unchanged():
    frame = PANEL.assign(y=PANEL["y"].replace(3, float("inf")))
    before = frame.copy()
    read(frame, missing="zero")
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("data", "message"), [([1, 2], "cannot read a list"), (PANEL[:0], "no rows"), (pd.DataFrame(), "no rows")]
)
def test_unreadable_data(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


@pytest.mark.parametrize("name", ["a.csv", "a.CSV.gz", "a.csv.bz2", "a.csv.xz", "a.zip", "a [1].txt", "no_extension"])
def test_text_files(tmp_path, name):
    PANEL.to_csv(tmp_path / name, index=False)
    assert values_by_series(read(tmp_path / name)) == EXPECTED


def test_zstandard(tmp_path):
    with pa.output_stream(tmp_path / "a.csv.zst") as file:
        file.write(PANEL.to_csv(index=False).encode())
    assert values_by_series(read(tmp_path / "a.csv.zst")) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("utf-8-sig", "₹"),
        ("utf-16", "Köln 北京"),
        ("cp1252", "Köln €"),
        ("cp1252", "São Paulo"),
        ("cp1252", "Café"),
        ("gbk", "北京门店"),
    ],
)
def test_encodings(tmp_path, encoding, name):
    rows(days(9), name=name).to_csv(tmp_path / "a.csv", index=False, encoding=encoding, lineterminator="\r\n")
    assert list(values_by_series(read(tmp_path / "a.csv"))) == [name]


def test_an_accent_far_below_an_ascii_head_is_utf_8(tmp_path):
    names = [f"{number:05}" for number in range(30_000)] + ["Köln"]
    lines = (f"{name},2024-01-0{day},{day}\n" for name in names for day in (1, 2, 3))
    (tmp_path / "a.csv").write_text("shop,day,sold\n" + "".join(lines), "utf-8")
    assert read(tmp_path / "a.csv").to_frame()["unique_id"].iloc[-1] == "Köln"


def test_another_encoding_can_be_named(tmp_path):
    rows(days(9), name="Москва").to_csv(tmp_path / "a.csv", index=False, encoding="cp1251")
    assert list(values_by_series(read(tmp_path / "a.csv", encoding="cp1251"))) == ["Москва"]
    with pytest.raises(InputError, match="input.encoding"):
        read(tmp_path / "a.csv", encoding="utf-8")


def test_the_header_row_can_be_named(tmp_path):
    assert list(values_by_series(read_text(tmp_path, "when,a\nday,b\n2024-01-01,1\n", header_row=1))) == ["a"]


def test_parquet_with_a_pandas_index(tmp_path):
    WIDE.rename_axis(None).to_period("D").to_parquet(tmp_path / "wide.parquet")
    PANEL.sample(frac=1, random_state=0).set_axis(["shop", "day", "sold"], axis=1).to_parquet(tmp_path / "long.pq")
    assert values_by_series(read(tmp_path / "wide.parquet")) == values_by_series(read(tmp_path / "long.pq")) == EXPECTED


def test_hive_folders_keep_their_keys_as_text(tmp_path):
    PANEL.assign(unique_id=PANEL["unique_id"].str[1:]).to_parquet(tmp_path, partition_cols="unique_id")
    (tmp_path / "_SUCCESS").touch()
    for path in (tmp_path, tmp_path / "*" / "*.parquet", tmp_path / "unique_id=*"):
        assert list(values_by_series(read(path))) == ["000", "001", "002"]


def test_a_file_for_each_series(tmp_path):
    for name, part in PANEL.groupby("unique_id"):
        part[["ds", "y"]].to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "README.md").write_text("Exports")
    assert values_by_series(read(tmp_path)) == EXPECTED


def test_a_file_for_each_day_in_whatever_form(tmp_path):
    for day, part in PANEL.groupby("ds"):
        part = part.iloc[:, ::-1].rename(columns=str.upper) if day.day % 2 == 0 else part
        part.to_csv(tmp_path / f"{day.day:02}.csv", index=False, sep=",;"[day.day % 3 == 0])
    (tmp_path / "21.csv").write_text("unique_id,ds,y\n")
    assert values_by_series(read(tmp_path / "*.csv")) == EXPECTED
    (tmp_path / "22.csv").write_text("unique_id,ds,sold\ns000,2024-01-22,1\n")
    with pytest.raises(InputError, match="22.csv has no column 'y'"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.parquet", b"PAR1 cut short", "cannot be read"),
        ("a.csv.gz", b"\x1f\x8b\x08\x00 cut short", "cannot be read"),
        ("a.xlsx", b"not a workbook", "workbook"),
        ("a.json", b"[]", "not CSV"),
        ("a.csv", bytes(range(256)) * 9, "a.csv"),
        ("a.csv", b"a," * 200_000 + b"\n", "200,001 columns"),
        ("a.csv", b"a" * 10_000_000, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_from_its_head(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        inspect_head(Settings(horizon=1, input={"path": str(tmp_path / name)}))


def test_nothing_to_read(tmp_path):
    for path, message in (("gone.csv", "does not exist"), ("*.csv", "no files"), ("", "no files")):
        with pytest.raises(InputError, match=message):
            read(tmp_path / path)
    with pytest.raises(ConfigError, match="input.path"):
        read(None)


def test_a_workbook_as_people_keep_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Sales")
    sheet["B2"] = "Sales by shop"
    for place, row in enumerate([["Shop", "Day", "Sold"], *PANEL.assign(y=PANEL["y"] + 0.125).values], 4):
        for column, cell in enumerate(row, 2):
            sheet.cell(place, column, cell)
    sheet.merge_cells("B5:B24")
    sheet.append([None, "Total", None, 999])
    book.save(tmp_path / "a.xlsx")
    source = read(tmp_path / "a.xlsx")
    assert values_by_series(source) == {key: [y + 0.125 for y in values] for key, values in EXPECTED.items()}
    assert source.reading.pinned()["input"]["sheet"] == "Sales"
    assert "title" in repairs_of(source)


def test_several_sheets_are_asked_for_by_name(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        WIDE.T.to_excel(book, sheet_name="Across")
        WIDE.to_excel(book, sheet_name="Wide")
    with pytest.raises(InputError, match="input.sheet.*'Across', 'Wide'"):
        read(tmp_path / "a.xlsx")
    for sheet in ("across", "Wide"):
        assert values_by_series(read(tmp_path / "a.xlsx", sheet=sheet)) == EXPECTED


def test_an_open_document_sheet(tmp_path):
    PANEL.to_excel(tmp_path / "a.ods", index=False)
    assert values_by_series(read(tmp_path / "a.ods")) == EXPECTED


def test_the_description_says_how_a_file_was_read(tmp_path):
    text = read_text(
        tmp_path, "Report\nDatum;Umsatz;Notiz\n30.01.2024;1,5;a\n31.01.2024;.;b\n01.02.2024;3;c\n"
    ).reading.describe()
    for fact in (
        "utf-8",
        "';'",
        "dmy (day first)",
        "Frequency     D",
        "'Notiz'",
        "2024-01-30 = 1.5",
        "2024-02-01 = 3",
        "1 missing marks",
    ):
        assert fact in text


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_web_address_whose_token_is_not_shown(tmp_path, monkeypatch, form):
    getattr(PANEL, f"to_{form}")(tmp_path / f"a.{form}", index=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            source = read(f"http://127.0.0.1:{server.server_port}/a.{form}?token=hunter2")
        finally:
            server.shutdown()
    assert values_by_series(source) == EXPECTED
    assert "hunter2" not in source.reading.describe()


@pytest.fixture
def sqlite_url(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        PANEL.to_sql("sales", database, index=False)
    return f"sqlite:///{tmp_path}/shop.db"


def test_sqlite(sqlite_url):
    query = "select unique_id as shop, ds as day, y as sold from sales where ds like '% 00:00%'"
    assert values_by_series(read(None, sql={"url": sqlite_url, "query": query})) == EXPECTED


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("select * from sale", "no such table"),
        ("select * from sales where 0", "no rows"),
        ("delete from sales", "failed"),
    ],
)
def test_a_bad_query_is_refused_and_changes_nothing(sqlite_url, query, message):
    with pytest.raises(InputError, match=message):
        read(None, sql={"url": sqlite_url, "query": query})
    assert read(None, sql={"url": sqlite_url, "query": "select * from sales"}).series_count == 3


def test_a_missing_database_is_not_created(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read(None, sql={"url": f"sqlite:///{tmp_path}/gone.db", "query": "select 1"})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("module", "url", "extra"),
    [("sqlalchemy", "sqlite:///a.db", "sql"), ("psycopg", "postgresql://127.0.0.1/a", "postgres")],
)
def test_a_missing_driver_is_named(monkeypatch, module, url, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf'pip install "arimaflow\[{extra}\]"'):
        inspect_head(Settings(horizon=1, input={"sql": {"url": url, "query": "select 1"}}))


@pytest.mark.service
def test_postgresql():
    query = """select 's' || to_char(n, 'FM000') as shop, date '2024-01-01' + t as day, 100.5 * n + t as sold,
               gen_random_uuid() from generate_series(0, 2) n, generate_series(0, 19) t where 'a' like 'a%';"""
    with services.postgres() as url:
        source = read(None, sql={"url": url, "query": query})
        assert values_by_series(source) == EXPECTED
        assert "horse" not in source.reading.describe() + str(source.reading.to_dict())
        hours = (
            "select t, 1.5 as y from generate_series(timestamptz '2024-03-30 0:00Z', '2024-04-01 0:00Z', '1 hour') t"
        )
        assert read(None, sql={"url": url, "query": hours}, timezone="Europe/Berlin").point_count == 50
        with pytest.raises(InputError, match="password authentication failed") as refusal:
            read(None, sql={"url": url.replace("horse", "pony"), "query": query})
        assert "pony" not in str(refusal.value)
    with pytest.raises(ConnectionError):
        read(None, sql={"url": url, "query": query})


@pytest.mark.service
def test_object_storage():
    with services.s3() as bucket:
        for name in ("sales.csv", "sales.csv.gz"):
            PANEL.to_csv(f"{bucket}/{name}", index=False)
        PANEL.to_excel(f"{bucket}/sales.xlsx", index=False)
        for name, part in PANEL.groupby("unique_id"):
            with fsspec.open(f"{bucket}/hive/unique_id={name}/part.parquet", "wb") as file:
                part[["ds", "y"]].to_parquet(file, index=False)
        for path in ("sales.csv", "sales.csv.gz", "sales.xlsx", "hive", "hive/*/*.parquet"):
            assert values_by_series(read(f"{bucket}/{path}")) == EXPECTED
        with pytest.raises(InputError, match="does not exist"):
            read(f"{bucket}/gone.csv")
        with open_source(Settings(horizon=1), PANEL, Cluster(f"{bucket}/scratch", map)) as source:
            assert values_by_series(source) == EXPECTED
            assert fsspec.filesystem("s3", use_listings_cache=False).find(f"{bucket}/scratch")
        assert not fsspec.filesystem("s3", use_listings_cache=False).find(f"{bucket}/scratch")
