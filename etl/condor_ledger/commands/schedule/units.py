"""The systemd units of deploy/systemd, filled in for one installation."""

import sys
from collections.abc import Set
from pathlib import Path
from typing import Any

from condor_ledger.config.model import Config
from condor_ledger.config.schedule import parse_cron
from condor_ledger.resources import SYSTEMD_FOLDER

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


def write_units(config: Config, folder: Path, user: str) -> list[Path]:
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
            # Root needs its capabilities to become the warehouse's owner.
            "CapabilityBoundingSet": [""] * (user != "root"),
        }
        for unit in (f"{name}.service", *[f"{name}.timer"] * bool(cron)):
            lines = []
            for line in (SYSTEMD_FOLDER / unit).read_text(encoding="utf-8").splitlines():
                setting = line.partition("=")[0]
                lines += (
                    [f"{setting}={v}" for v in settings[setting]] if setting in settings else [line]
                )
            (folder / unit).write_text("\n".join(lines) + "\n", encoding="utf-8")
            (folder / unit).chmod(0o644)
            written.append(folder / unit)
    return written
