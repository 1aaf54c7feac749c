"""One DuckDB file that holds the views' rows, for a laptop or a BI tool."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import duckdb

from condor_ledger.books import Books
from condor_ledger.catalog.connections import open_views
from condor_ledger.catalog.stored import StoredTables
from condor_ledger.errors import LedgerError, UsageError
from condor_ledger.sqlmodels.graph import public_views
from condor_ledger.storage import database
from condor_ledger.storage.database import Connection, identifier, quoted
from condor_ledger.storage.staging import staging
from condor_ledger.text import suggestion
from condor_ledger.transform.staleness import remarks_on_views

# These hold whole ads, which outweigh all the rest.
_WITH_TEXT = ("ads",)
# A project's file holds only what is listed here, so a new view cannot leak into it.
_BY_PROJECT = (
    *("jobs", "job_runs", "run_days", "queued_jobs", "missing_jobs", "adjustments"),
    *("usage_daily", "usage_monthly", "usage_totals", "usage_to_date"),
    *("projects", "project_efficiency", "project_waste", "project_waits", "allocation_balances"),
    "allocation_history",
    *("charges", "closed_charges", "charge_corrections", "unpriced_usage", "account_charges"),
)
_FROM_ITS_JOBS = ("user_efficiency", "waste", "holds", "queue_waits")
_VIEWS = "select view_name, comment from duckdb_views() where schema_name = 'main' and not internal"
_COMMENTS = """select column_name, comment from duckdb_columns()
               where database_name = 'memory' and schema_name = 'main' and table_name = ?"""


@dataclass(frozen=True)
class DatabaseExport:
    tables: list[str]
    jobs: int
    warnings: list[str]


def _project_named(views: Connection, name: str) -> str:
    spellings = "select project, unnest([project] || aliases) as spelling from stored.projects"
    known = database.rows(views, f"{spellings} union select project, project from stored.jobs")
    found = {row["project"] for row in known if (row["spelling"] or "").lower() == name.lower()}
    if name in found or len(found) == 1:
        return name if name in found else str(found.pop())
    hint = suggestion(name, {row["project"].lower() for row in known if row["project"]})
    advice = (
        hint if hint.startswith("Did") and not found else "Spell it as the view usage_monthly does."
    )
    raise UsageError(f"There is no one project {name!r}. {advice}")


def _copy(views: Connection, name: str, comment: str | None, condition: str = "true") -> None:
    table = f"export.{identifier(name)}"
    statements = [f"create table {table} as from memory.{identifier(name)} where {condition}"]
    statements.append(f"comment on table {table} is {quoted(comment or '')}")
    statements += [
        f"comment on column {table}.{identifier(row['column_name'])} is {quoted(row['comment'])}"
        for row in database.rows(views, _COMMENTS, [name])
        if row["comment"]
    ]
    database.run(views, ";".join(statements))


def _copy_project(books: Books, views: Connection, project: str, ours: dict[str, str]) -> list[str]:
    condition = f"project = {quoted(project)}"
    for name in (name for name in _BY_PROJECT if name in ours):
        _copy(views, name, ours[name], condition)
    own_jobs = (
        f"from ({StoredTables(books.warehouse, books.manifest).query('jobs')}) where {condition}"
    )
    database.run(views, f"create or replace view stored.jobs as {own_jobs}")
    for name in (name for name in _FROM_ITS_JOBS if name in ours):
        _copy(views, name, ours[name])
    return [name for name in (*_BY_PROJECT, *_FROM_ITS_JOBS) if name in ours]


def export_database(
    books: Books, path: Path, project: str | None = None, *, with_ads: bool = False
) -> DatabaseExport:
    config, warehouse = books.config, books.warehouse
    if path.is_dir() or path.resolve().is_relative_to(warehouse.root):
        raise UsageError(f"{path} is a folder, or lies in the warehouse. Name a file elsewhere.")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if file.read(12)[8:] != b"DUCK":
                raise UsageError(
                    f"{path} exists and is no DuckDB file. Name another, or delete it."
                )
    if project is not None and with_ads:
        raise UsageError("Ads can name other projects, so --ads does not go with --project.")
    with (
        closing(open_views(warehouse, limits=config.limits)) as views,
        staging(warehouse, path.absolute().parent) as stage,
        stage.placing(path.name) as temporary,
    ):
        manifest = books.manifest
        name = None if project is None else _project_named(views, project)
        comments = {row["view_name"]: row["comment"] for row in database.rows(views, _VIEWS)}
        try:
            database.run(
                views, f"attach {quoted(str(temporary))} as export (storage_version 'v1.4.0')"
            )
            if name is None:
                tables = [view for view in comments if with_ads or view not in _WITH_TEXT]
                for view in tables:
                    _copy(views, view, comments[view])
            else:
                theirs = {view.lower() for view in manifest.site_views}
                tables = _copy_project(
                    books, views, name, {v: comments[v] for v in public_views() if v not in theirs}
                )
            (jobs,) = database.column(views, "select count(*) from stored.jobs")
            database.run(views, "checkpoint export; detach export")
        except duckdb.Error as error:
            raise LedgerError(f"{path} was not written: {str(error).splitlines()[0]}") from error
    remarks = remarks_on_views(books.config, books.warehouse, books.manifest)
    return DatabaseExport(tables, jobs, remarks)
