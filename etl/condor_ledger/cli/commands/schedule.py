"""The command `schedule`."""

from pathlib import Path
from typing import Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config

app = typer.Typer(name="schedule", no_args_is_help=True, help="Set up unattended runs.")


@app.command()
def systemd(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Usually /etc/systemd/system.")],
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the configuration's owner.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Write services and timers for this installation and configuration."""
    from condor_ledger.cli.output import say
    from condor_ledger.operations.run import require_sources
    from condor_ledger.scheduling.systemd import write_units

    settings = read_config(config)
    require_sources(settings)
    assert settings.file
    for path in write_units(settings, out, user or settings.file.owner()):
        say(f"Wrote {path}")
    say("Start the nightly run with: systemctl enable --now condor-ledger.timer")
    if any(source.queue for source in settings.sources.values()):
        say("Poll the queues in between with: systemctl enable --now condor-ledger-poll.timer")
    say("Serve the dashboard with: systemctl enable --now condor-ledger-dashboard.service")
    say("Once the reports look right, enable condor-ledger-monthly.timer too.")


@app.command()
def airflow(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Airflow's DAG folder.")],
) -> None:
    """Link the DAGs into Airflow's folder, so that they follow upgrades."""
    from condor_ledger.cli.output import say
    from condor_ledger.errors import UsageError
    from condor_ledger.resources import DAG_FOLDER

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
