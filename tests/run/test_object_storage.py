"""An output on a real S3 server."""

import signal
import subprocess

import fsspec
import pytest
import services
from nights import COMMAND, DYING, assert_same_tables, daily_panel, write_config

import arimaflow
from arimaflow.flows import forecast_flow
from arimaflow.store import lock

pytestmark = [pytest.mark.service, pytest.mark.usefixtures("prefect_url")]

SETTINGS = {"incremental": {}, "execution": {"workers": 1, "batch_size": 4}}


@pytest.fixture
def bucket():
    with services.s3() as url:
        yield url


def test_nights_on_object_storage_equal_those_on_a_disk(bucket, command, tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "RENEW_SECONDS", 0.5)
    output, names = f"{bucket}/forecasts", []
    for days in (120, 121, 122):
        on_disk = forecast_flow(write_config(tmp_path / "disk", daily_panel(days=days), **SETTINGS))
        config = write_config(tmp_path, daily_panel(days=days), output={"path": output, "keep": 2}, **SETTINGS)
        if days == 121:
            killed = subprocess.run([*DYING, "SIGKILL", "arimaflow.run.batch.model_batch", "3", "run", config])
            assert killed.returncode == -signal.SIGKILL
            assert arimaflow.open_run(output).manifest["run"] == names[-1]
        ending = command("run", config)
        assert ending.status == 0, ending.err
        result = arimaflow.open_run(output)
        names.append(result.manifest["run"])
        assert result.manifest["resumed_batches"] == (2 if days == 121 else 0)
        assert f"Report: {output}/runs/{names[-1]}/report.html" in ending.out
        assert_same_tables(result, on_disk)

    files = fsspec.filesystem("s3", use_listings_cache=False).find(output)
    assert {file.split("/")[3] for file in files if "/runs/" in file} == set(names[1:])
    assert [file for file in files if "/." in file] == []
    assert command("explain", output, "shop001").status == command("rollback", output).status == 0
    assert arimaflow.open_run(output).manifest["run"] == names[1]


def test_dask_workers_read_and_write_through_object_storage(bucket, tmp_path):
    execution = {"runner": "dask", "workers": 2, "batch_size": 4}
    config = write_config(tmp_path, execution=execution, output={"path": f"{bucket}/out"})
    subprocess.run([*COMMAND, "run", config], check=True, timeout=240)
    assert_same_tables(arimaflow.open_run(f"{bucket}/out"), forecast_flow(write_config(tmp_path / "disk")))


def test_a_missing_bucket_is_named(bucket, command, tmp_path):
    ending = command("run", write_config(tmp_path, output={"path": "s3://no-such-bucket/out"}))
    assert ending.status == 1 and "bucket" in ending.err
