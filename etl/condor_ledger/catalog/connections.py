"""In-memory connections with the views, for users' own queries."""

import logging
from collections.abc import Mapping

from condor_ledger.catalog.file import refresh_catalog
from condor_ledger.catalog.site_views import MEND_VIEW, SiteViews, fault_text
from condor_ledger.catalog.stored import StoredTables, built_manifest
from condor_ledger.catalog.views import Views
from condor_ledger.config.model import Limits
from condor_ledger.sqlmodels.parsing import references_in
from condor_ledger.storage.database import Connection, new_connection
from condor_ledger.storage.warehouse import Warehouse

log = logging.getLogger(__name__)


def open_views(
    warehouse: Warehouse,
    query: str | None = None,
    limits: Limits | None = None,
    site_views: Mapping[str, str] | None = None,
) -> Connection:
    """A connection with all views, or at least with those that `query` reads."""
    manifest = built_manifest(warehouse)
    refresh_catalog(warehouse)
    texts = manifest.site_views if site_views is None else site_views
    connection = new_connection(limits, warehouse.spill_folder)
    ours = Views(connection, StoredTables(warehouse, manifest), [name.lower() for name in texts])
    theirs = SiteViews(connection, texts, ours.show)
    found = references_in(query) if query else None
    ours.create_macros(found.functions if found else ())
    if found and theirs.is_known(found):
        ours.show(found.relations)
        theirs.create(found.relations)
    else:
        ours.show()
        ours.describe()
        theirs.create(theirs.names)
    for name, cause in theirs.faults.items():
        log.warning("%s %s", fault_text(name, cause), MEND_VIEW)
    return connection
