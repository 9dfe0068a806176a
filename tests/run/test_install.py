"""The package as a user gets it, away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = shutil.which("uv", path=Path(sys.executable).parent) or "uv"


@pytest.mark.service
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_install_runs_the_demo(tmp_path, prefect_url, source):
    def call(*arguments):
        return subprocess.run(arguments, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    if source == "wheel":
        call("git", "clone", "-q", ROOT, "clone")
        call(UV, "build", "-q", "--wheel", "--out-dir", "dist", "clone")
        shutil.rmtree(tmp_path / "clone")
        [package] = (tmp_path / "dist").glob("*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    call(UV, "venv", "-q", "--python", sys.executable, "env")
    call(UV, "pip", "install", "-q", "--python", "env", "--constraint", ROOT / "requirements.lock", package)
    arimaflow = tmp_path / "env/bin/arimaflow"
    call(arimaflow, "sample", "examples")
    report = call(arimaflow, "run", "examples/demo.yaml").splitlines()[-1].removeprefix("Report: ")
    assert "airline_passengers" in Path(report).read_text()
    [record] = tmp_path.glob("env/lib/*/site-packages/arimaflow-*.dist-info/top_level.txt")
    assert record.read_text().split() == ["arimaflow"]
