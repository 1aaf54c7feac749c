"""What each view and column means: a view's first comment, and sql/columns.toml."""

import tomllib
from functools import cache
from itertools import takewhile

from condor_ledger.resources import SQL_FOLDER, sql_text


@cache
def view_names() -> list[str]:
    return sorted(
        path.stem for path in (SQL_FOLDER / "views").glob("*.sql") if path.stem != "macros"
    )


def view_text(name: str) -> str:
    return sql_text(f"views/{name}")


def leading_comment(sql: str) -> str:
    lines = takewhile(lambda line: line.startswith("--"), sql.strip().split("\n"))
    return " ".join(line.removeprefix("--").strip() for line in lines)


@cache
def column_descriptions() -> dict[str, dict[str, str]]:
    return tomllib.loads((SQL_FOLDER / "columns.toml").read_text(encoding="utf-8"))


def describe_column(view: str, column: str) -> str | None:
    """A view's own wording, else the shared one, else that of the column of jobs."""
    sections = column_descriptions()
    found = (sections.get(section, {}).get(column) for section in (view, "shared", "jobs"))
    return next(filter(None, found), None)
