"""The views over a build's files: in memory for queries, and in ledger.duckdb for other clients."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path

import duckdb
from filelock import Timeout

from condor_ledger.catalog.dictionary import (
    describe_column,
    leading_comment,
    view_names,
    view_text,
)
from condor_ledger.config.model import Limits
from condor_ledger.errors import LedgerError
from condor_ledger.ledger.loads import streams_in
from condor_ledger.resources import sql_text
from condor_ledger.storage import database
from condor_ledger.storage.database import Connection, identifier, parquet_scan, quoted
from condor_ledger.storage.files import replacing, write_durably
from condor_ledger.storage.manifest import DAILY_TABLES, Manifest, read_manifest
from condor_ledger.storage.warehouse import Warehouse

log = logging.getLogger(__name__)
_LEDGER_KINDS = ("job", "epoch", "machine", "hook", "reject")
# A query with one of these words may look at views that it does not name.
_INTROSPECTION = re.compile(r"\b(show|pragma|duckdb_\w+|information_schema|pg_\w+|sqlite_\w+)\b")


def _daily_scan(root: Path, manifest: Manifest, table: str) -> str:
    paths = [day.parts[table].path for day in manifest.days.values() if table in day.parts]
    if not paths:
        empty = parquet_scan(root, [manifest.tables[f"no_{table}"].path])
        return f"select *, null::text as month from {empty}"
    scan = parquet_scan(root, paths, "hive_partitioning = true, hive_types = {'month': 'text'}")
    # Folders such as site=A above the warehouse must not become columns.
    if "=" in str(root):
        scan = parquet_scan(root, paths, "hive_partitioning = false, filename = true")
        month = r"regexp_extract(filename, '=(\d+-\d+)/[^/]*$', 1)"
        return f"select * exclude (filename), {month} as month from {scan}"
    return f"select * from {scan}"


def _stored_relations(root: Path, manifest: Manifest) -> dict[str, str]:
    """The queries behind the schema `stored`, which is all that the views read."""
    relations = {
        name: f"select * from {parquet_scan(root, [part.path])}"
        for name, part in manifest.tables.items()
    }
    relations |= {table: _daily_scan(root, manifest, table) for table in DAILY_TABLES}
    for kind in _LEDGER_KINDS:
        files = database.path_literal(root / "ledger" / kind)[:-1] + "/*/[0-9]*.parquet'"
        in_ledger = f"select * from read_parquet({files}, hive_partitioning = false)"
        relations[f"{kind}_ads"] = (
            in_ledger if kind in manifest.stored_kinds else relations[f"no_{kind}"]
        )
    relations["loads"] = (
        "select *, load_id in (select load_id from stored.voided) as is_voided from stored.load_index"
    )
    relations["booked_adjustments"] = (
        f"select * from {parquet_scan(root, manifest.booked_adjustments)}"
        if manifest.booked_adjustments
        else "select *, month as reported_in from stored.adjustments where false"
    )
    return {f"stored.{name}": query for name, query in relations.items()}


class _Views:
    """Creates views on demand, each after those that its text mentions."""

    def __init__(self, connection: Connection, root: Path, manifest: Manifest) -> None:
        self._connection = connection
        self._manifest = manifest
        self._site_views = {name.lower(): text for name, text in manifest.site_views.items()}
        self._waiting = _stored_relations(root, manifest) | self._site_views
        self._waiting |= {name: view_text(name) for name in view_names()}
        self.created: list[str] = []
        self.problems: list[str] = []
        database.run(connection, "create schema stored;" + sql_text("views/macros"))

    def create_mentioned(self, text: str) -> None:
        code = re.sub(r"read_parquet\(.*|--[^\n]*", "", text.lower())
        self.create(re.findall(r"(?:stored\.)?\w+", code))

    def create(self, names: Iterable[str]) -> None:
        for name in names:
            if (query := self._waiting.pop(name, None)) is None:
                continue
            if name in self._site_views:
                self.create_mentioned(query)
                self._create_site_view(name, query)
            else:
                self.create(re.findall(r"\b(?:from|join)\s+((?:stored\.)?\w+)", query))
                database.run(self._connection, f"create view {name} as {query}")
                self.created += [] if "." in name else [name]

    def _create_site_view(self, name: str, text: str) -> None:
        try:
            *earlier, statement = self._connection.extract_statements(text)
            query = re.sub(
                r"(?is)^(\s|--[^\n]*\n)*create\s+(or\s+replace\s+)?view\s+\S+\s+as\b",
                "",
                statement.query,
            )
            if earlier:
                raise ValueError("it holds more than one statement")
            database.run(self._connection, f"create view {identifier(name)} as {query}")
            self.created.append(name)
        except (duckdb.Error, ValueError) as error:
            cause = str(error).split("\n\n")[0]
            self.problems.append(
                f"The view in {name}.sql is left out: {cause}. Make it one valid SELECT."
            )

    def create_all(self) -> None:
        self.create([*view_names(), *self._site_views])
        promoted = {
            c: f"The attribute {a} of the job's ad." for c, a in self._manifest.promoted.items()
        }
        comments = []
        for view in self.created:
            description = leading_comment(self._site_views.get(view) or view_text(view))
            comments.append(f"comment on view {identifier(view)} is {quoted(description)}")
        listed = """select table_name, column_name from duckdb_columns()
                    where schema_name = 'main' and database_name = current_database() and not internal"""
        for view, column in self._connection.execute(listed).fetchall():
            if view not in self._site_views and (
                text := promoted.get(column) or describe_column(view, column)
            ):
                comments.append(f"comment on column {view}.{identifier(column)} is {quoted(text)}")
        database.run(self._connection, ";".join(comments))


def built_manifest(warehouse: Warehouse) -> Manifest:
    """The latest build. Refuses one with missing files, whose totals would be too low."""
    manifest = read_manifest(warehouse)
    if not manifest.tables or not all(part.is_present(warehouse) for part in manifest.parts()):
        raise LedgerError(
            f"The tables in {warehouse.derived} are missing or incomplete. "
            "Nothing is lost; make them again with: condor-ledger rebuild"
        )
    return manifest


def views_of(
    warehouse: Warehouse, manifest: Manifest, query: str | None = None, limits: Limits | None = None
) -> Connection:
    """A connection with all views of a manifest, or only with those that `query` mentions."""
    connection = database.new_connection(limits)
    views = _Views(connection, warehouse.root, manifest)
    if query is None or _INTROSPECTION.search(query.lower()):
        views.create_all()
    else:
        views.create_mentioned(query)
    for problem in views.problems:
        log.warning("%s", problem)
    return connection


def open_views(
    warehouse: Warehouse,
    query: str | None = None,
    limits: Limits | None = None,
    site_views: Mapping[str, str] | None = None,
) -> Connection:
    manifest = built_manifest(warehouse)
    refresh_catalog(warehouse)
    if site_views is not None:
        manifest.site_views = dict(site_views)
    return views_of(warehouse, manifest, query, limits)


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
        closing(database.new_connection()) as connection,
    ):
        options = "storage_version 'v1.4.0', block_size 16384, recovery_mode no_wal_writes"
        database.run(
            connection, f"attach {quoted(str(temporary))} as ledger ({options}); use ledger"
        )
        views = _Views(connection, warehouse.root, manifest)
        views.create_all()
        database.run(connection, "checkpoint; use memory; detach ledger")
        # The log of someone who wrote to the old file would make the new one unopenable.
        warehouse.catalog.with_name(f"{warehouse.catalog.name}.wal").unlink(missing_ok=True)
    write_durably(*_stamp(warehouse))
    return views.problems


def refresh_catalog(warehouse: Warehouse) -> None:
    """Point the catalog at a warehouse that was moved or copied, if this user may write there."""
    with suppress(OSError):
        path, current = _stamp(warehouse)
        if warehouse.catalog.exists() and path.read_bytes() == current:
            return
    with suppress(OSError, Timeout, duckdb.IOException), warehouse.lock("build", wait=False):
        write_catalog(warehouse, built_manifest(warehouse))


def unbuilt_loads(warehouse: Warehouse) -> int:
    """How many loads have been committed since the latest build."""
    heads = read_manifest(warehouse).heads
    return sum(
        max(
            len(stream.journal(warehouse).numbers())
            - (heads[str(stream)].number if str(stream) in heads else 0),
            0,
        )
        for stream in streams_in(warehouse)
    )
