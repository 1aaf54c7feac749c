"""Query the views. Without a query, list them.

Example: condor-ledger sql "select month, sum(hepspec_hours) from jobs group by month"
"""

import shlex
import sys
from contextlib import closing
from enum import StrEnum
from itertools import chain
from typing import Annotated

import duckdb
import typer

from condor_ledger.books import Books
from condor_ledger.catalog.connections import open_views
from condor_ledger.catalog.file import refresh_catalog
from condor_ledger.catalog.site_views import read_site_views
from condor_ledger.cli.formats import WRITERS
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import print_table, say, warn
from condor_ledger.errors import UsageError
from condor_ledger.pipeline.opening import open_books
from condor_ledger.sqlmodels.files import leading_comment
from condor_ledger.sqlmodels.graph import public_views
from condor_ledger.text import decode_file
from condor_ledger.transform.staleness import remember_if_current


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def _list_views(books: Books) -> None:
    config, warehouse = books.config, books.warehouse
    refresh_catalog(warehouse)
    views = {name: model.text for name, model in public_views().items()} | read_site_views(config)
    print_table(["View", "Holds"], [[name, leading_comment(text)] for name, text in views.items()])
    say('\nAsk one question:  condor-ledger sql "select * from usage_monthly limit 5"')
    say(f"Or use the DuckDB shell:  duckdb -readonly {shlex.quote(str(warehouse.catalog))}")


def _answer(books: Books, query: str, output_format: Format) -> None:
    """Print the rows of the last statement."""
    config = books.config
    site_views = read_site_views(config) if config.views else None
    with closing(open_views(books.warehouse, query, config.limits, site_views)) as views:
        stale = books.staleness()
        for message in stale.problems + stale.warnings:
            warn(message)
        remember_if_current(config, books.warehouse)
        try:
            result = views.execute(query)
            if names := [column[0] for column in result.description or ()]:
                WRITERS[output_format](
                    names, chain.from_iterable(iter(lambda: result.fetchmany(10_000), []))
                )
        except duckdb.CatalogException as error:
            cause = str(error).splitlines()[0]
            hint = f"The views are: {', '.join(public_views())}." if "Table" in cause else ""
            raise UsageError(f"{cause} {hint}" if hint else str(error)) from error
        except duckdb.Error as error:
            raise UsageError(str(error)) from error


def command(
    query: Annotated[
        str | None, typer.Argument(metavar="[QUERY]", help="Default: standard input.")
    ] = None,
    output_format: Annotated[Format, typer.Option("--format", "-f")] = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    books = open_books(config)
    if query is None and sys.stdin.isatty():
        _list_views(books)
        return
    text = decode_file(sys.stdin.buffer.read()) if query in (None, "-") else query
    if not (text and text.strip()):
        raise UsageError('The query is empty. Try: condor-ledger sql "show tables"')
    _answer(books, text, output_format)
