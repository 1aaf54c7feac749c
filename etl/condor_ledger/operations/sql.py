"""Runs a user's SQL on the views."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any

import duckdb

from condor_ledger.catalog.site_views import read_site_views
from condor_ledger.catalog.views import open_views
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.sqlmodels.graph import public_views
from condor_ledger.storage.manifest import read_manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.staleness import seal_if_current, staleness

log = logging.getLogger(__name__)


@contextmanager
def answering(config: Config, query: str) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """The column names and the rows of the last statement."""
    warehouse = Warehouse.open(config.warehouse)
    site_views = read_site_views(config) if config.views else None
    with closing(open_views(warehouse, query, config.limits, site_views)) as views:
        stale = staleness(config, warehouse, read_manifest(warehouse))
        for message in stale.problems + stale.warnings:
            log.warning("%s", message)
        seal_if_current(config, warehouse)
        try:
            result = views.execute(query)
            names = [column[0] for column in result.description or ()]
            yield names, chain.from_iterable(iter(lambda: result.fetchmany(10_000), []))
        except duckdb.CatalogException as error:
            cause = str(error).splitlines()[0]
            hint = f"The views are: {', '.join(public_views())}." if "Table" in cause else ""
            raise UsageError(f"{cause} {hint}" if hint else str(error)) from error
        except duckdb.Error as error:
            raise UsageError(str(error)) from error
