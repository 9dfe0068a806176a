"""Prefect flows, the schedule and the command line."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Prefect's client and server both send telemetry unless told not to before they are imported.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")

if TYPE_CHECKING:
    from arimaflow.flows.forecast import backtest_flow, forecast_flow

__all__ = ["backtest_flow", "forecast_flow"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line answers without loading Prefect."""
    if name in __all__:
        return getattr(import_module("arimaflow.flows.forecast"), name)
    raise AttributeError(f"module 'arimaflow.flows' has no attribute {name!r}")
