"""Writes ledger.duckdb, which holds the views for other clients.

Making all views takes half a second. So the last file is copied, and only those views of the schema
`stored` are replaced whose files have changed.
"""

import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import duckdb
from filelock import Timeout

from condor_ledger.catalog.site_views import SiteViews
from condor_ledger.catalog.stored import StoredTables, built_manifest
from condor_ledger.catalog.views import Views
from condor_ledger.config.model import Limits
from condor_ledger.errors import LedgerError
from condor_ledger.sqlmodels.graph import VIEWS, total_tables
from condor_ledger.storage import database
from condor_ledger.storage.database import Connection, identifier, quoted
from condor_ledger.storage.files import replacing
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.memos import digest_of, recall, remember
from condor_ledger.storage.warehouse import Warehouse

_MEMO = "catalog"
_OPTIONS = "storage_version 'v1.4.0', block_size 16384, recovery_mode no_wal_writes"
# Their statements read no rows.
_TUNING = "set enable_optimizer = false"
_MAKING_BLANK = threading.Lock()


def _guard(warehouse: Warehouse) -> str:
    """The views name their files in full, so a copy of ledger.duckdb would read the original's.

    Since error() is volatile, it also keeps other clients from using UNSAFE_OPTIMIZERS.
    """
    place = quoted(str(warehouse.catalog))
    message = quoted(
        f"This file was made for {warehouse.root}, and holds no data. In a copied warehouse, run "
        "condor-ledger status once. For a file that stands alone, run: condor-ledger export duckdb FILE"
    )
    # Older versions of DuckDB give a path as it was typed.
    is_here = (
        f"path = {place} or (path not like '/%' and ends_with({place}, '/' || ltrim(path, './')))"
    )
    return f"select case when bool_or({is_here}) then true else error({message}) end from duckdb_databases()"


class _FileViews(Views):
    def needs(self, name: str) -> set[str]:
        is_guarded = name.startswith("stored.") and name != "stored.guard"
        return {"stored.guard"} if is_guarded else super().needs(name)

    def definition(self, name: str) -> str:
        if name == "stored.guard":
            return "select true"
        query = super().definition(name)
        return _guarded(query) if name.startswith("stored.") else query


def _guarded(query: str) -> str:
    return f"from ({query}) where (from stored.guard)"


@contextmanager
def _attached(path: Path) -> Iterator[Connection]:
    with closing(database.new_connection(Limits(threads=1))) as connection:
        database.run(
            connection, f"{_TUNING}; attach {quoted(str(path))} as ledger ({_OPTIONS}); use ledger"
        )
        yield connection
        database.run(connection, "checkpoint; use memory; detach ledger")


def _shape(stored: StoredTables) -> str:
    """All that our public views rest on, as the JSON of a manifest without files."""
    manifest = stored.manifest
    return Manifest(
        table_inputs={name: "" for name in total_tables() if manifest.has(name)},
        calendar=manifest.calendar,
        promoted=manifest.promoted,
        promoted_types=stored.site_column_types,
        site_views=dict.fromkeys(map(str.lower, manifest.site_views), ""),
    ).model_dump_json()


@lru_cache(4)
def _blank(shape: str) -> tuple[bytes, dict[str, str]]:
    """A file whose views have no rows, and a digest of each of its stored views."""
    VIEWS.parse_all()
    with tempfile.TemporaryDirectory() as folder:
        stored = StoredTables(Warehouse(Path(folder)), Manifest.model_validate_json(shape))
        with _attached(path := Path(folder, "blank.duckdb")) as connection:
            views = _FileViews(connection, stored, stored.manifest.site_views)
            views.show()
            views.describe()
        digests = {
            name: digest_of(_guarded(stored.query(name)))
            for name in views.stored_names
            if name != "guard"
        }
        return path.read_bytes(), digests


def _last_file(warehouse: Warehouse) -> dict[str, Any] | None:
    """What is known of the present file, if it is still as we wrote it."""
    with suppress(FileNotFoundError):
        found = warehouse.catalog.stat()
        inputs = [str(warehouse.root), found.st_size, found.st_mtime_ns]
        return recall(warehouse.root, _MEMO, inputs)  # type: ignore[no-any-return]
    return None


def prepare_catalog(warehouse: Warehouse, manifest: Manifest) -> None:
    """Do beforehand what `write_catalog` needs for a manifest of this shape."""
    shape, last = _shape(StoredTables(warehouse, manifest)), _last_file(warehouse)
    if not (last and last["shape"] == shape):
        with _MAKING_BLANK:
            _blank(shape)


def write_catalog(warehouse: Warehouse, manifest: Manifest) -> None:
    """Replace the file. Whoever holds the old one open keeps it, and blocks nothing."""
    stored = StoredTables(warehouse, manifest)
    shape, last = _shape(stored), _last_file(warehouse)
    for leftover in warehouse.root.glob(f".{warehouse.catalog.name}.*"):
        leftover.unlink()
    with replacing(warehouse.catalog) as temporary:
        if last and last["shape"] == shape:
            shutil.copyfile(warehouse.catalog, temporary)
            digests = last["views"]
        else:
            with _MAKING_BLANK:
                content, digests = _blank(shape)
            temporary.write_bytes(content)
        queries = {name: _guarded(stored.query(name)) for name in digests}
        changed = {name: sql for name, sql in queries.items() if digest_of(sql) != digests[name]}
        with _attached(temporary) as connection:
            for name, query in ({"guard": _guard(warehouse)} | changed).items():
                database.run(connection, f"create or replace view stored.{name} as {query}")
            # The files that the site's views read may have changed.
            site_views = SiteViews(connection, manifest.site_views, lambda _: None)
            for name in site_views.names:
                database.run(connection, f"drop view if exists main.{identifier(name)}")
            site_views.create(site_views.names)
        # The log of someone who wrote to the old file would make the new one unopenable.
        warehouse.catalog.with_name(f"{warehouse.catalog.name}.wal").unlink(missing_ok=True)
    written = warehouse.catalog.stat()
    result = {
        "shape": shape,
        "views": {name: digest_of(sql) for name, sql in queries.items()},
        "manifest_ns": warehouse.manifest.stat().st_mtime_ns,
        "faults": site_views.faults,
    }
    remember(
        warehouse.root, _MEMO, [str(warehouse.root), written.st_size, written.st_mtime_ns], result
    )


def site_view_faults(warehouse: Warehouse) -> dict[str, str]:
    """Why each view of the site's is left out of the file."""
    return dict((_last_file(warehouse) or {}).get("faults", {}))


def is_catalog_current(warehouse: Warehouse) -> bool:
    with suppress(OSError):
        last = _last_file(warehouse)
        return bool(last and last["manifest_ns"] == warehouse.manifest.stat().st_mtime_ns)
    return False


def refresh_catalog(warehouse: Warehouse) -> None:
    """Point the file at a warehouse that was moved or copied, if this user may write there."""
    if is_catalog_current(warehouse):
        return
    with suppress(OSError, Timeout, duckdb.Error, LedgerError), warehouse.lock("build", wait=False):
        write_catalog(warehouse, built_manifest(warehouse))
