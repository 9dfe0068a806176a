"""A run that an earlier build stored. If these fail, the format has changed: raise FORMAT_VERSION."""

import runpy
import shutil
from pathlib import Path

import pytest

import arimaflow

maker = runpy.run_path(str(Path(__file__).with_name("make_stored_run.py")))


@pytest.fixture(scope="module")
def stored():
    return arimaflow.open_run(maker["STORED"])


def test_its_tables_and_manifest_are_laid_out_as_a_new_runs(stored, tmp_path):
    fresh = maker["night"](41, maker["night"](40)).write(tmp_path)
    assert stored.manifest.keys() == fresh.manifest.keys()
    assert stored.run.names() == fresh.run.names()
    for name in fresh.run.names():
        assert stored.run.dataset(name).schema == fresh.run.dataset(name).schema, name


def test_the_next_night_builds_on_it(stored):
    result = maker["night"](42, stored)
    assert result.series["update"].tolist() == ["extended"] * 2
    assert result.track_record.query("step == 1")["n"].tolist() == [2, 2]


def test_the_commands_read_it(command):
    shutil.copytree(maker["STORED"], "out")
    assert "latest" in command("runs", "out").out
    assert "shop001" in Path(command("explain", "out", "shop001").out.strip()).read_text()
