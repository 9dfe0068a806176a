"""Files, frames and queries to clean batches."""
