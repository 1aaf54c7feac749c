"""Close a complete month, then report, export and mail it as [schedule] says.

It can be repeated: it goes on where it stopped, and mails nobody twice.
"""

from datetime import UTC, datetime
from typing import Annotated

import typer

from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import complain, say
from condor_ledger.pipeline.monthly import months_to_handle, take_steps


def command(
    month: Annotated[
        str | None,
        typer.Argument(metavar="[MONTH]", help="Default: last month, and any left unfinished."),
    ] = None,
    scheduled: Annotated[
        bool,
        typer.Option("--scheduled", help="For a daily timer: begin a month only when it is due."),
    ] = False,
    config: ConfigOption = None,
) -> None:
    with working_on(config, on_record_as="monthly" if scheduled else "") as books:
        months = months_to_handle(
            books, month, datetime.now(UTC), is_scheduled=scheduled, catches_up=True
        )
        result = take_steps(books, months, is_scheduled=scheduled)
    for line in result.done if months else ["No month is due."]:
        say(line)
    for problem in result.problems:
        complain(problem)
    raise typer.Exit(1 if result.problems else 0)
