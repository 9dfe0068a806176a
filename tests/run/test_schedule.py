"""Schedules against a real local server."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest
from nights import COMMAND, is_alive, latest, wait_for, without_server, write_config

import arimaflow

EVERY_MINUTE = {"schedule": {"cron": "* * * * *", "timezone": "Europe/Berlin"}, "gate": {"max_overdue": None}}
QUICK_POLLS = {
    "PREFECT_SERVER_SERVICES_SCHEDULER_RECENT_DEPLOYMENTS_LOOP_SECONDS": "1",
    "PREFECT_RUNNER_POLL_FREQUENCY": "1",
    "PREFECT_WORKER_QUERY_SECONDS": "1",
}


def post(url, **body):
    return httpx.post(url, json=body).raise_for_status().json()


@pytest.mark.service
def test_a_served_config_fires_survives_a_bad_night_and_is_read_anew(tmp_path):
    config = write_config(tmp_path, input={"value": "revenue"}, **EVERY_MINUTE)
    environment = without_server() | QUICK_POLLS | {"PREFECT_HOME": str(tmp_path / "home")}
    serving = psutil.Popen([*COMMAND, "serve", config], env=environment, stdout=subprocess.PIPE, text=True)
    try:
        banner = "".join(serving.stdout.readline() for _ in range(3))
        ui = re.search(r"UI: (http://127\.0\.0\.1:\d+)", banner)[1]
        assert re.search(r"Next run: \d{4}-.* Europe/Berlin", banner)
        assert "<html" in httpx.get(ui, headers={"Accept": "text/html"}, follow_redirects=True).text

        def runs_in(state):
            return post(f"{ui}/api/flow_runs/filter", flow_runs={"state": {"type": {"any_": [state]}}})

        [deployment] = wait_for(lambda: post(f"{ui}/api/deployments/filter"))
        assert deployment["global_concurrency_limit"]["limit"] == 1
        post(f"{ui}/api/deployments/{deployment['id']}/create_flow_run")
        assert "revenue" in wait_for(lambda: runs_in("FAILED"))[0]["state"]["message"]

        write_config(tmp_path, horizon=3, **EVERY_MINUTE)
        assert wait_for(lambda: runs_in("COMPLETED"))[0]["auto_scheduled"]
        assert arimaflow.open_run(tmp_path / "out").forecasts["step"].max() == 3
    finally:
        children = serving.children(recursive=True)
        serving.send_signal(signal.SIGTERM)
        serving.communicate(timeout=90)
    wait_for(lambda: not any(map(is_alive, children)), 20)


@pytest.mark.service
def test_a_process_worker_runs_a_deployed_config(command, prefect_url, tmp_path, monkeypatch):
    config = write_config(tmp_path, **EVERY_MINUTE)
    missing = command("deploy", config, "--pool", "nights")
    assert missing.status == 2 and "prefect work-pool create nights" in missing.err
    prefect = Path(sys.executable).with_name("prefect")
    subprocess.run([prefect, "work-pool", "create", "nights", "--type", "process"], check=True)
    assert command("deploy", config, "--pool", "nights", "--name", "sales").status == 0
    deployment = httpx.get(f"{prefect_url}/deployments/name/arimaflow/sales").json()
    assert deployment["schedules"][0]["schedule"]["timezone"] == "Europe/Berlin"
    post(f"{prefect_url}/deployments/{deployment['id']}/create_flow_run")
    subprocess.run([prefect, "worker", "start", "--pool", "nights", "--run-once"], check=True, timeout=240)
    assert latest(tmp_path / "out")


def test_serving_needs_a_schedule_and_keeps_secrets_from_prefect(command, tmp_path):
    unscheduled = command("serve", write_config(tmp_path))
    assert unscheduled.status == 2 and "schedule" in unscheduled.err
    leaking = command("serve", write_config(tmp_path, **EVERY_MINUTE), "--set", "output.webhook=http://127.0.0.1:9/x")
    assert leaking.status == 2 and "${NAME}" in leaking.err
