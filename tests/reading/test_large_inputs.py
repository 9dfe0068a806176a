"""The out-of-core path, made to run on small inputs."""

import pickle
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from reading_tools import read, repairs_of, tidy_panel, whole

from arimaflow.data.errors import InputError
from arimaflow.data.settings import Settings
from arimaflow.reading import assembly, delimited, files, grouping, open_source, sql, table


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
    monkeypatch.setattr(grouping, "IN_MEMORY_BYTES", 1000)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 3000)
    for module in (table, files):
        monkeypatch.setattr(module, "CHUNK_CELLS", 600)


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


@pytest.mark.parametrize("spilled", [False, True])
def test_batches_cover_every_series_in_order_and_travel_alone(tmp_path, spilled):
    with open_source(Settings(horizon=1), tidy_panel(40, 30), str(tmp_path / "shared") if spilled else None) as source:
        batches = source.batches(3)
        panels = [pickle.loads(pickle.dumps(batch)).load() for batch in batches]
        assert [batch.index for batch in batches] == list(range(len(batches)))
        for batch, panel in zip(batches, panels, strict=True):
            ids = panel.keys["unique_id"].to_pylist()
            assert (batch.first_id, batch.last_id, batch.size) == (ids[0], ids[-1], len(ids))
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


def test_an_error_late_in_a_large_file_names_its_line_and_leaves_nothing(tmp_path, temp, monkeypatch):
    shrink_memory(monkeypatch)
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

    live = Scratch(None)
    assert live.local.exists()
    code = (
        "import os; from arimaflow.reading.scratch import Scratch; s = Scratch(None); s.local; os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert len(list(temp.iterdir())) == 2
    following = Scratch(None)
    assert {following.local, live.local} == set(temp.iterdir())
    following.close()
    live.close()


def test_a_small_frame_imports_no_file_readers():
    code = (
        "import sys, pandas; from reading_tools import read; read(pandas.Series([1.5, 2, 3])).batches()[0].load();"
        "assert not {'fsspec', 'dateparser'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", f"import sys; sys.path[:0] = {sys.path}; {code}"], check=True)
