"""What is worked out from forecasts: accuracy, reconciliation, the track record and the gate."""
