"""The estimators behind one protocol: native, statsmodels and pmdarima."""
