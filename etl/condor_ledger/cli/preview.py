"""The words of `run --dry-run`."""

from condor_ledger.cli.output import complain, print_table, say, warn
from condor_ledger.config.model import Config
from condor_ledger.operations.preview import Preview
from condor_ledger.sqlmodels.session import Row


def _print_changes(title: str, headers: list[str], rows: list[Row]) -> None:
    def cell(value: object) -> object:
        if value is None or isinstance(value, str):
            return value or "(none)"
        return f"{value:+,}" if isinstance(value, int) else f"{value:+,.2f}"

    if rows:
        say(title, "bold")
        figures = sum(not isinstance(value, str | None) for value in rows[0].values())
        print_table(headers, [list(map(cell, row.values())) for row in rows], right_aligned=figures)
        say()


def print_preview(config: Config, found: Preview) -> None:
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
    say("This was a dry run: no source was read, and nothing was written.")
    for warning in found.warnings:
        warn(warning)
    for problem in found.problems:
        complain(problem)
