"""Job accounting for HTCondor sites. What this module exports is the public Python interface."""

from __future__ import annotations

from typing import TYPE_CHECKING

from condor_ledger.errors import LedgerError

if TYPE_CHECKING:
    import os

    import duckdb

__version__ = "0.3.0"
__all__ = ["LedgerError", "__version__", "connect"]


def connect(warehouse: str | os.PathLike[str]) -> duckdb.DuckDBPyConnection:
    """Return an in-memory DuckDB connection with the views of the warehouse's latest build."""
    # Imported here so that `--help` and the job exit hook never load DuckDB.
    from pathlib import Path

    from condor_ledger.catalog.connections import open_views
    from condor_ledger.storage.warehouse import Warehouse

    return open_views(Warehouse.open(Path(warehouse)))
