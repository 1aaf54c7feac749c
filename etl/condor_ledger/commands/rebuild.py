"""Derive every table again from the ledger. Asks no schedd."""

from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.outcome import end_with
from condor_ledger.pipeline import steps


def command(config: ConfigOption = None) -> None:
    # This build finishes an erasure too, and relies on no table to do so.
    with working_on(config, finishes_erasure=False) as books:
        outcome = steps.build_and_tell(books, from_scratch=True)
    end_with(outcome)
