"""DuckDB connections, and the only two ways that outside text enters SQL: quoted or as data."""

import glob
import secrets
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from condor_ledger.config.model import Limits
from condor_ledger.storage.budget import ResourceBudget

Connection = duckdb.DuckDBPyConnection
_SHARING = threading.Lock()
# In DuckDB 2.0 it drops a filter on `month` from under a window function, which gives wrong sums.
UNSAFE_OPTIMIZERS = "window_self_join"
# More than a batch of jobs has, since rows in several chunks must be copied before they are sorted.
_CHUNK_ROWS = 2**19


def settings_for(limits: Limits | None) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "disabled_optimizers": UNSAFE_OPTIMIZERS,
    }
    if limits:
        budget = ResourceBudget(limits)
        settings |= {"threads": budget.threads, "memory_limit": f"{budget.database_bytes}B"}
    return settings


def new_connection(limits: Limits | None = None, spill_folder: Path | None = None) -> Connection:
    spill = (spill_folder or Path(tempfile.gettempdir())) / f"spill-{secrets.token_hex(6)}"
    connection = duckdb.connect(config=settings_for(limits) | {"temp_directory": str(spill)})
    connection.execute("set enable_progress_bar = false; set TimeZone = 'UTC'").fetchall()
    return connection


def run(connection: Connection, statements: str, parameters: Any = None) -> None:
    # DuckDB refuses the next query while a result is unread.
    connection.execute(statements, parameters).fetchall()


def table(connection: Connection, query: str, parameters: Any = None) -> pa.Table:
    return connection.sql(query, params=parameters).to_arrow_table(_CHUNK_ROWS)


def rows(connection: Connection, query: str, parameters: Any = None) -> list[dict[str, Any]]:
    result = connection.execute(query, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def column(connection: Connection, query: str, parameters: Any = None) -> list[Any]:
    return [row[0] for row in connection.execute(query, parameters).fetchall()]


@contextmanager
def registered(connection: Connection, content: pa.Table, name: str = "incoming") -> Iterator[str]:
    """Let one query read an Arrow table."""
    # A bare stream keeps DuckDB from importing pyarrow.dataset, which is slow to load.
    connection.register(name, content.__arrow_c_stream__())
    try:
        yield name
    finally:
        connection.unregister(name)


@cache
def _shared_connection() -> Connection:
    connection = new_connection()
    run(connection, "set threads = 1")
    return connection


def shared_cursor() -> Connection:
    """For small work that is not worth a database of its own. Any thread may ask for one."""
    with _SHARING:
        return _shared_connection().cursor()


def column_names(scan: str) -> list[str]:
    with shared_cursor() as cursor:
        return cursor.sql(f"from {scan}").columns


def no_rows(types: Mapping[str, str]) -> str:
    columns = (f"null::{sql_type} as {identifier(name)}" for name, sql_type in types.items())
    return f"select {', '.join(columns)} where false"


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def path_literal(path: Path | str) -> str:
    """DuckDB reads every path as a glob."""
    return quoted(glob.escape(str(path)))


def parquet_scan(
    root: Path, paths: Iterable[str], options: str = "hive_partitioning = false"
) -> str:
    listed = ", ".join(path_literal(f"{root}/{path}") for path in paths)
    return f"read_parquet([{listed}], {options})"
