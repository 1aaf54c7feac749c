"""The closing words of a command that changed the books."""

from typing import NoReturn

import typer

from condor_ledger.cli.output import complain, number_text, print_table, say, warn
from condor_ledger.ledger.loads import Load
from condor_ledger.pipeline.steps import Outcome
from condor_ledger.text import counted

_MOST_MOVES = 20


def _result(load: Load) -> str:
    return (
        "failed"
        if load.errors or load.undeleted
        else "gap seen"
        if load.gaps
        else "rejects"
        if load.rejected
        else "ok"
    )


def _shown(hours: float) -> float:
    """Large figures lose their decimals, so that the table fits 80 columns."""
    return round(hours) if abs(hours) >= 1000 else hours


def _change(before: float, after: float) -> str:
    difference = after - before
    if abs(difference) <= 1e-12 * max(abs(before), abs(after)):
        return ""
    shown = _shown(difference)
    return ("+" if shown > 0 else "") + (
        f"{shown:,}" if isinstance(shown, int) else number_text(shown)
    )


def _party(vo: str | None, project: str | None) -> str:
    return " / ".join(filter(None, (vo, project))) or "(none)"


def _print_moved_months(outcome: Outcome) -> None:
    moved = outcome.build.moved
    headers = ["Month", "Jobs", "Change", "Core-hours", "Change"]
    if any(totals.hepspec_hours for pair in moved.values() for totals in pair):
        headers += ["HEPSPEC-hours", "Change", "Unscaled"]
    rows = [
        [
            *(month, after.jobs, _change(before.jobs, after.jobs)),
            *(_shown(after.core_hours), _change(before.core_hours, after.core_hours)),
            *(_shown(after.hepspec_hours), _change(before.hepspec_hours, after.hepspec_hours)),
            _shown(after.unscaled_core_hours),
        ]
        for month, (before, after) in moved.items()
    ]
    print_table(headers, [row[: len(headers)] for row in rows])


def _print_moved_usage(outcome: Outcome) -> None:
    if not (rows := outcome.build.moved_usage):
        return
    title = "Usage moved between VOs or projects"
    title += f" (the largest {_MOST_MOVES} of {len(rows):,})" if rows[_MOST_MOVES:] else ""
    say(f"\n{title}" if outcome.build.moved else title, "bold")
    print_table(
        ["Month", "From", "To", "Jobs", "Core-hours"],
        [
            [
                row["month"],
                *(_party(row[f"{side}_vo"], row[f"{side}_project"]) for side in ("from", "to")),
                *(row["jobs"], _shown(row["core_hours"])),
            ]
            for row in rows[:_MOST_MOVES]
        ],
    )


def _print_moved_charges(outcome: Outcome) -> None:
    if not (moved := outcome.build.moved_charges):
        return
    if outcome.build.moved or outcome.build.moved_usage:
        say()
    rows = [[month, f"{new:,.2f}", f"{new - old:+,.2f}"] for month, (old, new) in moved.items()]
    print_table(["Month", "Charges", "Change"], rows, right_aligned=2)


def _print_polls(polls: list[Load]) -> None:
    if not polls:
        return
    rows = []
    for load in polls:
        counts = [
            getattr(load.queue, f"{state}_jobs", None) for state in ("running", "idle", "held")
        ]
        result = "failed" if load.errors else "ok" if load.files else "nothing new"
        rows.append([load.load_id, load.records_read, *counts, result])
    print_table(["Poll", "Ads", "Running", "Idle", "Held", "Result"], rows)
    say()


def print_outcome(outcome: Outcome) -> None:
    if loads := [load for load in outcome.loads if load.command != "poll"]:
        print_table(
            ["Load", "Read", "Stored", "Known", "Not final", "Rejected", "Result"],
            [
                [
                    *(load.load_id, load.records_read, load.stored, load.already_known),
                    *(load.not_final, load.rejected, _result(load)),
                ]
                for load in loads
            ],
        )
        say()
    _print_polls([load for load in outcome.loads if load.command == "poll"])
    if outcome.build.moved:
        _print_moved_months(outcome)
    elif not (outcome.build.moved_usage or outcome.build.moved_charges):
        say("No month's totals moved.")
    _print_moved_usage(outcome)
    _print_moved_charges(outcome)
    for note in outcome.notes:
        say(note)
    for export in outcome.published:
        work = f"{counted(export.total.jobs, 'job')} and {export.total.hepspec_hours:,.2f}"
        say(f"Published {export.month} to APEL: {work} HEPSPEC-hours.")
    for remark in outcome.remarks:
        warn(remark)
    for problem in outcome.problems:
        complain(problem)


def end_with(outcome: Outcome) -> NoReturn:
    print_outcome(outcome)
    raise typer.Exit(1 if outcome.problems else 0)
