"""The findings about what leaves the site: closings, the monthly job's steps, and APEL."""

from collections.abc import Iterator

from condor_ledger.books import Books
from condor_ledger.config.model import Config
from condor_ledger.config.schedule import MONTHLY_STEPS
from condor_ledger.exports.apel.currency import MonthState
from condor_ledger.exports.apel.spool import unsent_messages
from condor_ledger.gate.gate import MOST_LINES, Gate, way_on
from condor_ledger.health.findings import Finding, finding, notice
from condor_ledger.ledger.entries import list_entries
from condor_ledger.ledger.month_ends import read_month_ends
from condor_ledger.ledger.outlets import latest_due_month, months_with
from condor_ledger.periods import add_months, months_between, this_utc_month
from condor_ledger.text import counted

# The reasons for which grid work never reaches the portal, and which the site can mend.
UNSEEN = ("unscored", "default_score", "assumed_no_grid_vo")


def hold_findings(gate: Gate) -> Iterator[Finding]:
    for hold in gate.holds:
        yield Finding(
            kind="held",
            subject=hold.name,
            text=hold.text(MOST_LINES),
            next_step=way_on(hold),
            fails_runs=True,
            members=tuple(sorted(hold.causes or hold.released or hold.lines)),
        )


def month_findings(books: Books) -> Iterator[Finding]:
    """The first finding of a month stands for it."""
    closed = months_with("close", list_entries(books.warehouse))
    begun, due = read_month_ends(books.warehouse), latest_due_month(books.config)
    for month, record in sorted(begun.items()):
        again = f"condor-ledger monthly {month}"
        waiting = [step for step in MONTHLY_STEPS if step not in record.finished_steps]
        if month not in closed:
            yield finding(
                "month",
                month,
                f"The monthly job refused to close {month}.",
                f"To see why, run: {again}",
            )
        elif waiting and "close" not in waiting:
            yield finding(
                "month", month, f"The {waiting[0]} step of {month} is unfinished.", f"Run: {again}"
            )
    # Only a job that kept to its schedule can have missed a month.
    if scheduled := [month for month, record in begun.items() if record.was_scheduled]:
        for month in sorted(set(months_between(min(scheduled), due)) - closed):
            again = f"Run: condor-ledger monthly {month}"
            yield finding("month", month, f"The monthly job missed {month}.", again)
    for month in months_between(add_months(max(closed), 1), due) if closed else ():
        yield notice(
            "month", month, f"{month} has not been closed.", f"Run: condor-ledger close {month}"
        )


def apel_findings(
    config: Config, states: list[MonthState], skipped: list[str], gate: Gate
) -> Iterator[Finding]:
    due = latest_due_month(config)
    for state in states:
        month, again = state.month, f"Run: condor-ledger export apel {state.month}"
        if state.is_outdated and not gate.holds_on(month, "published"):
            # A running month that is exported by hand is behind on most days.
            is_late = config.apel.nightly or month < this_utc_month()
            yield (finding if is_late else notice)("apel", month, state.lag, again)
        for reason, text in (state.left_out | state.assumed).items():
            about = "apel_records", f"{month}: {reason}", f"APEL {month}: {text}", ""
            if reason in UNSEEN:
                yield finding(*about)
            # Nothing is left to do about an assumption once its month is settled.
            elif reason in state.left_out or month > due:
                yield notice(*about)
    for month in (month for month in skipped if month <= due):
        text = f"{month} has not been published to APEL."
        yield notice("apel", month, text, f"Run: condor-ledger export apel {month}")
    if waiting := unsent_messages(config.apel):
        folder = config.apel.outgoing
        yield finding(
            "apel",
            "unsent",
            f"{counted(waiting, 'message')} for APEL waited two days or more in {folder}.",
            "Check that ssmsend runs as the folder's owner or in its group, and that its path_type "
            f'fits layout = "{config.apel.layout_in(folder)}".',
        )
