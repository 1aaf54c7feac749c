"""What sql/columns.toml and sql/stored.toml say: the columns' meanings, the measures, the stored tables."""

import re
import tomllib
from functools import cache
from typing import Any, NamedTuple

from condor_ledger.resources import SQL_FOLDER


class StoredTable(NamedTuple):
    types: dict[str, str]
    # For a column that older files lack, what stands in for it where NULL would not do.
    lacking: dict[str, str]
    reserved: str


def read_declarations(name: str) -> dict[str, Any]:
    return tomllib.loads((SQL_FOLDER / name).read_text(encoding="utf-8"))


@cache
def meanings() -> dict[str, dict[str, str]]:
    return read_declarations("columns.toml")


def measures() -> list[str]:
    return list(meanings()["measures"])


def types_in(columns: str) -> dict[str, str]:
    """From a list such as `vo text, jobs bigint, MEASURES`. No space follows a comma within a type."""
    listed = columns.replace("MEASURES", ", ".join(f"{name} double" for name in measures()))
    pairs = (column.partition(" ") for column in re.split(r",\s", listed) if column)
    return {name: sql_type for name, _, sql_type in pairs}


@cache
def stored_tables() -> dict[str, StoredTable]:
    return {
        name: StoredTable(
            types_in(table["columns"]), table.get("lacking", {}), table.get("reserved", "")
        )
        for name, table in read_declarations("stored.toml").items()
    }


def describe_column(view: str, column: str) -> str | None:
    """A view's own wording, else the shared one, else that of the column of jobs."""
    sections = (meanings().get(name, {}) for name in (view, "shared", "measures", "jobs"))
    return next((section[column] for section in sections if column in section), None)


def reserved_columns() -> set[str]:
    """The columns of `jobs` that every release has had. A site's own may have any other name."""
    return set(stored_tables()["jobs"].reserved.replace(",", " ").split())
