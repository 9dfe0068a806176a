"""A real scheduler and worker processes on 127.0.0.1."""

import subprocess

import psutil
import pytest
from nights import COMMAND, assert_same_tables, daily_panel, is_alive, wait_for, write_config

import arimaflow
from arimaflow.data.settings import Settings
from arimaflow.data.settings.operation import ExecutionSettings
from arimaflow.flows import forecast_flow
from arimaflow.reading import Cluster, delimited, locations, open_source, table
from arimaflow.reading.rows import RowReader
from arimaflow.run.cluster import connect, spread

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("prefect_url")]

SETTINGS = {"incremental": {"refit_every": 3}, "execution": {"batch_size": 2, "workers": 2}}


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_a_cluster_gives_the_threaded_tables_even_if_a_worker_is_killed(cluster, tmp_path):
    on_dask = ["--set", "execution.runner=dask", "--set", f"execution.scheduler={cluster.scheduler_address}"]
    for days in (120, 121):
        threaded = forecast_flow(write_config(tmp_path / "threads", daily_panel(40, days), **SETTINGS))
        run = subprocess.Popen(
            [*COMMAND, "run", write_config(tmp_path / "dask", daily_panel(40, days), **SETTINGS), *on_dask]
        )
        if days == 121:
            wait_for(lambda: list(tmp_path.glob("dask/out/runs/*/.work/receipts/3.json")))
            busy = wait_for(lambda: [each for each in cluster.scheduler.workers.values() if each.processing])
            psutil.Process(cluster.workers[busy[0].name].pid).kill()
        assert run.wait(240) == 0
        assert_same_tables(arimaflow.open_run(tmp_path / "dask/out"), threaded)


def test_a_local_cluster_listens_on_loopback_and_ends_with_the_run(tmp_path):
    settings = SETTINGS | {"input": {"id": ["region", "shop"]}, "hierarchy": [["region"]]}
    run = psutil.Popen([*COMMAND, "run", write_config(tmp_path / "dask", **settings), "--set", "execution.runner=dask"])
    wait_for(lambda: list(tmp_path.glob("dask/out/runs/*/.work/staging")))
    family = [run, *run.children(recursive=True)]
    addresses = {each.laddr.ip for process in family for each in process.net_connections() if each.status == "LISTEN"}
    assert addresses == {"127.0.0.1"}
    assert run.wait(240) == 0
    wait_for(lambda: not any(map(is_alive, family)), 20)
    assert_same_tables(
        arimaflow.open_run(tmp_path / "dask/out"), forecast_flow(write_config(tmp_path / "threads", **settings))
    )


def test_workers_read_a_large_input_themselves_and_one_may_die_at_it(cluster, tmp_path, monkeypatch):
    daily_panel(60).sort_values("day").to_csv(tmp_path / "sales.csv", index=False)
    settings = Settings(horizon=7, input={"path": str(tmp_path / "sales.csv"), "id": "shop"})
    with open_source(settings) as source:
        expected = source.fingerprint
    monkeypatch.setattr(delimited, "PIECE_BYTES", 20_000)
    monkeypatch.setattr(locations, "_SMALL_BYTES", 0)
    monkeypatch.setattr(table, "CHUNK_CELLS", 600)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 3000)
    passes = []

    def spread_and_kill(function, items):
        passes.append(len(items))
        for number, result in enumerate(spread(client, function, items)):
            if number == 1:
                psutil.Process(cluster.workers[len(passes) % 2].pid).kill()
            yield result

    with connect(ExecutionSettings(scheduler=cluster.scheduler_address)) as client:
        with monkeypatch.context() as driver:
            driver.setattr(RowReader, "chunks", lambda _: pytest.fail("the driver read rows"))
            source = open_source(settings, None, Cluster(str(tmp_path / "shared"), spread_and_kill))
        with source:
            assert source.fingerprint == expected
    assert passes[0] > 5 and len(passes) >= 2
