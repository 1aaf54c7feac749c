"""The command `void`."""

from typing import Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config


def void(
    load: Annotated[str, typer.Argument(metavar="LOAD", help="A load_id from the view loads.")],
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the record.")] = "",
    for_good: Annotated[
        bool, typer.Option("--for-good", help="Even if its files were deleted.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Reverse a mistaken load. Its records can then be loaded again.

    Example: condor-ledger void import:3 --note "another site's history"
    """
    from condor_ledger.cli.outcome import perform
    from condor_ledger.operations.void import void

    perform(lambda progress: void(read_config(config), load, note, progress, for_good=for_good))
