"""The command `monthly`."""

from typing import Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config


def monthly(
    month: Annotated[
        str | None, typer.Argument(metavar="[MONTH]", help="Default: last month.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Close a complete month, then report, export and mail it as [schedule] says."""
    from datetime import UTC, datetime

    from condor_ledger.cli.output import complain, say
    from condor_ledger.scheduling.monthly import chosen_month, run_month_end

    settings, chosen = read_config(config), chosen_month(month, datetime.now(UTC))
    problems = run_month_end(settings, chosen)
    if (folder := settings.schedule.monthly_dir / chosen).exists():
        say(f"The files for {chosen} are in {folder}")
    for problem in problems:
        complain(problem)
    raise typer.Exit(1 if problems else 0)
