"""Set up unattended runs."""

import os
from pathlib import Path
from typing import Annotated

import typer

from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import complain, is_at_a_terminal, say
from condor_ledger.commands.schedule.installation import Installation
from condor_ledger.commands.schedule.units import write_units
from condor_ledger.config.loading import load_config
from condor_ledger.config.places import SYSTEMD_AT_WORK
from condor_ledger.errors import UsageError
from condor_ledger.pipeline import steps
from condor_ledger.resources import DAG_FOLDER

app = typer.Typer()
_MONTHLY = "Once the reports look right, run: systemctl enable --now condor-ledger-monthly.timer"


def _set_up(installation: Installation, *, is_dry_run: bool) -> None:
    preparing, starting = installation.preparing_steps(), installation.starting_steps()
    say("This will:")
    for step in preparing + starting:
        say(f"  - {step.text}")
    if is_dry_run:
        return
    if os.geteuid() != 0 or not SYSTEMD_AT_WORK.is_dir():
        raise UsageError(
            "That takes root, on a machine that runs systemd. To write the units alone, add --out DIR."
        )
    if is_at_a_terminal():
        typer.confirm("Go ahead?", default=True, abort=True)
    for step in preparing:
        step.take()
    if obstacles := installation.obstacles():
        for obstacle in obstacles:
            complain(obstacle)
        say("Nothing was started. Mend that, and run this command again.")
        raise typer.Exit(1)
    for step in starting:
        step.take()
    say("Done. Follow the run with: journalctl -fu condor-ledger\nThen: condor-ledger status")
    say(_MONTHLY)


@app.command()
def systemd(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only write the units, into this folder.")
    ] = None,
    user: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Default: the owner of the warehouse or the configuration, else condor-ledger.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what would be done.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Create the account and its folders, write the units and start the timers.

    Repeat it after an upgrade, or after changing the schedule or a folder.
    """
    settings = load_config(config)
    steps.require_sources(settings)
    assert settings.file
    if out is None:
        _set_up(Installation(settings, user), is_dry_run=dry_run)
    elif dry_run:
        say(f"This will write the units into {out}.")
    else:
        for path in write_units(settings, out, user or settings.file.owner()):
            say(f"Wrote {path}")
        say(
            f"Start them with: systemctl enable --now {' '.join(Installation(settings, user).units)}"
        )
        say(_MONTHLY)


@app.command()
def airflow(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Airflow's DAG folder.")],
) -> None:
    """Link the DAGs into Airflow's folder, so that they follow upgrades."""

    links = {out / path.name: path for path in sorted(DAG_FOLDER.glob("*.py"))}
    for link in links:
        if link.exists() and not link.is_symlink():
            raise UsageError(f"{link} exists, and is left as it is. Move it away first.")
    out.mkdir(parents=True, exist_ok=True)
    for link, target in links.items():
        link.unlink(missing_ok=True)
        link.symlink_to(target)
        say(f"Linked {link}")
    say("Set CONDOR_LEDGER_CONFIG for every Airflow process, then unpause condor_ledger_nightly.")
    say("If your sources set queue, unpause condor_ledger_poll too.")
    say("Once the reports look right, unpause condor_ledger_monthly too.")
