import json
import subprocess
import sys
from datetime import date, datetime, time
from pathlib import Path
from zoneinfo import ZoneInfo

import jsonschema
import pytest

from arimaflow import ConfigError
from arimaflow.data.config import load_config
from arimaflow.data.config.document import MAX_BYTES, read_yaml
from arimaflow.data.config.schema import config_schema
from arimaflow.data.config.secrets import redact, redact_tree, without_secrets

CONFIGS = Path(__file__).parents[2] / "configs"
BASE = "input: {path: sales.csv}\nhorizon: 12\n"


@pytest.fixture
def load(tmp_path):
    def load(text, *overrides):
        path = tmp_path / "config.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(path, overrides)

    return load


def test_relative_paths_start_at_the_config(load, tmp_path):
    settings = load(
        "input: {path: ../in/*.csv, future_path: plan.csv}\nhorizon: 3\nmodel: {holidays: fairs.csv}\n"
        "segments: [{match: {path: a}, model: {holidays: {events: north.csv, country: DE}}}]"
    )
    assert settings.input.path == str(tmp_path.parent / "in/*.csv")
    assert settings.input.future_path == str(tmp_path / "plan.csv")
    assert settings.output.path == str(tmp_path / "out")
    assert [model.holidays.events for model in settings.models] == [
        str(tmp_path / "north.csv"),
        str(tmp_path / "fairs.csv"),
    ]
    assert settings.segments[0].match == {"path": "a"}


def test_urls_stay_and_sqlite_files_move(load, tmp_path):
    settings = load("input: {sql: {url: 'sqlite:///shop.db', query: select 1}}\nhorizon: 3\noutput: {path: s3://b/out}")
    assert settings.input.sql.url == f"sqlite:///{tmp_path}/shop.db"
    assert settings.output.path == "s3://b/out"


def test_overrides_win_in_order_and_their_paths_start_here(load):
    options = ("horizon=3", "horizon=4", "levels=[50, 90]", "model.holidays.after=3", "output.path=elsewhere")
    settings = load(BASE + "model: {holidays: DE, method: best}", *options)
    assert (settings.horizon, settings.levels, settings.model.method) == (4, [50, 90], "best")
    assert (settings.model.holidays.country, settings.model.holidays.after) == ("DE", 3)
    assert settings.output.path == str(Path.cwd() / "elsewhere")


def test_environment_values_stay_values(load, monkeypatch):
    monkeypatch.setenv("COLUMN", "a: b, {c} # d")
    monkeypatch.setenv("STEPS", "6")
    settings = load("input: {path: x.csv, value: ${COLUMN}}\nhorizon: ${STEPS}  # not ${UNSET}")
    assert (settings.input.value, settings.horizon) == ("a: b, {c} # d", 6)


def test_words_mean_what_they_say(load):
    settings = load(
        BASE + "origin: 2024-05-01\nbounds: [0, 1e6]\nmodel: {holidays: NO, clean: no}\ngate:\n"
        "segments: [{match: {store: 010}}]\nexecution: {deadline: 6:30}"
    )
    assert (settings.origin, settings.bounds) == (date(2024, 5, 1), (0, 1e6))
    assert (settings.model.holidays.country, settings.model.clean) == ("NO", False)
    assert settings.segments[0].match == {"store": "010"}
    assert settings.execution.deadline == time(6, 30)


def test_anchors_and_merges(load):
    settings = load(
        BASE + "segments:\n- {match: {a: x}, model: &m {max_p: 1}}\n- {match: {a: y}, model: {<<: *m, max_q: 2}}"
    )
    assert settings.segments[1].model == {"max_p": 1, "max_q": 2}


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("45m", 2700), ("1h30m", 5400), ("2 hours", 7200)])
def test_deadline_durations(load, text, seconds):
    assert load(BASE, f"execution.deadline={text}").execution.deadline == seconds


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_configs_as_editors_save_them(load, encoding):
    text = "# Verkäufe für München\r\ninput: {path: x.csv, value: Stückzahl}\r\nhorizon: 12\r\n"
    assert load(text.encode(encoding)).input.value == "Stückzahl"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BASE + "model:\n  metod: best", "line 4: `model.metod` is not a setting. Did you mean `method`?"),
        (BASE + "season: 12", "Did you mean `season`, under `model`?"),
        (BASE + "model: {levels: [80]}", "Did you mean `levels`, at the top level?"),
        (BASE + "Totals: [3]", "Did you mean `totals`?"),
        (BASE + "output: {zzz: 1}", "Choose from: path, keep"),
        (BASE + "segments: [{match: {a: b}, model: {transfrom: log}}]", "`segments[0].model.transfrom` is not a"),
        (BASE + "model: {holidays: {contry: DE}}", "Did you mean `country`?"),
        (BASE + "model: {method: fast}", "`model.method` must be 'average', 'best', 'textbook' or 'fixed', not 'fast'"),
        (BASE + "model: {season: yearly}", "`model.season` must be 'auto' or a number or a list"),
        (BASE + "model: {order: [1, 1]}", "`model.order` is too short"),
        (BASE + "model: {method: fixed}", "model: method `fixed` needs `order"),
        (BASE + "model: best", "`model` must be a group of"),
        (BASE + "levels: [80, 0.95]", "`levels[1]` must be greater than or equal to 1"),
        (BASE + "schedule: {cron: nightly}", "schedule.cron: write minute, hour"),
        (BASE + "schedule: {cron: 0 2 * * *, timezone: Berlin}", "such as Europe/Berlin"),
        (BASE + "schedule:\n  cron: */5 * * * *", "line 4: not valid YAML"),
        (BASE + "model:\n\tseason: 7", "Indent with spaces"),
        (BASE + "execution: {deadline: soon}", "such as `45m`"),
        (BASE + "horizon: 6", "line 3: `horizon` is given twice"),
        (BASE + "origin: ${NO_SUCH_VARIABLE}", "line 3: the variable NO_SUCH_VARIABLE is not set"),
        ("input: {path: x.csv}", "`horizon` is missing"),
        ("horizon: 3", "input.path is missing"),
        ("", "holds no settings"),
        ("date,sales\n2024-01-01,3\n", "arimaflow forecast FILE"),
        pytest.param(BASE + "#" * MAX_BYTES, "the limit for a config", id="large"),
        pytest.param("a: " + "[" * 50 + "]" * 50, "levels deep", id="deep"),
        pytest.param("a: " + "[" * 50_000, "levels deep", id="deeper than the parser goes"),
        ("a: &a [*a]", "levels deep"),
        pytest.param(
            "k0: &k0 [1]\n" + "".join(f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]\n" for n in range(12)),
            "values, the limit",
            id="aliases that multiply",
        ),
    ],
)
def test_errors_name_the_key_and_the_remedy(load, text, expected):
    with pytest.raises(ConfigError) as refusal:
        load(text)
    assert expected in str(refusal.value)


def test_a_config_error_needs_no_heavy_library(tmp_path):
    (tmp_path / "bad.yaml").write_text(BASE + "modle: {}")
    heavy = "{'prefect', 'pandas', 'pyarrow', 'numpy', 'numba'}"
    script = f"import atexit, sys; atexit.register(lambda: print({heavy} & set(sys.modules)));"
    script += "from arimaflow.flows.cli import main; main()"
    ending = subprocess.run(
        [sys.executable, "-c", script, "run", tmp_path / "bad.yaml"], capture_output=True, text=True
    )
    assert (ending.returncode, ending.stdout) == (2, "set()\n")
    assert "Did you mean `model`?" in ending.stderr
    assert "Traceback" not in ending.stderr


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://ann:hunter2@db/shop",
        "postgresql://ann:p@hunter2/x@db/shop",
        "postgresql://db/shop?user=ann&password=hunter2",
        "cannot open https://files.example/a.csv?X-Amz-Signature=hunter2&b=1 (403)",
        "https://hunter2@files.example/a.csv",
        "select * from t where account = 'hunter2hunter2'",
    ],
)
def test_secrets_are_redacted(text, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2hunter2")
    assert "hunter2" not in redact(text)
    assert "hunter2" not in str(
        redact_tree({"input": {"sql": {"url": text}}, "output": {"webhook": "https://h/hunter2"}})
    )
    with pytest.raises(OSError) as replaced, without_secrets():
        raise ValueError(text)
    assert "hunter2" not in str(replaced.value)
    assert replaced.value.__suppress_context__


@pytest.mark.parametrize(
    "text", ["/data/store_key=7/part-*.parquet", "s3://bucket/a@b.csv", "select 1 where a_key=b_key"]
)
def test_ordinary_text_is_not_redacted(text):
    assert redact(text) == text


def test_a_bad_secret_is_not_repeated(load):
    with pytest.raises(ConfigError) as refusal:
        load(BASE + "output: {webhook: hooks.example/hunter2, keep: 'postgresql://a:hunter2@b'}")
    assert "hunter2" not in str(refusal.value)


def test_the_next_run_is_in_the_schedules_zone(load):
    upcoming = load(BASE + "schedule: {cron: 30 4 * * *, timezone: Asia/Tokyo}").schedule.next_run()
    assert (upcoming.hour, upcoming.minute, upcoming.tzinfo) == (4, 30, ZoneInfo("Asia/Tokyo"))
    assert 0 < (upcoming - datetime.now(upcoming.tzinfo)).total_seconds() <= 86_400


def test_the_shipped_schema_is_current():
    shipped = json.loads((CONFIGS / "schema.json").read_text())
    assert shipped == config_schema(), "run: arimaflow schema > configs/schema.json"


def test_the_schema_takes_the_examples_and_refuses_a_typo():
    validator = jsonschema.Draft202012Validator(config_schema())
    for example in CONFIGS.glob("*.yaml"):
        validator.validate(read_yaml(example)[0])
    assert not validator.is_valid({"horizon": 3, "model": {"metod": "best"}})
    assert not validator.is_valid({"horizon": 3, "segments": [{"match": {"a": "b"}, "model": {"metod": "best"}}]})
