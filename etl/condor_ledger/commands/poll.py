"""Read the queues and the machines, but no history. Meant for every hour between runs."""

from typing import Annotated

import typer

from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.outcome import end_with
from condor_ledger.pipeline import steps


def command(
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Poll only this source. Can be repeated."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    with working_on(config, on_record_as=steps.POLL) as books:
        outcome = steps.poll(books, source or ())
    end_with(outcome)
