"""The record of a run, and the fingerprints that say whether two runs did the same work."""

import hashlib
import json
import platform
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from arimaflow.data.config.secrets import redact_tree
from arimaflow.data.settings import Settings
from arimaflow.reading import Source
from arimaflow.store.reader import FORMAT_VERSION

COUNTS = ("series", "ok", "fallback", "skipped", "failed", "fitted", "extended", "reused")
_PACKAGES = ("arimaflow", "numba", "numpy", "pandas", "pyarrow", "holidays", "statsmodels", "pmdarima")
_MODELLING = {"horizon", "levels", "bounds", "model", "segments", "hierarchy", "reconcile"}
_OPERATION = {"execution": True, "schedule": True, "gate": True, "output": {"path", "keep", "webhook"}}


def start_manifest(settings: Settings, source: Source, previous_run: str | None) -> dict[str, Any]:
    """All that is known before any series is modelled."""
    return {
        "format_version": FORMAT_VERSION,
        "run": None,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "previous_run": previous_run,
        "config": redact_tree(settings.model_dump(mode="json")),
        "versions": versions(),
        "fingerprints": {
            "data": source.fingerprint,
            "config": fingerprint(redact_tree(settings.model_dump(mode="json", exclude=_OPERATION))),  # type: ignore[arg-type]
            "model": fingerprint(settings.model_dump(mode="json", include=_MODELLING), source.calendar.frequency),
        },
        "reading": source.reading.to_dict(),
    }


def fingerprint(*values: Any) -> str:
    """A hash of JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


@cache
def versions() -> dict[str, str]:
    """The versions of whatever can change a result."""
    return {name: version(name) for name in _PACKAGES} | {"python": platform.python_version()}
