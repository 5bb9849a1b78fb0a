"""Count many scans, on one machine or a cluster, into a table that a later run continues."""

from skachene.batch.run import count_scans
from skachene.results.record import COLUMNS

__all__ = ["COLUMNS", "count_scans"]
