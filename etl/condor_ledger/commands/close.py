"""Freeze a month and its reports for good. Later changes become adjustments.

Example: condor-ledger close 2026-03 --note "sent to the council"
"""

from typing import Annotated

import typer

from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import number_text, say, warn
from condor_ledger.pipeline.closing import close_month
from condor_ledger.text import counted


def command(
    month: Annotated[str, typer.Argument(metavar="MONTH", help="A month that has ended.")],
    note: Annotated[str, typer.Option(metavar="TEXT", help="A remark, for the record.")] = "",
    incomplete: Annotated[
        bool,
        typer.Option("--incomplete", help="Close it despite unread sources or open holes."),
    ] = False,
    config: ConfigOption = None,
) -> None:
    with working_on(config) as books:
        closed = close_month(books, month, note=note, incomplete=incomplete)
    total = closed.total
    figures = [counted(total.jobs, "job"), f"{number_text(total.core_hours)} core-hours"]
    if total.hepspec_hours:
        figures.append(f"{number_text(total.hepspec_hours)} HEPSPEC-hours")
    if total.unscaled_core_hours:
        figures.append(f"{number_text(total.unscaled_core_hours)} core-hours unscaled")
    say(f"Closed {closed.month}: {', '.join(figures)}.")
    say(f"Its digest is {closed.digest}")
    say(f"Its frozen reports are written by: condor-ledger report {closed.month}")
    for caveat in closed.caveats:
        warn(caveat)
