"""The hold for a ledger that does not know of things that were sent, as after a restore."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from condor_ledger.books import Books
from condor_ledger.gate.holds import EVERY_MONTH, Hold
from condor_ledger.ledger.sent_copies import SentCopies
from condor_ledger.text import counted


def _work(totals: dict[str, Any]) -> str:
    text = f"{counted(totals['jobs'], 'job')}, {totals['core_hours']:,.2f} core-hours"
    scaled = totals["hepspec_hours"]
    return f"{text}, {scaled:,.2f} HEPSPEC-hours" if scaled else text


def forgotten_outlets(books: Books, charges: dict[str, str], currency: str) -> Iterator[Hold]:
    """Every month waits, since each closing and publication builds on those before it."""
    copies = SentCopies(books.config, books.warehouse)
    if not (entries := copies.forgotten()):
        return
    lines: dict[tuple[str, str], str] = {}
    mails = Counter(e.subject for e in entries for _ in e.details.get("mailed", ()))
    for entry in entries:
        month, details, now = entry.subject, entry.details, books.manifest.totals(entry.subject)
        if entry.kind == "close":
            was, today = _work(details["totals"]), _work(now.model_dump())
            if "amount" in details:
                was += f", {details['amount']} {currency}"
                today += f", {charges.get(month, '0.00')} {currency}"
            lines[month, "close"] = f"{month} was closed with {was}; the books now have {today}"
        elif entry.kind == "publish":
            work = f"{counted(details['jobs'], 'job')}, {details['hepspec_hours']:,.2f}"
            lines[month, "publish"] = (
                f"{month} was published to APEL with {work} HEPSPEC-hours; "
                f"the books now have {_work(now.model_dump())} in all"
            )
        elif entry.kind == "notice":
            lines["", "notice"] = "PIs were sent notices of their allocations"
        else:
            sent = f" and sent {counted(mails[month], 'mail')}" * bool(mails[month])
            lines[month, "step"] = f"The monthly job worked on {month}{sent}"
    yield Hold(
        "restore",
        f"The ledger is older than what was sent, of which {copies.folder} has a copy. An approval "
        "takes that back in: it stands as it was sent, and any difference follows as a correction.",
        [line for _, line in sorted(lines.items())],
        spans={EVERY_MONTH},
        released=dict.fromkeys(sorted({e.subject for e in entries if e.kind != "notice"}), True),
        remedy="restore a newer backup",
    )
