"""Keeps every test away from the user's Prefect and from the network, and gives the flow tests one server."""

import os
import shutil
import signal
import sys
import tempfile
from dataclasses import dataclass

import pytest

for name in [name for name in os.environ if name.startswith("PREFECT_")]:
    del os.environ[name]
PREFECT_HOME = tempfile.mkdtemp(prefix="arimaflow-tests-")
os.environ.update(
    PREFECT_HOME=PREFECT_HOME,
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL",
    DO_NOT_TRACK="1",
    AWS_EC2_METADATA_DISABLED="true",
)


def pytest_sessionstart():
    from arimaflow.run.workers import compile_kernels

    compile_kernels()


def pytest_unconfigure():
    shutil.rmtree(PREFECT_HOME, ignore_errors=True)


@pytest.fixture(scope="session")
def prefect_url():
    """A server that this process and its children use from then on."""
    from arimaflow.flows.server import Server

    with Server(with_ui=False) as server, server.connected() as url, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_API_URL", url)
        yield url


@dataclass
class Ending:
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs `arimaflow ...` in this process, in an empty folder. Those that start a flow also need `prefect_url`."""
    from arimaflow.flows.cli import main

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["arimaflow", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Ending(ending.value.code or 0, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)
