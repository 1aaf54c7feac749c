"""Gives the closings of earlier releases a digest, and freezes the figures of their statements."""

from contextlib import suppress

from condor_ledger.billing import frozen
from condor_ledger.billing.figures import Details, Statement
from condor_ledger.billing.gather import gather_statements
from condor_ledger.books import Books
from condor_ledger.config.tables.projects import Project
from condor_ledger.config.tables.spreadsheet import read_table
from condor_ledger.errors import UsageError
from condor_ledger.ledger.closing_digests import digest_of_lines, frozen_lines, seals_by_month
from condor_ledger.ledger.entries import Entry, append_entry, read_entries
from condor_ledger.periods import Period


def _statements(books: Books, closing: Entry) -> list[Statement]:
    """With the titles and cost centres that stood in the project table when the month was closed."""
    warehouse = books.warehouse
    statements = gather_statements(books.config, warehouse, Period.of_month(closing.subject))
    if "projects.csv" in closing.attachments:
        with suppress(UsageError):
            path = warehouse.root / closing.checked_path(warehouse, "projects.csv")
            rows = {row.project: row.model_dump() for row in read_table(path, Project)}
            for each in statements:
                each.details = Details.model_validate(rows.get(each.project or "", {}))
    return statements


def seal_closings(books: Books) -> None:
    """Needs the build lock, and a current build. Their own entries and files stay as they are."""
    warehouse, previous = books.warehouse, ""
    seals = seals_by_month(warehouse)
    for closing in read_entries(warehouse, "close"):
        if seal := seals.get(month := closing.subject):
            previous = seal.details["digest"]
            continue
        with frozen_lines(warehouse, books.config.limits, closing) as lines:
            details = {"digest": digest_of_lines(lines, month, previous), "previous": previous}
        files = {}
        with suppress(UsageError):
            statements = _statements(books, closing)
            if all(each.occasion.status == "closed" for each in statements):
                files = frozen.to_attachments(books.config, month, statements)
        append_entry(warehouse, "seal", month, details=details, attachments=files)
        previous = details["digest"]
