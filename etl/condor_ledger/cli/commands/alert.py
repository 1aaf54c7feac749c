"""The command `alert`."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config

if TYPE_CHECKING:
    from condor_ledger.scheduling.alerts import Ending


def _ending_of(unit: str) -> "Ending":
    """From the variables that systemd gives to ExecStopPost."""
    from condor_ledger.scheduling.alerts import Ending

    result, status = os.environ.get("SERVICE_RESULT", "success"), os.environ.get("EXIT_STATUS", "")
    if result == "success":
        return Ending(unit, None)
    how = f"with exit status {status}" if result == "exit-code" else f"({result})"
    failure = f"{unit} failed {how}. To see why, run: journalctl -u {unit}"
    # What verify finds shows in no status.
    return Ending(unit, failure, status == "1" and "verify" not in unit)


def alert(
    unit: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For ExecStopPost: also report how this unit ended."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Mail what is new or has cleared, and write the metrics. Each run does this too."""
    from condor_ledger.cli.output import say
    from condor_ledger.errors import UsageError
    from condor_ledger.scheduling.alerts import alert

    settings = read_config(config)
    if not (unit or settings.alerts.email or settings.alerts.prometheus):
        raise UsageError("Nobody is to be told. Set email or prometheus under [alerts].")
    mailed = alert(settings, _ending_of(unit) if unit else None)
    if mailed or not unit:
        say(f"Mailed {', '.join(mailed)}." if mailed else "There is nothing new to tell.")
