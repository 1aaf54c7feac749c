"""Keeps the server equal to the books, run after run."""

from collections.abc import Callable

from condor_ledger.books import Books
from condor_ledger.exports.apel.currency import Currency
from condor_ledger.exports.apel.export import publish_month
from condor_ledger.exports.apel.result import ApelExport
from condor_ledger.transform.publications import show_publications


def publish_changes(books: Books, may_leave: Callable[[str], bool]) -> list[ApelExport]:
    """One export for each month that may have changed. Those that had not have no files."""
    currency = Currency(books)

    def publish(name: str) -> ApelExport:
        is_forced = currency.needs_resending(name)
        export = publish_month(books, name, is_nightly=True, resends=is_forced)
        currency.note(export)
        return export

    due = [name for name in currency.months if not (s := currency.known(name)) or s.is_outdated]
    exports = {name: publish(name) for name in due if may_leave(name)}
    # A job whose end moved can count in its new month, now that the old one has let it go.
    for name, first in list(exports.items()):
        if first.awaits_other_month:
            exports[name] = publish(name)
            exports[name].files = exports[name].files or first.files
    if any(export.files for export in exports.values()):
        show_publications(books.warehouse)
    return list(exports.values())
