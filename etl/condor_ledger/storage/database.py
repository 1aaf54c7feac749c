"""DuckDB connections, and the only two ways that outside text enters SQL: quoted or as data."""

import glob
import os
import secrets
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from condor_ledger.config.model import Limits
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.memos import code_digest, digest_of

Connection = duckdb.DuckDBPyConnection
_SHARING = threading.Lock()
# In DuckDB 2.0 it drops a filter on `month` from under a window function, which gives wrong sums.
UNSAFE_OPTIMIZERS = "window_self_join"
# More than a batch of jobs has, since rows in several chunks must be copied before they are sorted.
_CHUNK_ROWS = 2**19
_MOST_IDLE_BYTES = 2**26


@cache
def program_digest() -> str:
    """Of all the code that can change a table's rows."""
    return digest_of([code_digest(), duckdb.__version__])


def settings_for(limits: Limits | None) -> dict[str, Any]:
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "disabled_optimizers": UNSAFE_OPTIMIZERS,
    }
    if limits:
        budget = ResourceBudget(limits)
        settings |= {"threads": budget.threads, "memory_limit": f"{budget.database_bytes}B"}
    return settings


def _spill_path(folder: Path | None) -> str:
    return f"{folder or tempfile.gettempdir()}/spill-{secrets.token_hex(6)}"


def new_connection(limits: Limits | None = None, spill_folder: Path | None = None) -> Connection:
    settings = settings_for(limits) | {"temp_directory": _spill_path(spill_folder)}
    connection = duckdb.connect(config=settings)
    run(connection, "set enable_progress_bar = false; set TimeZone = 'UTC'")
    return connection


@dataclass
class Engine:
    """A database whose connection is lent to one session after another.

    Starting one and giving it the macros takes longer than most queries of a small site do.
    """

    key: str
    connection: Connection
    spill_path: str = ""
    # What sessions have created for good, outside the space that goes with each.
    lasting: set[str] = field(default_factory=set)

    @classmethod
    def borrow(
        cls,
        limits: Limits | None,
        spill_folder: Path | None,
        tuning: str = "",
        macros: object = None,
    ) -> "Engine":
        key = repr([settings_for(limits), tuning, macros or None])
        with _SHARING:
            engine = _IDLE_ENGINES.pop(key, None)
        if engine is None:
            engine = cls(key, new_connection(limits))
            run(engine.connection, f"set enable_external_file_cache = false; {tuning}")
        engine.spill_path = _spill_path(spill_folder)
        run(
            engine.connection,
            f"set temp_directory = {quoted(engine.spill_path)}; attach ':memory:' as work; "
            "set search_path = 'work.main,memory.main'",
        )
        return engine

    def add_function(self, name: str, function: Any, parameters: list[str], result: str) -> None:
        """One that takes and gives Arrow arrays, NULLs included."""
        if name not in self.lasting:
            self.connection.create_function(  # type: ignore[call-overload]
                name, function, parameters, result, type="arrow", null_handling="special"
            )
            self.lasting.add(name)

    def give_back(self) -> None:
        """One that did much work is closed, which returns its memory."""
        with suppress(duckdb.Error):
            (used,) = column(self.connection, "select sum(memory_usage_bytes) from duckdb_memory()")
            if used < _MOST_IDLE_BYTES and not os.path.exists(self.spill_path):
                run(self.connection, "use memory; detach work")
                with _SHARING:
                    if _IDLE_ENGINES.setdefault(self.key, self) is self:
                        return
        self.connection.close()


_IDLE_ENGINES: dict[str, Engine] = {}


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


def column_types(scan: str) -> dict[str, str]:
    with shared_cursor() as cursor:
        relation = cursor.sql(f"from {scan}")
        return dict(zip(relation.columns, map(str, relation.types), strict=True))


def no_rows(types: Mapping[str, str]) -> str:
    columns = (f"null::{sql_type} as {identifier(name)}" for name, sql_type in types.items())
    return f"select {', '.join(columns)} where false"


@cache
def _arrow_schema(query: str) -> pa.Schema:
    with shared_cursor() as cursor:
        return table(cursor, query).schema


def arrow_schema(types: Mapping[str, str]) -> pa.Schema:
    return _arrow_schema(no_rows(types))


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
