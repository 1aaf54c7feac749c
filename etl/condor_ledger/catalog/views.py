"""The public views of a build: in memory for queries, and in ledger.duckdb for other clients."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path

import duckdb
from filelock import Timeout

from condor_ledger.catalog.site_views import select_in
from condor_ledger.catalog.stored import StoredTables, built_manifest
from condor_ledger.config.model import Limits
from condor_ledger.sqlmodels.columns import describe_column
from condor_ledger.sqlmodels.files import leading_comment, read_macros
from condor_ledger.sqlmodels.graph import VIEWS, public_views
from condor_ledger.sqlmodels.parsing import References, references_in, words_in
from condor_ledger.sqlmodels.session import Session
from condor_ledger.storage import database
from condor_ledger.storage.database import Connection, identifier, quoted
from condor_ledger.storage.files import replacing, write_durably
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse

log = logging.getLogger(__name__)
_PUBLIC_MACROS = ("ad_attr()", "ad_literal()")
_COLUMNS = """select table_name, column_name from duckdb_columns()
              where schema_name = 'main' and database_name = current_database() and not internal"""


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
    verdict = f"case when bool_or({is_here}) then true else error({message}) end"
    return f"(select {verdict} from duckdb_databases())"


class _Catalog(Session):
    """Our views and the site's own, each created after those that it reads."""

    def __init__(
        self,
        connection: Connection,
        stored: StoredTables,
        site_views: Mapping[str, str],
        *,
        is_file: bool = False,
    ) -> None:
        super().__init__(VIEWS, connection)
        self._stored = stored
        self._guard = _guard(stored.warehouse) if is_file else None
        self._site_views = {name.lower(): text for name, text in site_views.items()}
        self._waiting = dict(self._site_views)
        self._comments: dict[str, str] = {}
        self.problems: list[str] = []
        database.run(connection, "create schema stored")
        self.create(_PUBLIC_MACROS)

    def kind_of(self, name: str) -> str:
        return "view" if name in public_views() or "." in name else "cte"

    def needs(self, name: str) -> set[str]:
        return set() if self._stored.has_totals(name) else super().needs(name)

    def definition(self, name: str) -> str:
        if name.startswith("stored.") or self._stored.has_totals(name):
            query = self._stored.query(name.removeprefix("stored."))
            return f"from ({query}) where {self._guard}" if self._guard else query
        if name in public_views():
            self._comments[name] = leading_comment(VIEWS.text(name))
        return super().definition(name)

    def create_for(self, query: str | None) -> None:
        """Create what a query reads, or everything if its text does not say what that is."""
        found = references_in(query) if query else None
        if found and self._names_all_that_it_reads(found):
            self._create_views(found.relations)
            self.create(f"{name}()" for name in found.functions & read_macros().keys())
        else:
            self._create_views([*public_views(), *self._site_views])
            self._add_comments()

    def _names_all_that_it_reads(self, found: References) -> bool:
        known = public_views().keys() | self._site_views.keys()
        return not found.table_functions and found.relations <= known

    def _create_views(self, names: Iterable[str]) -> None:
        for name in sorted(names, key=lambda name: (name in self._site_views, name)):
            if name in self._waiting:
                self._create_site_view(name, self._waiting.pop(name))
            elif name in public_views() and name not in self._site_views:
                self.create([name])

    def _create_site_view(self, name: str, text: str) -> None:
        query = select_in(text)
        try:
            if len(self.connection.extract_statements(query)) != 1:
                raise ValueError("it holds more than one statement, or none")
            found = references_in(query)
            # DuckDB cannot hand over the parse tree of every query, such as a PIVOT.
            self._create_views(found.relations if found else words_in(query))
            if not (found and self._names_all_that_it_reads(found)):
                self._create_views(public_views().keys() - self._site_views.keys())
            database.run(self.connection, f"create view {identifier(name)} as {query}")
            self._comments[name] = leading_comment(text)
        except (duckdb.Error, ValueError) as error:
            cause = str(error).split("\n\n")[0]
            self.problems.append(
                f"The view in {name}.sql is left out: {cause}. Make it one valid SELECT."
            )

    def _add_comments(self) -> None:
        promoted = self._stored.manifest.promoted
        comments = [
            f"comment on view {identifier(view)} is {quoted(text)}"
            for view, text in self._comments.items()
        ]
        for view, column in self.connection.execute(_COLUMNS).fetchall():
            text = describe_column(view, column)
            if view == "jobs" and column in promoted:
                text = f"The attribute {promoted[column]} of the job's ad."
            if text and view not in self._site_views:
                comments.append(f"comment on column {view}.{identifier(column)} is {quoted(text)}")
        database.run(self.connection, ";".join(comments))


def open_views(
    warehouse: Warehouse,
    query: str | None = None,
    limits: Limits | None = None,
    site_views: Mapping[str, str] | None = None,
) -> Connection:
    """A connection with all views, or at least with those that `query` reads."""
    manifest = built_manifest(warehouse)
    refresh_catalog(warehouse)
    catalog = _Catalog(
        database.new_connection(limits),
        StoredTables(warehouse, manifest),
        manifest.site_views if site_views is None else site_views,
    )
    catalog.create_for(query)
    for problem in catalog.problems:
        log.warning("%s", problem)
    return catalog.connection


def own_views(warehouse: Warehouse, manifest: Manifest, limits: Limits) -> Connection:
    """Our views alone. It writes nothing."""
    catalog = _Catalog(database.new_connection(limits), StoredTables(warehouse, manifest), {})
    catalog.create([*public_views(), "state_text()"])
    return catalog.connection


def _stamp(warehouse: Warehouse) -> tuple[Path, bytes]:
    """Where the catalog's stamp is kept, and what it reads if the catalog is current."""
    built = warehouse.manifest.stat().st_mtime_ns
    return warehouse.derived / "catalog.stamp", os.fsencode(f"{warehouse.root} {built}")


def write_catalog(warehouse: Warehouse, manifest: Manifest) -> list[str]:
    """Replace ledger.duckdb. Whoever holds the old file open keeps it, and blocks nothing."""
    for leftover in warehouse.root.glob(f".{warehouse.catalog.name}.*"):
        leftover.unlink()
    with (
        replacing(warehouse.catalog) as temporary,
        closing(database.new_connection(Limits(threads=1))) as connection,
    ):
        # Its hundreds of statements read no rows.
        database.run(connection, "set enable_optimizer = false; set parquet_metadata_cache = true")
        options = "storage_version 'v1.4.0', block_size 16384, recovery_mode no_wal_writes"
        database.run(
            connection, f"attach {quoted(str(temporary))} as ledger ({options}); use ledger"
        )
        catalog = _Catalog(
            connection, StoredTables(warehouse, manifest), manifest.site_views, is_file=True
        )
        catalog.create_for(None)
        database.run(connection, "checkpoint; use memory; detach ledger")
        # The log of someone who wrote to the old file would make the new one unopenable.
        warehouse.catalog.with_name(f"{warehouse.catalog.name}.wal").unlink(missing_ok=True)
    write_durably(*_stamp(warehouse))
    return catalog.problems


def is_catalog_current(warehouse: Warehouse) -> bool:
    with suppress(OSError):
        path, current = _stamp(warehouse)
        return warehouse.catalog.exists() and path.read_bytes() == current
    return False


def refresh_catalog(warehouse: Warehouse) -> None:
    """Point the catalog at a warehouse that was moved or copied, if this user may write there."""
    if is_catalog_current(warehouse):
        return
    with suppress(OSError, Timeout, duckdb.IOException), warehouse.lock("build", wait=False):
        write_catalog(warehouse, built_manifest(warehouse))
