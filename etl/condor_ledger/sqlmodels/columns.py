"""What sql/columns.toml says: each column's meaning, the measures, and what older builds lack."""

import re
import tomllib
from functools import cache
from typing import Any, NamedTuple

from condor_ledger.resources import SQL_FOLDER


class Column(NamedTuple):
    meaning: str
    # Stated only for a stored column that a released warehouse lacks.
    type: str | None = None


@cache
def declared_columns() -> dict[str, dict[str, Column]]:
    sections = tomllib.loads((SQL_FOLDER / "columns.toml").read_text(encoding="utf-8"))
    hours = ", ".join(f"{name} double" for name in sections["measures"])

    def columns_of(entries: dict[str, Any]) -> dict[str, Column]:
        listed = re.split(r",\s", entries.pop("_types", "").replace("MEASURES", hours))
        return {
            name: Column("", sql_type) for name, sql_type in map(str.split, filter(None, listed))
        } | {
            name: Column(entry) if isinstance(entry, str) else Column(**entry)
            for name, entry in entries.items()
        }

    return {section: columns_of(entries) for section, entries in sections.items()}


def measures() -> list[str]:
    return list(declared_columns()["measures"])


def added_columns(section: str) -> dict[str, str]:
    """The columns of a section that came after the first release, with their types."""
    columns = declared_columns().get(section, {})
    return {name: column.type for name, column in columns.items() if column.type}


def describe_column(view: str, column: str) -> str | None:
    """A view's own wording, else the shared one, else that of the column of jobs."""
    sections = declared_columns()
    found = (sections.get(name, {}).get(column) for name in (view, "shared", "measures", "jobs"))
    return next((each.meaning for each in found if each), None)
