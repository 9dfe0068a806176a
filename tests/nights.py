"""Panels, configs and comparisons for the tests of whole runs."""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml
from pandas.testing import assert_frame_equal

COMMAND = [sys.executable, "-c", "from arimaflow.flows.cli import main; main()"]
DYING = [sys.executable, str(Path(__file__).parent / "run/dying.py")]


def daily_panel(series=12, days=120, seed=0, start="2024-01-01"):
    """Shops with a level, a weekly season and AR(1) noise. A longer panel starts with the same values."""
    frames = []
    for shop in range(series):
        random = np.random.default_rng([seed, shop])
        level, week = random.uniform(100, 300), random.normal(0, 15, 7)
        noise = np.convolve(random.normal(0, 4, days), 0.5 ** np.arange(20))[:days]
        sales = (level + week[np.arange(days) % 7] + noise).round(2)
        keys = {"region": "ns"[shop % 2], "shop": f"shop{shop:03d}"}
        frames.append(pd.DataFrame(keys | {"day": pd.date_range(start, periods=days), "sales": sales}))
    return pd.concat(frames, ignore_index=True)


def write_config(folder, panel=None, **settings):
    """A config in the folder, beside its data."""
    folder.mkdir(parents=True, exist_ok=True)
    (daily_panel() if panel is None else panel).to_parquet(folder / "sales.parquet")
    reading = {"path": "sales.parquet", "id": "shop", "time": "day", "value": "sales"} | settings.get("input", {})
    config = folder / "config.yaml"
    config.write_text(yaml.safe_dump({"horizon": 7} | settings | {"input": reading}))
    return config


def latest(output):
    """The run that readers see, by the pointer and by the link alike."""
    name = json.loads(Path(output, "latest.json").read_text())["run"]
    assert Path(output, "latest").resolve().name == name
    return name


def assert_same_tables(first, second):
    assert sorted(first.run.names()) == sorted(second.run.names())
    for name in first.run.names():
        if name == "state":  # its nested NaNs equal nothing, but they print alike
            is_same = str(first.run.read(name).to_pylist()) == str(second.run.read(name).to_pylist())
            assert is_same, name
        else:
            assert_frame_equal(first.table(name), second.table(name), check_exact=True, obj=name)


def without_server():
    """An environment in which a command starts its own Prefect server."""
    return {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}


def wait_for(condition, seconds=180):
    give_up = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < give_up, "it did not happen in time"
        time.sleep(0.1)
    return found


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
