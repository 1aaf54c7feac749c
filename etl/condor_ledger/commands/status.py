"""Show each source's health and every finding. Exits with 1 while any needs attention."""

import csv
import sys
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from condor_ledger.catalog.file import refresh_catalog
from condor_ledger.cli.books import working_on
from condor_ledger.cli.formats import json_text
from condor_ledger.cli.options import ConfigOption, Format, FormatOption
from condor_ledger.cli.output import print_table, say
from condor_ledger.health.metrics import write_metrics
from condor_ledger.health.status import Status, read_status
from condor_ledger.health.verdict import Verdict, judge
from condor_ledger.sqlmodels.session import Row
from condor_ledger.text import counted

_MOST_ROWS, _MOST_TABLE_ROWS = 10, 50


def _print_missing_scores(hosts: list[Row]) -> None:
    """Hosts of one CPU model need one row."""
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in (row for row in hosts if row["host"] or row["cpu_model"]):
        groups[("", row["cpu_model"]) if row["cpu_model"] else (row["host"], "")].append(row)
    say("\nRows for the host table, which lack only the score of one core", "bold")
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["host", "cpu_model", "score", "note"])
    for names, rows in list(groups.items())[:_MOST_TABLE_ROWS]:
        hours = sum(row["core_hours"] for row in rows)
        note = f"{counted(len(rows), 'host')} with {hours:.2f} core-hours"
        table.writerow([*(" ".join(filter(str.isprintable, n.split())) for n in names), "", note])


def _print_figures(status: Status, currency: str) -> None:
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
    if status.month_to_date:
        hours = sum(row["core_hours"] for row in status.month_to_date)
        charges = f" and {status.charges_to_date:,.2f} {currency}" if status.charges_to_date else ""
        say(f"\nThis month so far: {hours:,.2f} core-hours{charges}.")
    for title, headers, rows in (
        ("Unscaled core-hours", ["Host", "Core-hours", "Last run", "CPU"], status.unscaled_hosts),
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
    if status.unscaled_hosts:
        _print_missing_scores(status.unscaled_hosts)
    if status.disputes:
        total = f"{counted(status.disputed_jobs, 'job')} and {status.disputed_core_hours:,.2f} core-hours"
        say(f'In all, {total}. See: condor-ledger sql "from disputed_jobs"')


def _print_findings(verdict: Verdict) -> None:
    for title, needs_attention in (("Worth knowing", False), ("Needs attention", True)):
        if listed := [each for each in verdict.findings if each.needs_attention is needs_attention]:
            say(f"\n{title}", "bold")
        for each in listed:
            say(f"- {each}".replace("\n", "\n  "), "" if needs_attention else "yellow")
    if not verdict.problems:
        say("\nNothing needs attention.", "bold")


def _as_json(status: Status, verdict: Verdict) -> str:
    shown = {"kind", "subject", "needs_attention", "text", "next_step"}
    findings = {
        "findings": [each.model_dump(include=shown) for each in verdict.findings],
        "problems": list(map(str, verdict.problems)),
        "warnings": [str(each) for each in verdict.findings if not each.needs_attention],
    }
    return json_text({"is_healthy": not verdict.problems} | asdict(status) | findings, indent=2)


def command(
    output_format: FormatOption = Format.TABLE,
    prometheus: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a metrics textfile.")
    ] = None,
    max_age: Annotated[
        float | None,
        typer.Option(
            metavar="HOURS",
            min=0,
            help="A source that was not read for longer needs attention. Default: alerts.max_age_hours.",
        ),
    ] = None,
    config: ConfigOption = None,
) -> None:
    with working_on(config) as books:
        refresh_catalog(books.warehouse)
        verdict = judge(books, max_age)
        status = read_status(books, verdict)
        if prometheus:
            write_metrics(books, verdict, prometheus.absolute())
    if output_format is Format.JSON:
        print(_as_json(status, verdict))
    else:
        if verdict.is_whole:
            _print_figures(status, books.config.billing.currency or "in charges")
        _print_findings(verdict)
    raise typer.Exit(1 if verdict.problems else 0)
