"""Extract what is new, build what changed, and run the checks.

It then publishes to APEL and sends alerts, if the configuration asks for that.
"""

from typing import Annotated

import typer

from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.outcome import end_with
from condor_ledger.cli.output import complain, print_table, say, warn
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.pipeline import steps
from condor_ledger.pipeline.preview import Preview, preview
from condor_ledger.sqlmodels.session import Row


def _print_changes(title: str, headers: list[str], rows: list[Row]) -> None:
    def cell(value: object) -> object:
        if value is None or isinstance(value, str):
            return value or "(none)"
        return f"{value:+,}" if isinstance(value, int) else f"{value:+,.2f}"

    if rows:
        say(title, "bold")
        figures = sum(not isinstance(value, str | None) for value in rows[0].values())
        # A site without scores has no use for that column.
        is_unscaled = headers[-1] == "HEPSPEC-hours" and not any(
            row["hepspec_hours"] for row in rows
        )
        width = len(headers) - is_unscaled
        cells = [list(map(cell, row.values()))[:width] for row in rows]
        print_table(headers[:width], cells, right_aligned=figures - is_unscaled)
        say()


def _print_preview(config: Config, found: Preview) -> None:
    work = ["Jobs", "Core-hours", "HEPSPEC-hours"]
    _print_changes("Usage would change by", ["Month", "VO", "Project", *work], found.usage)
    _print_changes(
        "Closed months would be adjusted by", ["Month", "Cause", *work], found.adjustments
    )
    currency = config.billing.currency or "Amount"
    _print_changes("Charges would change by", ["Month", "Project", currency], found.charges)
    _print_changes(
        "APEL would be sent" if config.apel.nightly else "These months would need republishing",
        ["Month", "Jobs", "HEPSPEC-hours"],
        [
            state.model_dump(include={"month", "jobs", "hepspec_hours"})
            for state in found.to_republish
        ],
    )
    if not (found.usage or found.adjustments or found.charges or found.to_republish):
        say("No figure would change.")
    if found.to_approve:
        months = ", ".join(found.to_approve)
        say(f"A change to these settled months is held until it is approved: {months}.")
    say("This was a dry run: no source was read, and nothing was written.")
    for each in found.findings:
        (complain if each.needs_attention else warn)(str(each))


def command(
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Read only this source. Can be repeated."),
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Show what the configuration would change. Read and write nothing."
        ),
    ] = False,
    config: ConfigOption = None,
) -> None:
    if not dry_run:
        with working_on(config, on_record_as=steps.RUN) as books:
            outcome = steps.run(books, source or ())
        end_with(outcome)
    if source:
        raise UsageError("A dry run reads no source. Leave out --source.")
    # Finishing an erasure builds, which would apply the very change that is being tried.
    with working_on(config, finishes_erasure=False) as books:
        found = preview(books)
    _print_preview(books.config, found)
    raise typer.Exit(1 if any(each.needs_attention for each in found.findings) else 0)
