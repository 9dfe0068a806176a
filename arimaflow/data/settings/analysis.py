"""How forecasts are judged."""

from arimaflow.data.settings.base import Section


class GateSettings(Section):
    """Limits that hold a run back from `latest`."""


class BacktestSettings(Section):
    """The origins of a backtest."""
