"""Results are the same to the last bit however the kernels were compiled."""

import os
import platform
import subprocess
import sys

import pytest
from nights import assert_same_tables, daily_panel

import arimaflow

SETTINGS = {"horizon": 7, "totals": [7], "input": {"id": "shop"}, "model": {"regressors": ["price"]}}
FRESHLY_COMPILED = f"""
import arimaflow.run.pipeline
arimaflow.run.pipeline.compile_kernels = lambda: None
arimaflow.forecast("sales.parquet", **{SETTINGS}).write("out")
"""


@pytest.mark.service
def test_fresh_code_for_the_plainest_processor_equals_cached_code_for_this_one(tmp_path):
    panel = daily_panel(days=200).rename(columns={"day": "ds", "sales": "y"})
    panel["price"] = panel.index % 11 / 7
    panel.loc[(panel.index % 37 == 5) | (panel.index % 200 >= 193), "y"] = None
    panel.loc[panel.index % 200 == 192, "y"] = 200.0
    panel.to_parquet(tmp_path / "sales.parquet")
    plainest = {"NUMBA_CPU_NAME": "x86-64" if platform.machine() == "x86_64" else "generic", "NUMBA_CPU_FEATURES": ""}
    environment = os.environ | plainest | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-c", FRESHLY_COMPILED], cwd=tmp_path, env=environment, check=True)
    here = arimaflow.forecast(tmp_path / "sales.parquet", **SETTINGS)
    assert here.manifest["counts"]["ok"] == 12
    assert_same_tables(arimaflow.open_run(tmp_path / "out"), here)
