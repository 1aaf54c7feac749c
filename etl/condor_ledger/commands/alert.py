"""Mail what is new or has cleared, and write the metrics. Each run does this too."""

import os
import time
from typing import Annotated

import typer

from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import say
from condor_ledger.errors import UsageError
from condor_ledger.health.attempts import read_attempt, record_end, withdraw
from condor_ledger.health.findings import finding
from condor_ledger.pipeline import steps
from condor_ledger.storage.warehouse import Warehouse

_COMMANDS = {"condor-ledger.service": "run"} | {
    f"condor-ledger-{name}.service": name for name in ("poll", "monthly", "verify")
}
# systemd calls this as soon as the unit's command has ended.
_JUST_ENDED_SECONDS = 120


def _record_ending(warehouse: Warehouse, unit: str) -> None:
    """From the variables that systemd gives to ExecStopPost."""
    name = _COMMANDS.get(unit, unit)
    result, status = os.environ.get("SERVICE_RESULT", "success"), os.environ.get("EXIT_STATUS", "")
    if result == "success":
        withdraw(warehouse, name, lambda each: each.kind == "failure")
        return
    own = read_attempt(warehouse, name)
    has_just_ended = own and own.ended_date and time.time() - own.ended_date < _JUST_ENDED_SECONDS
    # A command that ended by itself has put the cause on record.
    if (
        own
        and has_just_ended
        and unit in _COMMANDS
        and (status == "1" or (status == "2" and own.findings))
    ):
        return
    how = f"with exit status {status}" if result == "exit-code" else f"({result})"
    failure = finding(
        "failure", name, f"{unit} failed {how}.", f"To see why, run: journalctl -u {unit}"
    )
    record_end(
        warehouse,
        name,
        [failure, *(f for f in (own.findings if own else ()) if f.kind == "damage")],
    )


def command(
    unit: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For ExecStopPost: also report how this unit ended."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    with working_on(config) as books:
        if unit:
            _record_ending(Warehouse(books.config.warehouse), unit)
        elif not (books.config.alerts.email or books.config.alerts.prometheus):
            raise UsageError("Nobody is to be told. Set email or prometheus under [alerts].")
        mailed = steps.alert(books)
    if mailed or not unit:
        say(f"Mailed {', '.join(mailed)}." if mailed else "There is nothing new to tell.")
