"""Query the views, list them, or describe one.

Example: condor-ledger sql "select month, sum(hepspec_hours) from jobs group by month"

The query "views" lists them, and a view's name alone describes its columns.
"""

import re
import shlex
import sys
from contextlib import closing
from enum import StrEnum
from itertools import chain
from textwrap import fill
from typing import Annotated

import duckdb
import typer

from condor_ledger.books import Books
from condor_ledger.catalog.connections import open_views
from condor_ledger.catalog.file import refresh_catalog
from condor_ledger.catalog.guide import ADVICE, MAIN_VIEWS
from condor_ledger.catalog.month_comparisons import MONTH_ADVICE, refuse_days_for_months
from condor_ledger.catalog.site_views import read_site_views
from condor_ledger.cli.formats import WRITERS
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import print_table, say, warn
from condor_ledger.errors import UsageError
from condor_ledger.health.attempts import record_unreadable_tables
from condor_ledger.pipeline.opening import open_books
from condor_ledger.sqlmodels.files import leading_comment
from condor_ledger.sqlmodels.graph import public_views
from condor_ledger.storage.database import quoted
from condor_ledger.text import decode_file, suggestion
from condor_ledger.transform.staleness import remarks_on_views, remember_if_current

_SEE_VIEWS = "List them all with: condor-ledger sql views"


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def _list_views(books: Books, output_format: Format) -> None:
    refresh_catalog(books.warehouse)
    ours = {name: public_views()[name].text for name in (*MAIN_VIEWS, *public_views())}
    texts = ours | read_site_views(books.config)
    rows = [[name, leading_comment(text)] for name, text in texts.items()]
    if output_format != Format.TABLE:
        WRITERS[output_format](["view", "holds"], iter(rows))
        return
    print_table(["Most questions need", "Holds"], rows[: len(MAIN_VIEWS)])
    say("".join(f"\n{fill(text.replace('`', ''), 100)}\n" for text in ADVICE))
    print_table(["The other views", "Holds"], rows[len(MAIN_VIEWS) :])
    say("\nDescribe a view:  condor-ledger sql jobs")
    say('Ask one question:  condor-ledger sql "select * from usage_monthly limit 5"')
    say(f"Or use the DuckDB shell:  duckdb -readonly {shlex.quote(str(books.warehouse.catalog))}")


def _description_query(books: Books, name: str) -> str:
    names = public_views().keys() | {each.lower() for each in read_site_views(books.config)}
    if name not in names:
        raise UsageError(f"There is no view {name}. {suggestion(name, names)} {_SEE_VIEWS}")
    return f"""select column_name as "column", lower(data_type) as type, comment as meaning
        from duckdb_columns() where schema_name = 'main' and table_name = {quoted(name)}
        order by column_index"""


def _explained(error: duckdb.Error, query: str) -> str:
    cause = str(error).splitlines()[0]
    if isinstance(error, duckdb.CatalogException) and "Table" in cause:
        return f"{cause} The views are: {', '.join(public_views())}."
    if "month" in query.lower() and re.search(
        r'VARCHAR.*(DATE|TIME)|(DATE|TIME).*VARCHAR|"\d{4}-\d\d"', cause
    ):
        return f"{error}\n{MONTH_ADVICE.format('2026-04')}"
    return str(error)


def _answer(books: Books, query: str, output_format: Format) -> None:
    """Print the rows of the last statement."""
    config = books.config
    site_views = read_site_views(config) if config.views else None
    with closing(open_views(books.warehouse, query, config.limits, site_views)) as views:
        for message in remarks_on_views(config, books.warehouse, books.manifest):
            warn(message)
        remember_if_current(config, books.warehouse)
        try:
            for statement in views.extract_statements(query):
                refuse_days_for_months(views, statement.query)
                views.execute(statement)
            if names := [column[0] for column in views.description or ()]:
                WRITERS[output_format](
                    names, chain.from_iterable(iter(lambda: views.fetchmany(10_000), []))
                )
        except duckdb.Error as error:
            record_unreadable_tables(books.warehouse, error)
            raise UsageError(_explained(error, query)) from error


def command(
    query: Annotated[
        str | None, typer.Argument(metavar="[QUERY]", help="Default: standard input.")
    ] = None,
    output_format: Annotated[Format, typer.Option("--format", "-f")] = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    books = open_books(config)
    is_piped = query == "-" or (query is None and not sys.stdin.isatty())
    text = decode_file(sys.stdin.buffer.read()) if is_piped else query or "views"
    if not (word := text.strip().lower()) or query == "":
        raise UsageError(f"The query is empty. {_SEE_VIEWS}")
    if word == "views":
        _list_views(books, output_format)
    else:
        _answer(
            books, _description_query(books, word) if word.isidentifier() else text, output_format
        )
