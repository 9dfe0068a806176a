"""All that a run reads, checked against its settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from arimaflow.analysis.hierarchy import check_levels
from arimaflow.data.config import make_settings
from arimaflow.data.settings import Settings
from arimaflow.reading import Cluster, Source, open_source
from arimaflow.reading.events import read_events
from arimaflow.stages.batch import check_settings


@contextmanager
def open_input(
    settings: Settings, data: Any = None, cluster: Cluster | None = None
) -> Iterator[tuple[Settings, Source]]:
    """The settings with their events files read into them, and the data."""
    settings = _with_events(settings)
    with open_source(settings, data, cluster) as source:
        check_levels(settings, source.id_columns)
        check_settings(settings, source.calendar, source.id_columns)
        yield settings, source


def _with_events(settings: Settings) -> Settings:
    tree = settings.model_dump(exclude_unset=True)
    owners = [*(segment.setdefault("model", {}) for segment in tree.get("segments", ())), tree.setdefault("model", {})]
    for owner, model in zip(owners, settings.models, strict=True):
        if "holidays" in owner and model.holidays and isinstance(model.holidays.events, str):
            owner["holidays"] = model.holidays.model_dump() | {"events": read_events(model.holidays.events).to_pylist()}
    return make_settings(tree)
