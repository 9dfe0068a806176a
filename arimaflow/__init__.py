"""Automatic ARIMA forecasts for many series at once."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arimaflow.data.errors import ArimaflowError, ConfigError, HeldError, InputError, RunError

if TYPE_CHECKING:
    from arimaflow.api import Backtest, Result, backtest, forecast, load, open_run, simulate

__all__ = [
    "ArimaflowError",
    "Backtest",
    "ConfigError",
    "HeldError",
    "InputError",
    "RunError",
    "Result",
    "backtest",
    "forecast",
    "load",
    "open_run",
    "simulate",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line answers without loading pandas."""
    if name in __all__:
        return getattr(import_module("arimaflow.api"), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("arimaflow")
    if name == "flows":
        return import_module("arimaflow.flows")
    raise AttributeError(f"module 'arimaflow' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
