"""Files, queries and frames in; clean batches of series out."""

from arimaflow.reading.batches import Batch
from arimaflow.reading.description import Reading
from arimaflow.reading.scratch import Cluster
from arimaflow.reading.source import Source, inspect_head, open_source

__all__ = ["Batch", "Cluster", "Reading", "Source", "inspect_head", "open_source"]
