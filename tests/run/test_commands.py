import errno
import json
import shlex
import shutil
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import pandas as pd
import pytest
from nights import assert_same_tables, daily_panel, latest, wait_for, write_config
from pandas.testing import assert_frame_equal

import arimaflow
from arimaflow.data.config import load_config
from arimaflow.store.folder import Folder

EXAMPLES = sorted(path.name for path in (Path(__file__).parents[2] / "configs").glob("*.yaml"))

pytestmark = pytest.mark.usefixtures("prefect_url")


@pytest.fixture
def config(tmp_path):
    return write_config(tmp_path)


@pytest.fixture
def webhook():
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            hook.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        hook = SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/hunter2", posts=[])
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield hook
        server.shutdown()


def query(prefect_url, kind, **body):
    return httpx.post(f"{prefect_url}/{kind}/filter", json=body).raise_for_status().json()


def newest_flow_run(prefect_url):
    return query(prefect_url, "flow_runs", sort="START_TIME_DESC", limit=1)[0]


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_example_config_publishes(command, example):
    assert command("sample", "examples").status == 0
    ending = command("run", f"examples/{example}")
    assert ending.status == 0, ending.err
    assert Path(ending.out.splitlines()[-1].removeprefix("Report: ")).is_file()
    series = arimaflow.open_run(load_config(f"examples/{example}").output.path).series
    assert (series["status"] == "ok").mean() > 0.6
    assert "failed" not in set(series["status"])


@pytest.mark.parametrize("engine", ["native", "statsmodels", "pmdarima"])
def test_every_engine_publishes(command, tmp_path, engine):
    model = {"engine": engine, "season": 1, "max_p": 1, "max_q": 1}
    ending = command("run", write_config(tmp_path, daily_panel(series=3, days=50), model=model))
    assert ending.status == 0, ending.err
    result = arimaflow.open_run("out")
    assert result.series["status"].tolist() == ["ok"] * 3
    assert len(result.forecasts) == 21 and len(result.coefficients) and len(result.stationarity)


def test_a_run_equals_the_library_and_shows_each_stage_in_prefect(command, config, prefect_url):
    ending = command("run", config, "--set", "execution.batch_size=5")
    assert "Modelled 12 of 12 series" in ending.err and "\x1b" not in ending.err
    reading = {"id": "shop", "time": "day", "value": "sales"}
    assert_same_tables(arimaflow.open_run("out"), arimaflow.forecast("sales.parquet", horizon=7, input=reading))

    flow_run = newest_flow_run(prefect_url)
    of_this_run = {"flow_runs": {"id": {"any_": [flow_run["id"]]}}}

    def completed():
        task_runs = query(prefect_url, "task_runs", **of_this_run)
        names = [each["name"].rpartition("-")[0] for each in task_runs if each["state_type"] == "COMPLETED"]
        return names if "summarise" in names else None

    names = wait_for(completed)
    assert flow_run["state_type"] == "COMPLETED"
    assert [names.count(stage) for stage in ("load", "difference", "identify", "fit", "forecast", "write")] == [3] * 6
    assert "12" in query(prefect_url, "artifacts", **of_this_run)[0]["data"]


def test_a_file_is_forecast_explained_and_exported_with_no_config(command):
    daily_panel().drop(columns="region").replace("shop003", "../=shop").to_csv("sales.csv", index=False)
    assert command("forecast", "sales.csv", "--horizon", 3, "--output", "here").status == 0
    page = Path(command("explain", "here", "../=shop").out.strip())
    assert page.parent == Path.cwd() and "../=shop" in page.read_text()
    unknown = command("explain", "here", "shop04")
    assert unknown.status == 2 and "shop004" in unknown.err
    assert command("export", "here", "plan.csv").status == command("export", "here", "plan.xlsx").status == 0
    assert len(pd.read_csv("plan.csv")) == len(pd.read_excel("plan.xlsx", engine="calamine")) == 36
    assert command("export", "here", "plan.pdf").status == 2


def test_init_pins_the_reading_and_check_fits_nothing(command):
    panel = daily_panel().drop(columns="region").rename(columns={"sales": "sales: €"})
    panel.to_csv("sales.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    assert command("init", "sales.csv", "--output", "plans/daily.yaml").status == 0
    settings = load_config("plans/daily.yaml")
    assert "path: ../sales.csv" in Path("plans/daily.yaml").read_text()
    assert (settings.input.value, settings.input.decimal, settings.input.frequency) == ("sales: €", ",", "D")
    assert (settings.horizon, settings.origin) == (14, "latest")
    checked = command("check", "plans/daily.yaml")
    assert checked.status == 0 and "2024-01-01" in checked.out
    assert not Path("plans/out").exists()
    assert command("init", "sales.csv", "--output", "plans/daily.yaml").status == 2


def test_simulate_is_seeded(command):
    assert (
        command("simulate", "--ar", "0.5,-0.2", "--ma=-0.3", "--series", 2, "--seed", 4, "--output", "a.parquet").status
        == 0
    )
    assert_frame_equal(pd.read_parquet("a.parquet"), arimaflow.simulate(2, ar=[0.5, -0.2], ma=[-0.3], seed=4))
    assert command("simulate", "--ar", "half").status == 2


@pytest.mark.parametrize(
    ("option", "named"),
    [
        ("input.path=none.csv", "none.csv"),
        ("input.value=sale", "sales"),
        ("model.holidays=none.csv", "none.csv"),
        ("model.holidays=XX", "XX"),
        ("hierarchy=[[town]]", "town"),
        ("output.path=config.yaml", "writable folder"),
    ],
)
def test_bad_input_exits_2_before_prefect_starts(command, config, prefect_url, option, named):
    before = len(query(prefect_url, "flow_runs"))
    ending = command("run", config, "--set", option)
    assert ending.status == 2 and named in ending.err
    assert len(query(prefect_url, "flow_runs")) == before


def test_a_held_run_is_kept_reported_and_can_be_published(command, tmp_path, webhook):
    output = {"webhook": webhook.url}
    assert command("run", write_config(tmp_path, output=output)).status == 0
    first = latest("out")
    ending = command("run", write_config(tmp_path, daily_panel(series=3), output=output))
    assert ending.status == 3 and "gate.max_series_drop" in ending.err
    assert latest("out") == first
    [post] = webhook.posts
    assert (post["status"], post["breaches"][0]["limit"]) == ("held", "max_series_drop")
    assert Path(f"out/runs/{post['run']}/report.html").is_file()
    assert [line.split()[:2] for line in command("runs", "out").out.splitlines()[1:]] == [
        [first, "latest"],
        [post["run"], "held"],
    ]
    assert command(*shlex.split(ending.err.partition("Publish it anyway: arimaflow")[2])).status == 0
    assert latest("out") == post["run"]
    assert command("rollback", "out").status == 0
    assert latest("out") == first


def test_the_webhook_hears_of_a_missing_file(command, config, webhook):
    Path("sales.parquet").unlink()
    assert command("run", config, "--set", f"output.webhook={webhook.url}").status == 2
    [post] = webhook.posts
    assert post["status"] == "failed" and "sales.parquet" in post["text"]


def test_overdue_data_holds_only_a_scheduled_run(command, config):
    ending = command("run", config, "--set", "schedule.cron=0 2 * * *")
    assert ending.status == 3 and "overdue" in ending.err


def test_secrets_reach_no_file_log_or_prefect_record(command, tmp_path, monkeypatch, webhook, prefect_url):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2hunter2")
    with closing(sqlite3.connect("shop.db")) as database:
        daily_panel().to_sql("sales", database, index=False)
    sql = {"url": "sqlite:///shop.db", "query": "select * from sales where shop != '${SHOP_TOKEN}'"}
    config = write_config(tmp_path, input={"path": None, "sql": sql})
    endings = [
        command("run", config, "--set", f"output.webhook={webhook.url}"),
        command("run", config, "--set", "input.sql.query=select hunter2hunter2"),
    ]
    assert [ending.status for ending in endings] == [0, 2]
    records = [query(prefect_url, kind) for kind in ("flow_runs", "logs", "artifacts")]
    files = [path.read_bytes() for path in Path("out/latest").glob("*.*")]
    assert "hunter2" not in str([endings, records, files])
    assert "${SHOP_TOKEN}" in arimaflow.open_run("out").manifest["config"]["input"]["sql"]["query"]


def test_a_manifest_replays_its_run(command, tmp_path):
    config = write_config(tmp_path, levels=[50, 99], origin="2024-04-20", model={"method": "best", "holidays": "US"})
    assert command("run", config).status == 0
    assert command("run", "out/latest/manifest.json", "--set", "output.path=again").status == 0
    assert_same_tables(arimaflow.open_run("out"), arimaflow.open_run("again"))


def test_keep_and_tables_make_an_output_small(command, tmp_path):
    config = write_config(tmp_path, output={"keep": 1, "tables": []})
    assert command("run", config).status == command("run", config).status == 0
    assert [path.name for path in Path("out/runs").iterdir()] == [latest("out")]
    assert Path("out/latest/forecasts").is_dir() and not Path("out/latest/fitted").exists()


def test_a_run_that_will_not_fit_does_not_start(command, config, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    ending = command("run", config)
    assert ending.status == 1 and "output.tables" in ending.err
    assert not list(Path("out").rglob("*.parquet"))


def test_a_write_that_fails_once_is_retried(command, config, monkeypatch):
    write, failures = Folder.write, [OSError(errno.ECONNRESET, "Connection reset")]

    def flaky(self, name, content):
        if name.endswith(".parquet") and failures:
            raise failures.pop()
        write(self, name, content)

    monkeypatch.setattr(Folder, "write", flaky)
    assert command("run", config).status == 0
    assert not failures and len(arimaflow.open_run("out").forecasts) == 84


def test_a_backtest_is_stored_aside_and_reaches_the_next_run(command, config, tmp_path):
    plain = write_config(tmp_path / "plain", model={"order": [0, 0, 0]})
    ending = command("backtest", config, "--against", plain)
    assert ending.status == 0 and "seasonal_naive" in ending.out and "second" in ending.out
    assert not Path("out/latest").exists() and Path("out/backtest/latest/report.html").is_file()
    assert command("run", config).status == 0
    assert_frame_equal(arimaflow.open_run("out").accuracy, pd.read_parquet("out/backtest/latest/accuracy"))
    assert command("run", config, "--set", "model.method=best").status == 0
    assert not arimaflow.open_run("out").run.has("accuracy")


def test_the_flow_runs_inside_a_users_own(config, prefect_url):
    from prefect import flow

    from arimaflow.flows import forecast_flow

    @flow
    def replenish():
        return forecast_flow(config, ["horizon=2"]).forecasts

    assert len(replenish()) == 24
    assert newest_flow_run(prefect_url)["parent_task_run_id"]
