"""The out-of-core path, made to run on small inputs."""

import os
import pickle
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from itertools import pairwise

import fsspec
import numpy as np
import pandas as pd
import pytest
import services
from numpy.testing import assert_equal
from reading_tools import read, repairs_of, tidy_panel, whole

from arimaflow.data.errors import InputError
from arimaflow.data.settings import Settings
from arimaflow.reading import (
    Cluster,
    assembly,
    delimited,
    files,
    grouping,
    locations,
    open_source,
    parquet,
    shuffle,
    sql,
    table,
)


@pytest.fixture(autouse=True)
def temp(tmp_path, monkeypatch):
    folder = tmp_path / "temp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    for module in (grouping, assembly):
        monkeypatch.setattr(module, "BLOCK_POINTS", 150)
    return folder


def shrink_memory(monkeypatch):
    monkeypatch.setattr(shuffle, "IN_MEMORY_BYTES", 1000)
    monkeypatch.setattr(shuffle, "SHARD_ROWS", 300)
    monkeypatch.setattr(locations, "_SMALL_BYTES", 4000)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 3000)
    for module in (table, parquet):
        monkeypatch.setattr(module, "CHUNK_CELLS", 600)


@pytest.fixture
def far_away(tmp_path, monkeypatch):
    """Reads as a cluster does, in pieces, with every job and result pickled. Lists the results' sizes."""

    def spread(function, items):
        for item in items:
            copied, own = pickle.loads(pickle.dumps((function, item)))
            copied(own)  # as after the loss of a worker
            result = pickle.dumps(copied(own))
            reading.received.append(len(result))
            yield pickle.loads(result)

    def reading(path, top=None, piece_bytes=4000, **settings):
        shrink_memory(monkeypatch)
        for module in (files, delimited, parquet):
            monkeypatch.setattr(module, "PIECE_BYTES", piece_bytes)
        settings = Settings.model_validate({"horizon": 3, "input": settings, **(top or {})})
        return open_source(settings, path, Cluster(str(tmp_path / "shared"), spread))

    reading.received = []
    return reading


def dump():
    """Time-major, with gaps, restated rows and a category that only comes late."""
    frame = tidy_panel(40, 30).sample(frac=0.95, random_state=0).sort_values("ds")
    frame = pd.concat([frame, frame[::50].assign(y=7.5)], ignore_index=True)
    return frame.assign(
        price=frame["y"] / 2, promo=np.where(frame["ds"].dt.day > 27, "tv,\nradio", "none"), out=frame.index % 9 == 0
    )


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("duplicates", ["refuse", "last", "sum"])
def test_grouping_on_disk_gives_what_grouping_in_memory_does(tmp_path, temp, monkeypatch, suffix, duplicates):
    path = tmp_path / f"dump.{suffix}"
    getattr(dump(), f"to_{suffix}")(path, index=False)
    settings = {"top": {"model": {"regressors": ["price", "promo"]}}, "duplicates": duplicates, "exclude": "out"}
    small = read(path, **settings)
    assert not list(temp.iterdir())
    shrink_memory(monkeypatch)
    with read(path, **settings) as large:
        assert list(temp.glob("*/*.arrow"))
        assert large.fingerprint == small.fingerprint
        assert repairs_of(large) == repairs_of(small)
        assert large.sample(7).keys == small.sample(7).keys
        assert_equal(large.period_rows(), small.period_rows())
    assert not list(temp.iterdir())


def write_folder(frame, folder, suffix):
    """One file that is large enough to be cut, among small ones and an empty one."""
    folder.mkdir()
    for number, (first, stop) in enumerate(pairwise([0, 20, 40, 40, 1100, 1120, len(frame)])):
        WRITERS[suffix](frame[first:stop], folder / f"{number}.{suffix}")


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: path.write_text(
        "Verkäufe\n\n" + frame.to_csv(index=False, sep="\t", decimal=",", lineterminator="\r\n"), "cp1252"
    ),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False, row_group_size=50),
}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("is_folder", [False, True])
def test_pieces_read_on_other_machines_give_what_one_pass_does(tmp_path, far_away, caplog, suffix, is_folder):
    frame, path = dump().replace("tv,\nradio", "tv, radio"), tmp_path / f"dump.{suffix}"
    write_folder(frame, path, suffix) if is_folder else WRITERS[suffix](frame, path)
    future = tidy_panel(40, 33).assign(price=3.5).drop(columns="y")
    future.to_csv(tmp_path / "future.csv", index=False)
    settings = {"top": {"model": {"regressors": ["price", "promo"]}}, "duplicates": "last", "exclude": "out"}
    settings |= {"future_path": str(tmp_path / "future.csv")}
    small = read(path, **settings)
    with caplog.at_level("INFO", "arimaflow"), far_away(path, **settings) as large:
        assert len(far_away.received) > 20 and not caplog.text
        assert large.fingerprint == small.fingerprint
        assert repairs_of(large) == repairs_of(small)
        assert large.reading.describe() == small.reading.describe()
        assert large.sample(7).keys == small.sample(7).keys
        assert_equal(large.period_rows(), small.period_rows())
        assert {file.suffix for file in tmp_path.glob("shared/*/*")} == {".arrow"}


@pytest.mark.parametrize("piece_bytes", range(900, 924))
def test_no_line_is_lost_or_read_twice_wherever_a_piece_ends(tmp_path, far_away, caplog, piece_bytes):
    tidy_panel(15, 30).to_csv(tmp_path / "a.csv", index=False)
    caplog.set_level("INFO", "arimaflow")
    with far_away(tmp_path / "a.csv", piece_bytes=piece_bytes, duplicates="sum") as source:
        assert len(far_away.received) > 10 and not caplog.text
        assert source.fingerprint == read(tidy_panel(15, 30)).fingerprint


def test_line_breaks_in_quotes_are_never_taken_for_the_end_of_a_piece(tmp_path, far_away, caplog):
    tidy_panel(40, 30).assign(note="a long first line of a note\nand a second").to_csv(tmp_path / "a.csv", index=False)
    with caplog.at_level("INFO", "arimaflow"), far_away(tmp_path / "a.csv") as source:
        assert "line break inside quotes" in caplog.text
        assert source.fingerprint == read(tidy_panel(40, 30)).fingerprint


def test_a_table_of_few_cells_is_tidied_however_many_bytes_it_has(tmp_path, monkeypatch):
    frame = tidy_panel(40, 30)
    frame.assign(unique_id=frame["unique_id"].where(frame.index % 30 == 0)).to_csv(tmp_path / "a.csv", index=False)
    monkeypatch.setattr(delimited, "PIECE_BYTES", 4000)
    monkeypatch.setattr(locations, "_SMALL_BYTES", 0)
    assert read(tmp_path / "a.csv").fingerprint == read(frame).fingerprint


def test_pieces_cannot_choose_decimal_marks_of_their_own(tmp_path, far_away):
    frame = tidy_panel(40, 30).assign(y=lambda rows: np.where(rows.index < 600, "1,5", "2.5"))
    frame.to_csv(tmp_path / "a.csv", index=False, sep=";")
    with pytest.raises(InputError, match="'2.5' in column 'y' is not a number with a decimal comma"):
        far_away(tmp_path / "a.csv")


def test_a_worker_with_an_old_copy_of_the_input_leaves_the_reading_to_the_driver(tmp_path, monkeypatch, caplog):
    frame, path = tidy_panel(40, 30), tmp_path / "a.csv"
    frame.to_csv(path, index=False)
    frame.replace(2015.0, 2016.0).to_csv(tmp_path / "old.csv", index=False)
    os.utime(tmp_path / "old.csv", (0, 0))

    def spread(function, items):
        path.rename(tmp_path / "new.csv")
        (tmp_path / "old.csv").rename(path)
        results = list(map(function, items))
        path.rename(tmp_path / "old.csv")
        (tmp_path / "new.csv").rename(path)
        return results

    shrink_memory(monkeypatch)
    monkeypatch.setattr(delimited, "PIECE_BYTES", 4000)
    cluster = Cluster(str(tmp_path / "shared"), spread)
    with caplog.at_level("INFO", "arimaflow"), open_source(Settings(horizon=1), path, cluster) as source:
        assert "not the same on every machine" in caplog.text
        assert source.fingerprint == read(frame).fingerprint


def test_what_comes_back_from_the_workers_is_a_sliver_of_the_rows(tmp_path, far_away, monkeypatch):
    frame = tidy_panel(300, 1000).sort_values("ds")
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=50_000)
    monkeypatch.setattr(sys.modules[__name__], "shrink_memory", lambda _: None)
    monkeypatch.setattr(shuffle, "SHARD_ROWS", 100_000)
    for module in (grouping, assembly):
        monkeypatch.setattr(module, "BLOCK_POINTS", 50_000)
    with far_away(tmp_path / "a.parquet") as source:
        assert source.fingerprint and source.point_count == len(frame)
        assert 0 < sum(far_away.received) < 0.1 * frame["y"].nbytes


@pytest.mark.parametrize("spilled", [False, True])
def test_batches_cover_every_series_in_order_and_travel_alone(tmp_path, spilled):
    cluster = Cluster(str(tmp_path / "shared"), map) if spilled else None
    with open_source(Settings(horizon=1), tidy_panel(40, 30), cluster) as source:
        batches = source.batches(3)
        panels = [pickle.loads(pickle.dumps(batch)).load() for batch in batches]
        for batch, panel in zip(batches, panels, strict=True):
            ids = panel.keys["unique_id"].to_pylist()
            assert (batch.first_id, batch.size) == (ids[0], len(ids))
            assert batch.size <= 3
        assert_equal(np.concatenate([panel.values for panel in panels]), whole(source).values)
        assert (len(pickle.dumps(batches[0])) < 600) == spilled
    assert not list(tmp_path.glob("shared/*"))


def test_a_sample_changes_little_as_series_come():
    before, after = (set(read(tidy_panel(count, 3)).sample(20).keys["unique_id"].to_pylist()) for count in (100, 101))
    assert len(before) == 20 and len(before - after) <= 1


def test_the_fingerprint_sees_one_revised_value():
    frame = tidy_panel(40, 30)
    assert read(frame).fingerprint == read(frame[::-1]).fingerprint != read(frame.replace(2015.0, 2016.0)).fingerprint


def test_a_query_of_many_chunks_runs_once_and_loses_no_row(tmp_path, monkeypatch):
    frame = tidy_panel(40, 30).set_axis(["shop", "day", "sold"], axis=1)
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        frame.sort_values("day").to_sql("sales", database, index=False)
    shrink_memory(monkeypatch)
    monkeypatch.setattr(sql, "_FETCH_CELLS", 90)
    with read(None, sql={"url": f"sqlite:///{tmp_path}/shop.db", "query": "select * from sales"}) as source:
        assert source.fingerprint == read(frame).fingerprint


def test_a_footer_that_fills_a_block_is_no_series(tmp_path):
    (tmp_path / "a.csv").write_text(tidy_panel(5, 30).to_csv(index=False) + "total,,5\nunique_id,ds,y\nzzz,,1\n")
    assert read(tmp_path / "a.csv").series_count == 5


@pytest.mark.parametrize("piece_bytes", [4000, 10**9])
def test_an_error_late_in_a_large_file_names_its_line_and_leaves_nothing(tmp_path, temp, monkeypatch, piece_bytes):
    shrink_memory(monkeypatch)
    monkeypatch.setattr(delimited, "PIECE_BYTES", piece_bytes)
    (tmp_path / "a.csv").write_text(tidy_panel(40, 30).to_csv(index=False) + "s001,2024-02-01,1,234\n")
    with pytest.raises(InputError, match="line 1202"):
        read(tmp_path / "a.csv")
    assert not list(temp.iterdir())


def test_ids_of_a_large_table_are_asked_for_where_its_head_cannot_tell(tmp_path, monkeypatch):
    shrink_memory(monkeypatch)
    frame = tidy_panel(3, 400).rename(columns={"unique_id": "shop"})
    frame.to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").series_count == 3
    frame.assign(weather="dry").to_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="input.id"):
        read(tmp_path / "a.parquet")


def test_the_folder_of_a_killed_run_is_removed_by_the_next_and_a_live_one_is_not(temp):
    from arimaflow.reading.scratch import Scratch

    live = Scratch()
    assert live.local.exists()
    code = "import os; from arimaflow.reading.scratch import Scratch; s = Scratch(); s.local; os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert len(list(temp.iterdir())) == 2
    following = Scratch()
    assert {following.local, live.local} == set(temp.iterdir())
    following.close()
    live.close()


def test_a_small_frame_imports_no_file_readers():
    code = (
        "import sys, pandas; from reading_tools import read; read(pandas.Series([1.5, 2, 3])).batches()[0].load();"
        "assert not {'fsspec', 'dateparser'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", f"import sys; sys.path[:0] = {sys.path}; {code}"], check=True)


@pytest.mark.service
@pytest.mark.parametrize("path", ["dump.csv", "dump.parquet", "parts", "parts/*.parquet"])
def test_pieces_and_shards_in_object_storage(monkeypatch, caplog, path):
    frame = tidy_panel(40, 30).sort_values("ds")
    expected = read(frame).fingerprint
    shrink_memory(monkeypatch)
    for module in (files, delimited, parquet):
        monkeypatch.setattr(module, "PIECE_BYTES", 4000)
    passes = []

    def spread(function, items):
        passes.append(function)
        return map(function, items)

    with services.s3() as bucket, caplog.at_level("INFO", "arimaflow"):
        frame.to_csv(f"{bucket}/dump.csv", index=False)
        for name, rows in {"dump": frame, "parts/1": frame[:600], "parts/2": frame[600:]}.items():
            with fsspec.open(f"{bucket}/{name}.parquet", "wb") as file:
                WRITERS["parquet"](rows, file)
        with open_source(Settings(horizon=1), f"{bucket}/{path}", Cluster(f"{bucket}/scratch", spread)) as source:
            assert source.fingerprint == expected
    assert len(passes) == 4 and "in one piece" not in caplog.text
