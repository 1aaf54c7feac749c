"""Takes what is about to leave the site through the gate, and lets a person open that."""

from pathlib import Path

from condor_ledger.books import Books
from condor_ledger.errors import UsageError
from condor_ledger.exports.apel.export import check_names, export_apel
from condor_ledger.exports.apel.result import ApelExport
from condor_ledger.gate.gate import Gate
from condor_ledger.gate.holds import Hold
from condor_ledger.ledger.sent_copies import SentCopies
from condor_ledger.periods import parse_month
from condor_ledger.pipeline.building import Building, build, keep_copies


def current_gate(books: Books) -> Gate:
    """An edit that no build has seen has not been judged, so it is built first."""
    if (gate := Gate(books)).is_current:
        return gate
    build(books)
    return Gate(books)


def send_to_apel(
    books: Books, month: str, out_dir: Path | None = None, flagged: Books | None = None
) -> ApelExport:
    """`flagged` are the same books, with the flags that a person gave in place of their keys."""
    check_names(books.config)
    current_gate(books).let_pass(parse_month(month), "published")
    try:
        return export_apel(flagged or books, month, out_dir)
    finally:
        keep_copies(books)


def holds_to_approve(books: Books) -> list[Hold]:
    if not (gate := Gate(books)).is_current:
        raise UsageError(
            "The configuration, a table or the program has changed since the last build, so nothing "
            "was approved. See what that does with: condor-ledger run"
        )
    return gate.holds


def approve(books: Books, shown: list[Hold], account: str, note: str) -> None:
    with books.warehouse.lock("build"):
        if not (gate := Gate(books)).is_current or gate.holds != shown:
            raise UsageError("What is held changed meanwhile, so nothing was approved. Try again.")
        SentCopies(books.config, books.warehouse).take_back()
        gate.approve(account, note)
        Building(books).build()
