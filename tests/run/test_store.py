import json
import pickle
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pytest
from nights import latest

from arimaflow import InputError, RunError, open_run
from arimaflow.store import lock
from arimaflow.store.output import Output
from arimaflow.store.parts import Receipt
from arimaflow.store.reader import FORMAT_VERSION


def add_run(output, batches=(["a"],), passed=True):
    time.sleep(0.002)  # names count milliseconds
    with output.locked():
        draft = output.draft(key=None)
        tables = [{"series": pa.table({"unique_id": pa.array(ids, pa.string())})} for ids in batches]
        receipts = [Receipt(index, spans=draft.parts.put(index, each)) for index, each in enumerate(tables)]
        manifest = {
            "format_version": FORMAT_VERSION,
            "run": draft.name,
            "previous_run": output.latest_name(),
            "gate": {"passed": passed},
        }
        run = draft.assemble(receipts, manifest)
        output.finish(run, publish=passed)
    return run


@pytest.fixture
def output(tmp_path):
    return Output.at(tmp_path / "out [1]")


def names(output):
    return [run.name for run in output.runs()]


def test_a_lookup_opens_only_the_parts_that_may_hold_the_series(output):
    run = add_run(output, [[], ["a", "c"], ["e", "g"], ["i", "k"], ["b", "f"]])  # the last is as aggregates are
    Path(run.folder.file("series/part-000003.parquet")).write_text("not Parquet")
    assert run.read("series", ["f", "a", "zz"])["unique_id"].to_pylist() == ["a", "f"]
    assert run.read("series", ["zz"]).num_rows == 0
    rows = pickle.loads(pickle.dumps(run.between("series", "c", "g")))
    assert rows.read()["unique_id"].to_pylist() == ["c", "e", "f"]


def test_rollback_skips_held_runs_unless_they_are_named(output):
    first, held, third = add_run(output), add_run(output, passed=False), add_run(output)
    assert latest(output.folder.path) == third.name
    assert output.rollback(None).name == first.name == latest(output.folder.path)
    with pytest.raises(InputError, match="No published run is older"):
        output.rollback(None)
    assert output.rollback(held.name).name == latest(output.folder.path)
    with pytest.raises(InputError, match="has no run"):
        output.rollback("../..")


def test_pruning_spares_latest_and_what_others_wrote(output):
    runs = [add_run(output).name for _ in range(4)]
    notes, foreign = (Path(output.folder.file(f"runs/{name}")) for name in ("0-notes.txt", "0-other"))
    notes.write_text("mine")
    foreign.mkdir()
    (foreign / "manifest.json").write_text('{"format_version": "x", "tool": "other"}')
    copy = shutil.copytree(output.folder.file(f"runs/{runs[1]}"), output.folder.file("runs/1-kept-by-hand"))
    output.rollback(runs[0])
    output.prune(keep=1)
    assert names(output) == [runs[0], runs[3]]
    assert notes.exists() and foreign.exists() and Path(copy).exists()
    assert output.find(runs[3]).previous() is None


def test_only_the_same_work_is_resumed(output):
    with output.locked():
        first = output.draft("tonight")
        assert output.draft("tonight") == first
        assert names(output) == []
        time.sleep(0.002)
        assert output.draft("other data") != first
    assert not Path(first.folder.path).exists()


def test_a_live_run_holds_the_output_and_a_dead_one_does_not(output):
    script = "import sys; from arimaflow.store.output import Output\n"
    script += "with Output.at(sys.argv[1]).locked(): print(flush=True); input()"
    arguments = [sys.executable, "-c", script, output.folder.path]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(RunError, match="Another run is writing"):
            add_run(output)
        output.scratch.write("batch", b"spilled")
        holder.kill()
    add_run(output)
    assert not Path(output.scratch.path).exists()


def test_a_lease_on_object_storage_blocks_only_while_it_is_renewed(monkeypatch, tmp_path):
    monkeypatch.setattr(lock, "RENEW_SECONDS", 0.2)
    output = Output.at(f"memory://bucket/{tmp_path.name}")
    with output.locked(), pytest.raises(RunError, match="Another run is writing"):
        add_run(output)
    output.folder.write_json(lock.LOCK, {"host": "elsewhere", "pid": 1})
    run = add_run(output)
    assert open_run(str(output.folder)).manifest["run"] == run.name
    assert lock.LOCK not in output.folder.names()


def test_a_file_system_without_links_still_has_the_pointer(output, monkeypatch):
    def refuse(*_, **__):
        raise OSError("no links here")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    assert add_run(output).name == output.latest_name()


def test_a_run_opens_by_its_output_its_link_or_its_folder(output):
    first, second = add_run(output), add_run(output)
    places = (output.folder.path, output.folder.file("latest"), first.folder.path)
    assert [open_run(place).manifest["run"] for place in places] == [second.name, second.name, first.name]
    with pytest.raises(InputError, match="holds no finished run"):
        open_run(output.folder.file("elsewhere"))


def test_a_newer_format_is_refused(output):
    manifest = Path(add_run(output).folder.file("manifest.json"))
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": FORMAT_VERSION + 1}))
    for attempt in (lambda: open_run(output.folder.path), lambda: add_run(output)):
        with pytest.raises(InputError, match="Upgrade arimaflow"):
            attempt()
