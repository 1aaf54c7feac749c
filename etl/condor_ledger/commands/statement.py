"""Write each project's statement as PDF, XLSX and CSV, with a journal and sums by cost centre.

Example: condor-ledger statement 2026-03 --project genomics
"""

from pathlib import Path
from typing import Annotated

import typer

from condor_ledger.billing.writing import write_statements
from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import say, tell, warn
from condor_ledger.reports.numerals import amount


def command(
    period: Annotated[
        str | None,
        typer.Argument(
            metavar="[PERIOD]", help="As for report. Default: last month.", show_default=False
        ),
    ] = None,
    project: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Write only this project's. Can be repeated."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("statements"),
    config: ConfigOption = None,
) -> None:
    with working_on(config) as books:
        written = write_statements(books, period, out, project or ())
    for path in [*(p for _, paths in written.paths for p in paths), *written.finance_paths]:
        say(str(path))
    if not written.paths:
        warn("No project has usage in this period. Jobs get one from ProjectName, or from members.")
    if (rest := written.without_project) and (hours := sum(m.core_hours for m in rest.members)):
        warn(f"{amount(hours)} core-hours belong to no project, and are on no statement.")
    if unpriced := [str(each.project) for each, _ in written.paths if each.lines_of("unpriced")]:
        names = ", ".join(unpriced[:5]) + " and others" * bool(unpriced[5:])
        warn(f"{names} had usage that no rate covers. See the view unpriced_usage.")
    for each, _ in written.paths[:1]:
        for caveat in each.occasion.caveats:
            warn(caveat)
        if each.occasion.status != "closed":
            tell("These are drafts. `condor-ledger close` freezes a month's charges.")
