"""The command `resolve`."""

from typing import TYPE_CHECKING, Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config

if TYPE_CHECKING:
    pass


def resolve(
    gap: Annotated[
        str, typer.Argument(metavar="GAP", help="A hole_id from `status` or the view holes.")
    ],
    note: Annotated[
        str, typer.Option(metavar="TEXT", help="Why it is accepted. Reports quote this.")
    ],
    config: ConfigOption = None,
) -> None:
    """Accept a hole whose jobs cannot be recovered.

    Example: condor-ledger resolve ap1:14:history --note "spool disk replaced"
    """
    from condor_ledger.cli.outcome import perform
    from condor_ledger.operations.resolve import resolve

    perform(lambda progress: resolve(read_config(config), gap, note, progress))
