"""Write the site's and each funder's report as PDF, HTML, XLSX, CSV and JSON.

Example: condor-ledger report 2026-03 --out reports
"""

from pathlib import Path
from typing import Annotated

import typer

from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import say, tell, warn
from condor_ledger.reports.writing import write_reports


def command(
    period: Annotated[
        str | None,
        typer.Argument(
            metavar="[PERIOD]",
            help="A month (2026-03), a quarter (2026-Q1), a pledge year (2026) or a range "
            "(2026-01..2026-06). Default: last month.",
            show_default=False,
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("reports"),
    funder: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Write only this funder's report. Can be repeated."),
    ] = None,
    restated: Annotated[
        bool, typer.Option("--restated", help="Give today's figures for a closed month.")
    ] = False,
    users: Annotated[bool, typer.Option("--users", help="Add usage by user name.")] = False,
    config: ConfigOption = None,
) -> None:
    with working_on(config) as books:
        written = write_reports(
            books, period, out, only=funder or None, restated=restated, with_users=users
        )
    for each in written:
        for path in each.paths:
            say(str(path))
    for caveat in written[0].caveats:
        warn(caveat)
    if written[0].is_frozen:
        tell("The month is closed, so these are its frozen figures. --restated gives today's.")
