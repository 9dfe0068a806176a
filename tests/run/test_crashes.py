import errno
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from nights import (
    COMMAND,
    DYING,
    assert_same_tables,
    daily_panel,
    is_alive,
    latest,
    wait_for,
    without_server,
    write_config,
)

import arimaflow
from arimaflow.flows import forecast_flow
from arimaflow.store.folder import Folder

SETTINGS = {"execution": {"workers": 1, "batch_size": 4}, "incremental": {"refit_every": 3}}


@pytest.fixture(scope="module")
def nights(tmp_path_factory, prefect_url):
    """A folder with last night's run and tonight's data, and what tonight gives when nothing goes wrong."""
    before, after = tmp_path_factory.mktemp("before"), tmp_path_factory.mktemp("after")
    forecast_flow(write_config(before, **SETTINGS))
    write_config(before, daily_panel(days=122), **SETTINGS)
    shutil.copytree(before, after, symlinks=True, dirs_exist_ok=True)
    return before, forecast_flow(after / "config.yaml")


@pytest.fixture
def undisturbed(nights, tmp_path):
    shutil.copytree(nights[0], tmp_path, symlinks=True, dirs_exist_ok=True)
    return nights[1]


def kill_at(function, call):
    ending = subprocess.run(
        [*DYING, "SIGKILL", function, str(call), "run", "config.yaml"], capture_output=True, text=True
    )
    assert ending.returncode == -signal.SIGKILL, ending.stderr


def assert_nothing_is_left_over():
    assert [path.name for path in Path("out").rglob(".*")] == [".lock"]


@pytest.mark.parametrize(
    ("function", "call", "resumed"),
    [
        pytest.param("arimaflow.run.pipeline.compile_kernels", 1, 0, id="after reading"),
        pytest.param("arimaflow.store.output:Draft.keep_calibration", 1, 0, id="calibrating"),
        pytest.param("arimaflow.run.batch.model_batch", 2, 1, id="modelling"),
        pytest.param("os.fsync", 22, 1, id="inside a file"),
        pytest.param("arimaflow.store.parts:StoredParts.confirm", 3, 2, id="before a receipt"),
        pytest.param("arimaflow.run.pipeline.check_gate", 1, 3, id="gate"),
        pytest.param("arimaflow.report.page.render_report", 1, 3, id="report"),
        pytest.param("arimaflow.store.output:Output.point_to", 1, 3, id="publishing"),
    ],
)
def test_a_killed_run_changes_nothing_and_is_resumed(command, undisturbed, function, call, resumed):
    before = latest("out")
    kill_at(function, call)
    assert latest("out") == before
    assert len(command("runs", "out").out.splitlines()) == 2
    assert command("run", "config.yaml").status == 0
    result = arimaflow.open_run("out")
    assert result.manifest["resumed_batches"] == resumed
    assert_same_tables(result, undisturbed)
    assert_nothing_is_left_over()


def test_a_run_killed_just_after_publishing_stays_published(command, undisturbed):
    kill_at("arimaflow.store.output:Output._new_link", 1)
    kill_at("arimaflow.store.output:Output._close", 1)
    published = latest("out")
    assert command("run", "config.yaml").status == 0
    assert arimaflow.open_run("out").manifest["previous_run"] == published
    assert_same_tables(arimaflow.open_run("out", published), undisturbed)
    assert_nothing_is_left_over()


@pytest.fixture
def fill_disk(monkeypatch):
    """Runs a config on a disk that fills up on the named file."""
    write = Folder.write

    def run(config, last_file):
        def write_until_full(self, name, content):
            if name == last_file:
                raise OSError(errno.ENOSPC, "No space left on device")
            write(self, name, content)

        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(Folder, "write", write_until_full)
            forecast_flow(config)

    return run


@pytest.mark.parametrize("last_file", ["part-000001.parquet", "report.html", "manifest.json", "latest.json"])
def test_a_full_disk_changes_nothing(undisturbed, fill_disk, tmp_path, last_file):
    before = latest(tmp_path / "out")
    fill_disk(tmp_path / "config.yaml", last_file)
    assert latest(tmp_path / "out") == before
    assert_same_tables(forecast_flow(tmp_path / "config.yaml"), undisturbed)


@pytest.mark.parametrize("change", ["data", "config", "events", "nothing that matters"])
def test_only_the_very_same_work_is_resumed(prefect_url, fill_disk, tmp_path, change):
    panel, settings = daily_panel(), SETTINGS | {"model": {"holidays": "events.csv"}}
    (tmp_path / "events.csv").write_text("date,name\n2024-02-01,fair\n")
    fill_disk(write_config(tmp_path, panel, **settings), "report.html")
    if change == "data":
        panel.loc[700, "sales"] += 0.01
    elif change == "config":
        settings |= {"levels": [80, 90]}
    elif change == "events":
        (tmp_path / "events.csv").write_text("date,name\n2024-02-02,fair\n")
    else:
        settings |= {"execution": {"workers": 2, "batch_size": 4}, "gate": {"min_series": 2}}
    result = forecast_flow(write_config(tmp_path, panel, **settings))
    assert result.manifest["resumed_batches"] == (3 if change == "nothing that matters" else 0)
    assert len(list((tmp_path / "out/runs").iterdir())) == 1


def test_a_hierarchy_is_reconciled_once_however_often_it_is_resumed(prefect_url, fill_disk, tmp_path):
    settings = SETTINGS | {"input": {"id": ["region", "shop"]}, "hierarchy": [["region"]]}
    fill_disk(write_config(tmp_path / "a", **settings), "report.html")
    resumed = forecast_flow(tmp_path / "a/config.yaml")
    assert resumed.manifest["resumed_batches"] == 4
    assert_same_tables(resumed, forecast_flow(write_config(tmp_path / "b", **settings)))
    sums = resumed.forecasts.groupby(["shop", "region"], dropna=False)["forecast"].sum()
    assert sums.sum() == pytest.approx(3 * sums.iloc[-1])  # the total, the regions and the shops


def test_batches_cut_short_by_a_deadline_are_done_again(prefect_url, fill_disk, tmp_path):
    fill_disk(write_config(tmp_path / "a", execution={"deadline": 1}), "report.html")
    assert_same_tables(forecast_flow(write_config(tmp_path / "a")), forecast_flow(write_config(tmp_path / "b")))


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    """An environment with no server, and the database that embedded ones share."""
    home = tmp_path_factory.mktemp("prefect")
    return without_server() | {"PREFECT_HOME": str(home)}, home / "prefect.db"


def records(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchall()


def test_the_embedded_server_is_local_loses_no_record_and_ends(embedded, tmp_path):
    environment, database = embedded
    run = psutil.Popen([*COMMAND, "run", write_config(tmp_path, **SETTINGS)], env=environment)
    [server] = wait_for(run.children)
    [listener] = wait_for(lambda: [each for each in server.net_connections() if each.status == "LISTEN"])
    assert listener.laddr.ip == "127.0.0.1"
    assert run.wait() == 0
    assert not is_alive(server)
    newest = "select id from flow_run order by created desc limit 1"
    states = records(database, f"select state_type, count(*) from task_run where flow_run_id = ({newest}) group by 1")
    assert states == [("COMPLETED", 3 * 7 + 6)]


@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_stopped_run_leaves_no_process(embedded, tmp_path, name, status):
    model = {"engine": "statsmodels", "order": [1, 0, 0]}
    config = write_config(tmp_path, model=model, execution={"workers": 2, "batch_size": 2})
    arguments = [*DYING, name, "arimaflow.store.parts:StoredParts.put", "2", "run", config]
    ending = subprocess.run(arguments, env=embedded[0], capture_output=True, text=True, timeout=180)
    assert ending.returncode == status, ending.stderr
    assert "Traceback" not in ending.stderr
    children = [int(pid) for pid in ending.stdout.split()]
    assert len(children) >= 3  # the server and two workers
    wait_for(lambda: not any(psutil.pid_exists(pid) and is_alive(psutil.Process(pid)) for pid in children), 20)
    assert not (tmp_path / "out/latest.json").exists()
