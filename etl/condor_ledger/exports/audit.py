"""Writes a closed month's lines without any person, and the page that says how to check them."""

import json
from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from string import Template

from condor_ledger.books import Books
from condor_ledger.config.tables.pledges import pledge_rows
from condor_ledger.config.tables.projects import Project, names_by_spelling
from condor_ledger.config.tables.spreadsheet import read_table
from condor_ledger.errors import DamageError, UsageError
from condor_ledger.exports.month import Month
from condor_ledger.ledger.closing_digests import digest_of_lines, frozen_lines, seals_by_month
from condor_ledger.ledger.entries import Entry, read_entries
from condor_ledger.storage.staging import staging
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import spreadsheet_text

_PAGE = Path(__file__).with_name("audit_page.md")


def _pledges_csv(warehouse: Warehouse, closing: Entry) -> bytes:
    def table(name: str) -> Path | None:
        is_kept = name in closing.attachments
        return warehouse.root / closing.checked_path(warehouse, name) if is_kept else None

    lines = ["vo,hepspec,valid_from,valid_to,project"]
    if pledges := table("pledges.csv"):
        order = json.loads(closing.read_attachment(warehouse, "configuration.json")).get(
            "date_order"
        )
        projects = table("projects.csv")
        names = names_by_spelling(
            read_table(projects, Project, date_order=order) if projects else []
        )
        for row in pledge_rows(pledges, order):
            vo, project = (
                spreadsheet_text(name).replace('"', '""')
                for name in (row["vo"], names.get(row["vo"].lower(), row["vo"]))
            )
            lines.append(
                f'"{vo}",{row["hepspec"]},{row["valid_from"]},{row["valid_to"]},"{project}"'
            )
    return "\n".join([*lines, ""]).encode()


def _days_csv(month: Month) -> bytes:
    start_of, lines = month.manifest.calendar.start_of, ["day,starts_at,ends_at"]
    lines += [f"{day},{start_of(day)},{start_of(day + timedelta(days=1))}" for day in month.days()]
    return "\n".join([*lines, ""]).encode()


def export_audit(books: Books, name: str, out_dir: Path) -> str:
    """Returns the closing's digest."""
    month, warehouse = Month.open(books, name), books.warehouse
    if not (closed := read_entries(warehouse, "close", subjects=[month.name])):
        raise UsageError(
            f"{month.name} is not closed, so its lines can still change. "
            f"Close it with: condor-ledger close {month.name}"
        )
    if not (seal := seals_by_month(warehouse).get(month.name)):
        raise UsageError(f"{month.name} gets its digest with the next build: condor-ledger run")
    with staging(warehouse, month.check_folder(out_dir)) as stage:

        def keep(name: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
            with stage.placing(name) as path, path.open("wb") as file:
                for piece in pieces:
                    file.write(piece)
                    yield piece

        with frozen_lines(warehouse, books.config.limits, closed[0]) as lines:
            digest = digest_of_lines(lines, month.name, seal.details["previous"], keep)
        if digest != seal.details["digest"]:
            raise DamageError(f"The closing of {month.name} no longer has its digest")
        stage.write("pledges.csv", _pledges_csv(warehouse, closed[0]))
        stage.write("days.csv", _days_csv(month))
        page = Template(_PAGE.read_text(encoding="utf-8"))
        stage.write("README.md", page.substitute(month=month.name, digest=digest).encode())
    return digest
