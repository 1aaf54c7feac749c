"""The steps erase and build. Every build starts here, so none takes in a record that an erasure reaches."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from filelock import Timeout

from condor_ledger.books import Books
from condor_ledger.errors import DamageError, LedgerError
from condor_ledger.gate.gate import Gate
from condor_ledger.gate.recording import is_recorded, record_rules
from condor_ledger.health.attempts import (
    LOST_TABLES,
    VERIFY,
    WRONG_TABLES,
    record_damage,
    record_end,
    withdraw,
)
from condor_ledger.health.findings import finding
from condor_ledger.ledger.closings import closings_in
from condor_ledger.ledger.entries import list_entries
from condor_ledger.ledger.erasures import (
    end_erasure,
    erasures_in,
    put_in_place,
    record_check,
    writers_held,
)
from condor_ledger.ledger.index import Index, read_index
from condor_ledger.ledger.outlets import months_with
from condor_ledger.ledger.rule_versions import latest_version
from condor_ledger.ledger.sent_copies import SentCopies
from condor_ledger.storage.access import close_to_others
from condor_ledger.storage.manifest import read_manifest
from condor_ledger.storage.staging import remove_abandoned_stages
from condor_ledger.transform.build import BuildResult, finish
from condor_ledger.transform.plan import Plan, planned

if TYPE_CHECKING:
    from condor_ledger.erasure.rewrite import Erased, Pass

log = logging.getLogger(__name__)


def _keep_private(books: Books) -> None:
    close_to_others(books.warehouse.root)
    for folder in books.config.schedule.monthly_dir.glob("[0-9][0-9][0-9][0-9]-[0-9][0-9]"):
        close_to_others(folder)
    remove_abandoned_stages(books.warehouse)


def keep_copies(books: Books) -> None:
    """A failure stays on record until the copy is next made."""
    copies, failures = SentCopies(books.config, books.warehouse), []
    if cause := copies.keep():
        text = (
            f"No copy of what was sent can be kept in {copies.folder}, so a restored backup could "
            f"send it again. {cause.rstrip('.')}."
        )
        advice = "Set monthly_dir under [schedule] to a folder in which this account can write."
        failures.append(finding("copies", "", text, advice))
    record_end(books.warehouse, "copies", failures)


@dataclass
class Building:
    """Needs the build lock."""

    books: Books
    from_scratch: bool = False
    # The names behind a new order, which the ledger knows only as pseudonyms.
    names: Sequence[str] = ()
    erased: "Erased | None" = None

    def _index(self) -> Index:
        warehouse = self.books.warehouse
        return read_index(warehouse, read_manifest(warehouse), from_scratch=self.from_scratch)

    def _record_rules(self) -> None:
        """Before any erasure, which must reach them too."""
        warehouse = self.books.warehouse
        if not is_recorded(self.books, latest_version(warehouse, list_entries(warehouse))):
            if not warehouse.erasing.exists():
                # A further entry would hide that the ledger is older than its tables.
                self._index()
            record_rules(self.books)

    def _seal_earlier_closings(self, index: Index) -> None:
        sealed = months_with("seal", index.series)
        closed = closings_in(index.entries)
        if any("digest" not in each.details and each.subject not in sealed for each in closed):
            # It is slow to import, and is needed once after an upgrade.
            from condor_ledger.pipeline.sealing import seal_closings

            seal_closings(self.books)

    def _due_pass(self, index: Index) -> "Pass | None":
        if not erasures_in(index.entries).key_digest:
            return None
        # It is slow to import, and most sites have no use for it.
        from condor_ledger.erasure.rewrite import Pass

        found = Pass(self.books, index, self.names, trusts_build=not self.from_scratch)
        if found.is_due():
            return found
        if found.has_doubtful_jobs():
            record_check(self.books.warehouse, index.last_loads)
        return None

    def _erase(self) -> Index:
        """Returns the index of the ledger as it is then."""
        warehouse = self.books.warehouse
        if warehouse.erasing.exists():
            with writers_held(warehouse):
                put_in_place(warehouse)
        index = self._index()
        if not (due := self._due_pass(index)):
            return index
        with writers_held(warehouse):
            now = self._index()
            has_grown = (now.heads, now.entry_count) != (index.heads, index.entry_count)
            if due := self._due_pass(now) if has_grown else due:
                self.erased = due.carry_out()
            return self._index()

    @contextmanager
    def planned(self) -> Iterator[Plan]:
        """The block must finish the plan."""
        warehouse = self.books.warehouse
        _keep_private(self.books)
        try:
            self._record_rules()
            with planned(warehouse, self.books.rules, index=self._erase()) as plan:
                yield plan
        except DamageError as error:
            record_damage(warehouse, error)
            raise
        mended = (LOST_TABLES, WRONG_TABLES) if plan.is_whole else (LOST_TABLES,)
        withdraw(warehouse, VERIFY, lambda each: each.kind in mended)
        if warehouse.erasing.exists():
            end_erasure(warehouse)
        self._seal_earlier_closings(plan.session.index)
        Gate(self.books).accept_if_harmless()
        keep_copies(self.books)

    def build(self) -> BuildResult:
        with self.planned() as plan:
            return finish(plan, {}, self.books.progress)


def build(books: Books, *, from_scratch: bool = False) -> BuildResult:
    with books.warehouse.lock("build"):
        return Building(books, from_scratch).build()


def finish_interrupted_erasure(books: Books) -> None:
    """One that holds the lock is still at work. One that cannot be finished stops no other command."""
    if not books.warehouse.is_writable:
        log.warning("An erasure is unfinished. The warehouse's owner finishes it with any command.")
        return
    try:
        with suppress(Timeout), books.warehouse.lock("build", wait=False):
            log.info("Finishing an erasure that was interrupted.")
            Building(books).build()
    except LedgerError as error:
        log.warning("The erasure cannot be finished yet. %s", error)
