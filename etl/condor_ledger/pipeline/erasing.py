"""Orders an erasure, has it carried out, and shows that no figure moved."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from condor_ledger.books import Books
from condor_ledger.erasure.names import Names
from condor_ledger.erasure.rewrite import Erased
from condor_ledger.errors import UsageError
from condor_ledger.gate.gate import MOST_LINES, Gate
from condor_ledger.gate.holds import Hold
from condor_ledger.health.attempts import attempts_folder
from condor_ledger.health.findings import Finding, finding
from condor_ledger.health.news import told_path
from condor_ledger.ledger.erasures import last_check, order_erasure, read_erasures
from condor_ledger.ledger.pseudonyms import Pseudonyms
from condor_ledger.periods import add_months
from condor_ledger.pipeline.building import Building
from condor_ledger.pipeline.preview import changes_between, figures_of
from condor_ledger.pipeline.verifying import require_sound_ledger
from condor_ledger.storage.files import write_durably
from condor_ledger.storage.manifest import read_manifest
from condor_ledger.transform.staleness import Staleness


@dataclass
class Forgotten:
    erased: Erased
    pseudonyms: Pseudonyms
    findings: list[Finding] = field(default_factory=list)


def _key(books: Books) -> Pseudonyms:
    return Pseudonyms.open(books.config, books.warehouse, read_erasures(books.warehouse).key_digest)


def _erase(
    books: Books, subject: str, key: Pseudonyms, names: Sequence[str] = (), **order: Any
) -> Forgotten:
    """Needs the build lock. An order cannot be taken back, so the caller has checked the files."""
    built = read_manifest(books.warehouse)
    is_whole = built.tables and all(part.is_present(books.warehouse) for part in built.parts())
    before = figures_of(books) if is_whole and books.staleness() == Staleness() else None
    order_erasure(books.warehouse, subject, key.key_digest, **order)
    (building := Building(books, names=names)).build()
    done = Forgotten(building.erased or Erased(), key)
    # A load that came in meanwhile moves the totals by itself.
    if before and built.last_loads == books.manifest.last_loads:
        for row in [row for rows in changes_between(before, figures_of(books)) for row in rows][:1]:
            change = ", ".join(f"{name} {value}" for name, value in row.items())
            text = (
                f"The erasure moved a figure, which it never should ({change}). A rule of the site "
                "may rest on an attribute that is gone."
            )
            advice = "See the views adjustments and charge_corrections."
            done.findings.append(finding("erasure", "moved", text, advice, fails_runs=True))
    return done


def _bar_to_erasure(books: Books) -> Hold | None:
    """Needs the build lock."""
    if not Gate(books).is_current:
        Building(books).build()
    return Gate(books).bar_to_erasure


def erase_person(books: Books, names: Sequence[str]) -> Forgotten:
    warehouse = books.warehouse
    with warehouse.lock("build"):
        if hold := _bar_to_erasure(books):
            raise UsageError(
                f"{hold.text(MOST_LINES)}\nAn erasure cannot be undone, so nothing was erased. "
                f"First run: condor-ledger approve. If this is not right, {hold.remedy}."
            )
        key = _key(books)
        with warehouse.lock("alerts"):
            for path in (told_path(warehouse), *attempts_folder(warehouse).glob("*.json")):
                with suppress(FileNotFoundError):
                    write_durably(path, Names(key, names).erased_from(path.read_text()).encode())
        return _erase(books, "a person", key, names, people=sorted(map(key.of, names)))


def erase_old_jobs(books: Books) -> Forgotten | None:
    """Whole months expire, so that no user's charge of a month is split and rounded anew."""
    first_kept = add_months(books.config.this_month, -(books.config.retention.personal_months or 0))
    with books.warehouse.lock("build"):
        oldest_day = min(books.manifest.days, default=first_kept)
        if first_kept <= max(read_erasures(books.warehouse).before_month, oldest_day):
            return None
        if _bar_to_erasure(books):
            return None
        require_sound_ledger(books)
        return _erase(books, "old jobs", _key(books), before_month=first_kept)


def replace_lost_key(books: Books) -> Forgotten:
    warehouse = books.warehouse
    with warehouse.lock("build"):
        orders, present = read_erasures(warehouse), Pseudonyms.read(books.config, warehouse)
        if not orders.key_digest or (present and present.key_digest == orders.key_digest):
            raise UsageError("No key is lost, so nothing was changed. Leave out --new-key.")
        key = Pseudonyms.open(books.config, warehouse, key_digest="")
        return _erase(
            books,
            "a new key",
            key,
            heads_of_lost_key=orders.checked_heads(read_manifest(warehouse), last_check(warehouse)),
        )
