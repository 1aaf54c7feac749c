"""The command `poll`."""

from typing import Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config


def poll(
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Poll only this source. Can be repeated."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Read the queues and the machines, but no history. Meant for every hour between runs."""
    from condor_ledger.cli.outcome import perform
    from condor_ledger.operations.poll import poll

    perform(lambda progress: poll(read_config(config), progress, source or ()))
