"""The command `run`."""

from typing import Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config


def run(
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Read only this source. Can be repeated."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Extract what is new, build what changed, and run the checks."""
    from condor_ledger.cli.outcome import perform
    from condor_ledger.operations.run import run

    perform(lambda progress: run(read_config(config), progress, source or ()))
