"""The command `sql`."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config
from condor_ledger.errors import UsageError

if TYPE_CHECKING:
    from condor_ledger.config.model import Config


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def _list_views(config: "Config") -> None:
    import shlex

    from condor_ledger.catalog.site_views import read_site_views
    from condor_ledger.catalog.views import refresh_catalog
    from condor_ledger.cli.output import print_table, say
    from condor_ledger.sqlmodels.files import leading_comment
    from condor_ledger.sqlmodels.graph import public_views
    from condor_ledger.storage.warehouse import Warehouse

    warehouse = Warehouse.open(config.warehouse)
    refresh_catalog(warehouse)
    views = {name: model.text for name, model in public_views().items()} | read_site_views(config)
    print_table(["View", "Holds"], [[name, leading_comment(text)] for name, text in views.items()])
    say('\nAsk one question:  condor-ledger sql "select * from usage_monthly limit 5"')
    say(f"Or use the DuckDB shell:  duckdb -readonly {shlex.quote(str(warehouse.catalog))}")


def sql(
    query: Annotated[
        str | None, typer.Argument(metavar="[QUERY]", help="Default: standard input.")
    ] = None,
    output_format: Annotated[Format, typer.Option("--format", "-f")] = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Query the views. Without a query, list them.

    Example: condor-ledger sql "select month, sum(hepspec_hours) from jobs group by month"
    """
    from condor_ledger.cli import formats
    from condor_ledger.operations.sql import answering
    from condor_ledger.text import decode_file

    settings = read_config(config)
    if query is None and sys.stdin.isatty():
        _list_views(settings)
        return
    text = decode_file(sys.stdin.buffer.read()) if query in (None, "-") else query
    if not (text and text.strip()):
        raise UsageError('The query is empty. Try: condor-ledger sql "show tables"')
    with answering(settings, text) as (names, rows):
        if names:
            formats.WRITERS[output_format](names, rows)
