"""Data to try things on: the examples' files, and simulated series."""
