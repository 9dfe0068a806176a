"""Thin Prefect tasks around the library."""
