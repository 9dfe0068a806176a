"""Automatic ARIMA forecasts for many series at once."""
