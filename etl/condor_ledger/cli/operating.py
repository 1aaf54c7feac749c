"""The commands that take a site from nothing to unattended runs."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config

app = typer.Typer()
schedule_app = typer.Typer(no_args_is_help=True, help="Set up unattended runs.")
app.add_typer(schedule_app, name="schedule")


@app.command()
def init(
    collector: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST", help="Survey this pool or CE, not this machine. Can be repeated."
        ),
    ] = None,
    site: Annotated[
        str | None, typer.Option(metavar="NAME", help="The site's name in reports.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", min=1, help="For each query.")] = 60,
    config: Annotated[
        Path | None,
        typer.Option(
            "--config",
            "-c",
            metavar="FILE",
            envvar="CONDOR_LEDGER_CONFIG",
            help="The file to write.",
        ),
    ] = None,
) -> None:
    """Write a configuration from what HTCondor says, and point out settings that lose data.

    Example: condor-ledger init --collector cm.example.org
    """
    from condor_ledger.cli.output import complain, say
    from condor_ledger.config.loading import FILE_NAME
    from condor_ledger.setup.initialise import initialise
    from condor_ledger.text import counted

    done = initialise(config or Path(FILE_NAME), collector or [], site, timeout)
    survey = done.survey
    say(
        f"Found {counted(len(survey.schedds), 'schedd')}: {', '.join(s.name for s in survey.schedds)}."
    )
    say(f"Wrote {' and '.join(map(str, done.written))}.")
    if survey.unscored_hosts:
        say(
            f"No score is advertised by {counted(len(survey.unscored_hosts), 'machine')}; see the host table."
        )
    for name, risks in done.risks.items():
        say(
            f"\nOn {name}, add these lines to HTCondor's configuration, then run condor_reconfig:",
            "bold",
        )
        for risk in risks:
            say("\n".join([f"  # {risk.text}", *(f"  {line}" for line in risk.lines)]))
    say("\nNext: condor-ledger run" + (f" --config {shlex.quote(str(config))}" if config else ""))
    for failure in survey.failures:
        complain(failure)
    raise typer.Exit(1 if survey.failures else 0)


@app.command()
def monthly(
    month: Annotated[
        str | None, typer.Argument(metavar="[MONTH]", help="Default: last month.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Close a complete month, then report, export and mail it as [schedule] says."""
    from datetime import UTC, datetime

    from condor_ledger.cli.output import complain, say
    from condor_ledger.scheduling.monthly import chosen_month, run_month_end

    settings, chosen = read_config(config), chosen_month(month, datetime.now(UTC))
    problems = run_month_end(settings, chosen)
    if (folder := settings.schedule.monthly_dir / chosen).exists():
        say(f"The files for {chosen} are in {folder}")
    for problem in problems:
        complain(problem)
    raise typer.Exit(1 if problems else 0)


@schedule_app.command()
def systemd(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Usually /etc/systemd/system.")],
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the configuration's owner.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Write services and timers for this installation and configuration."""
    from condor_ledger.cli.output import say
    from condor_ledger.operations.nightly import require_sources
    from condor_ledger.scheduling.systemd import write_units

    settings = read_config(config)
    require_sources(settings)
    assert settings.file
    for path in write_units(settings, out, user or settings.file.owner()):
        say(f"Wrote {path}")
    say("Start the nightly run with: systemctl enable --now condor-ledger.timer")


@schedule_app.command()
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
