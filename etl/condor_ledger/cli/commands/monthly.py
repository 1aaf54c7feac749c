"""The command `monthly`."""

from typing import Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config


def monthly(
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
    """Close a complete month, then report, export and mail it as [schedule] says.

    It can be repeated: it goes on where it stopped, and mails nobody twice.
    """
    from datetime import UTC, datetime

    from condor_ledger.cli.output import complain, say
    from condor_ledger.config.schedule import MONTHLY_STEPS
    from condor_ledger.scheduling.monthly import months_to_handle, take_step

    settings, now = read_config(config), datetime.now(UTC)
    months = months_to_handle(settings, month, now, is_scheduled=scheduled, catches_up=True)
    if not months:
        say("No month is due.")
    problems: list[str] = []
    for each in months:
        for step in MONTHLY_STEPS:
            result = take_step(settings, each, step, is_scheduled=scheduled)
            for line in result.done:
                say(line)
            problems += result.problems
    for problem in dict.fromkeys(problems):
        complain(problem)
    raise typer.Exit(1 if problems else 0)
