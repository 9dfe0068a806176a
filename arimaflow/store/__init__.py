"""Runs on disk: parts, manifests and publishing."""
