"""The modelling of one batch, as pure functions."""
