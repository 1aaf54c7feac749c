"""Show what is held, record who accepted it, and release it.

Example: condor-ledger approve --note "the hosts were measured again"
"""

import getpass
import os
from typing import Annotated

import typer

from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import is_at_a_terminal, say
from condor_ledger.pipeline.outlets import approve, holds_to_approve
from condor_ledger.transform.staleness import remember_if_current


def _account() -> str:
    """The person behind sudo or runuser, and not the account that owns the warehouse."""
    try:
        return os.environ.get("SUDO_USER") or os.getlogin()
    except OSError:
        return getpass.getuser()


def command(
    note: Annotated[
        str, typer.Option(metavar="TEXT", help="Why it is right, for the record.")
    ] = "",
    config: ConfigOption = None,
) -> None:
    account = _account()
    with working_on(config) as books:
        holds = holds_to_approve(books)
    if not holds:
        say("Nothing is held.")
        return
    for hold in holds:
        say(f"{hold.text()}\n")
    if is_at_a_terminal() and not typer.confirm("Approve all of this?"):
        say("Nothing was approved.")
        raise typer.Exit(1)
    with working_on(config) as books:
        approve(books, holds, account, note)
        remember_if_current(books.config, books.warehouse)
    say(f"Approved by {account}. It goes out with the next run, closing or export.")
