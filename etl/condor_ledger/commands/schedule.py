"""Set up unattended runs."""

import sys
from collections.abc import Set
from pathlib import Path
from typing import Annotated, Any

import typer

from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import say
from condor_ledger.config.loading import load_config
from condor_ledger.config.model import Config
from condor_ledger.config.schedule import parse_cron
from condor_ledger.errors import UsageError
from condor_ledger.pipeline import steps
from condor_ledger.resources import DAG_FOLDER, SYSTEMD_FOLDER

app = typer.Typer()
_WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def _listed(values: Set[Any], possible: int) -> str:
    return "*" if len(values) == possible else ",".join(f"{n:02d}" for n in sorted(values))


def calendar_events(line: str, zone: str = "UTC") -> list[str]:
    """OnCalendar values for a cron line."""
    cron = parse_cron(line)
    minutes, hours = _listed(cron.minutes, 60), _listed(cron.hours, 24)
    days, months = _listed(cron.days, 31), _listed(cron.months, 12)
    by_date = f"*-{months}-{days} {hours}:{minutes} {zone}"
    if line.split()[4] == "*":
        return [by_date]
    names = ",".join(dict.fromkeys(name for n, name in enumerate(_WEEKDAYS) if n in cron.weekdays))
    # Cron runs on the day of the month or of the week; systemd would ask for both.
    return [
        f"{names} *-{months}-* {hours}:{minutes} {zone}",
        *([] if line.split()[2] == "*" else [by_date]),
    ]


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _write_units(config: Config, folder: Path, user: str) -> list[Path]:
    schedule = config.schedule
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for name, command, cron in (
        ("condor-ledger", "run", schedule.nightly),
        ("condor-ledger-poll", "poll", schedule.poll),
        ("condor-ledger-monthly", "monthly --scheduled", schedule.monthly),
        ("condor-ledger-verify", "verify", schedule.verify),
        ("condor-ledger-dashboard", "serve", None),
    ):
        settings = {
            "User": [user],
            "Environment": [_quoted(f"CONDOR_LEDGER_CONFIG={config.file}")],
            "ExecStart": [f"{_quoted(sys.executable)} -P -m condor_ledger {command}"],
            "ExecStopPost": [f"-{_quoted(sys.executable)} -P -m condor_ledger alert --unit %n"],
            "TimeoutStartSec": [f"{schedule.timeout_hours * 3600:.0f}"],
            "OnCalendar": calendar_events(cron, config.timezone) if cron else [],
        }
        for unit in (f"{name}.service", *[f"{name}.timer"] * bool(cron)):
            lines = []
            for line in (SYSTEMD_FOLDER / unit).read_text(encoding="utf-8").splitlines():
                setting = line.partition("=")[0]
                lines += (
                    [f"{setting}={v}" for v in settings[setting]] if setting in settings else [line]
                )
            (folder / unit).write_text("\n".join(lines) + "\n", encoding="utf-8")
            written.append(folder / unit)
    return written


@app.command()
def systemd(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Usually /etc/systemd/system.")],
    user: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the configuration's owner.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Write services and timers for this installation and configuration."""

    settings = load_config(config)
    steps.require_sources(settings)
    assert settings.file
    for path in _write_units(settings, out, user or settings.file.owner()):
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
