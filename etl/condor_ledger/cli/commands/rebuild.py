"""The command `rebuild`."""

from typing import TYPE_CHECKING

from condor_ledger.cli.options import ConfigOption, read_config

if TYPE_CHECKING:
    pass


def rebuild(config: ConfigOption = None) -> None:
    """Derive every table again from the ledger. Asks no schedd."""
    from condor_ledger.cli.outcome import perform
    from condor_ledger.operations.rebuild import rebuild

    perform(lambda progress: rebuild(read_config(config), progress))
