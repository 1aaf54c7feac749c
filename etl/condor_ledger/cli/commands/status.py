"""The command `status`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config

if TYPE_CHECKING:
    from condor_ledger.operations.status import Status

_MOST_ROWS = 10


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


def _print_status(status: "Status") -> None:
    from condor_ledger.catalog.holes import SOURCE_KINDS
    from condor_ledger.cli.output import print_table, say
    from condor_ledger.text import counted

    print_table(
        ["Source", "Last success", "Newest job", "Gaps", "Rejects", "Holds (h)", "Every (h)"],
        [
            [
                row["source"],
                *(
                    row[n] and f"{row[n]:%Y-%m-%d %H:%M}"
                    for n in ("last_success_at", "newest_job_at")
                ),
                *(
                    row[n]
                    for n in (
                        "open_gaps",
                        "open_rejects",
                        "history_held_hours",
                        "run_interval_hours",
                    )
                ),
            ]
            for row in status.sources
        ],
    )
    for row in status.sources:
        held, interval = row["history_held_hours"], row["run_interval_hours"]
        if row["has_rotated"] and held is not None and interval and held < 2 * interval:
            say(
                f"{row['source']} holds less history than two runs span. Raise MAX_HISTORY_LOG.",
                "yellow",
            )
    if status.queues:
        counts = ("running_jobs", "idle_jobs", "held_jobs", "finished_jobs", "core_hours")
        say()
        print_table(
            ["Queue", "Seen", "Running", "Idle", "Held", "Finished", "Core-hours so far"],
            [
                [row["source"], row["seen_at"] and f"{row['seen_at']:%Y-%m-%d %H:%M}"]
                + [row[name] for name in counts]
                for row in status.queues
            ],
        )
    for title, headers, rows in (
        ("Unscaled core-hours", ["Host", "Core-hours", "Last run"], status.unscaled_hosts),
        ("Unjoined routed jobs", ["CE", "Reason", "Jobs", "Oldest"], status.unjoined_jobs),
        (
            "Usage with no VO or project",
            ["Owner", "Accounting group", "Core-hours"],
            status.unmapped_usage,
        ),
        ("Disputed jobs", ["Flag", "Jobs", "Core-hours at stake", "Newest"], status.disputes),
    ):
        if rows:
            say(
                f"\n{title}" + (f" (the largest {_MOST_ROWS})" if rows[_MOST_ROWS:] else ""), "bold"
            )
            print_table(headers, [list(row.values()) for row in rows[:_MOST_ROWS]])
    if status.disputes:
        total = f"{counted(status.disputed_jobs, 'job')} and {status.disputed_core_hours:,.2f} core-hours"
        say(f'In all, {total}. See: condor-ledger sql "from disputed_jobs"')
    for warning in status.warnings:
        say(warning, "yellow")
    say("\nNeeds attention" if status.problems else "\nNothing needs attention.", "bold")
    for problem in status.problems:
        say(f"- {problem}")
    if any(hole["kind"] not in SOURCE_KINDS for hole in status.holes):
        say("Accept what cannot be recovered with: condor-ledger resolve ID --note TEXT")


def status(
    output_format: Annotated[Format, typer.Option("--format", "-f")] = Format.TABLE,
    prometheus: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a metrics textfile.")
    ] = None,
    max_age: Annotated[
        float,
        typer.Option(
            metavar="HOURS", min=0, help="A source that was not read for longer is a problem."
        ),
    ] = 48,
    config: ConfigOption = None,
) -> None:
    """Show each source's health and every open hole. Exits with 1 while any is open."""
    from dataclasses import asdict

    from condor_ledger.cli.formats import json_text
    from condor_ledger.operations.status import read_status

    found = read_status(read_config(config), max_age)
    if prometheus:
        from condor_ledger.operations.metrics import write_metrics

        write_metrics(found, prometheus.absolute())
    if output_format is Format.JSON:
        print(json_text({"is_healthy": not found.problems} | asdict(found), indent=2))
    else:
        _print_status(found)
    raise typer.Exit(1 if found.problems else 0)
