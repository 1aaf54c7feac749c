"""Every build starts here, so that none takes in a record that an erasure reaches."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from condor_ledger.erasure.rewrite import Erased, Pass, writers_held
from condor_ledger.ledger.erasures import end_erasure, erasures_in, put_in_place
from condor_ledger.ledger.index import Index, read_index
from condor_ledger.progress import Progress
from condor_ledger.storage.manifest import read_manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.build import BuildResult, finish
from condor_ledger.transform.plan import Plan, planned
from condor_ledger.transform.rules import Rules


@dataclass
class Building:
    """Needs the build lock."""

    warehouse: Warehouse
    rules: Rules
    progress: Progress
    from_scratch: bool = False
    # The names behind a new order, which the ledger knows only as pseudonyms.
    names: Sequence[str] = ()
    erased: Erased | None = None

    def _index(self) -> Index:
        return read_index(
            self.warehouse, read_manifest(self.warehouse), from_scratch=self.from_scratch
        )

    def _due_pass(self, index: Index) -> Pass | None:
        if not erasures_in(index.entries).key_digest:
            return None
        found = Pass(self.warehouse, self.rules, index, self.progress)
        return found if found.is_due(list(self.names)) else None

    def _index_after_erasing(self) -> Index:
        if self.warehouse.erasing.exists():
            with writers_held(self.warehouse):
                put_in_place(self.warehouse)
        index = self._index()
        if not (due := self._due_pass(index)):
            return index
        with writers_held(self.warehouse):
            now = self._index()
            has_grown = (now.heads, len(now.entries)) != (index.heads, len(index.entries))
            if due := self._due_pass(now) if has_grown else due:
                self.erased = due.carry_out()
            return self._index()

    @contextmanager
    def planned(self) -> Iterator[Plan]:
        """The block must finish the plan."""
        index = self._index_after_erasing()
        with planned(self.warehouse, self.rules, index=index) as plan:
            yield plan
        if self.warehouse.erasing.exists():
            end_erasure(self.warehouse)

    def build(self, *, is_checked: bool = False) -> BuildResult:
        with self.planned() as plan:
            return finish(plan, {}, self.progress, is_checked=is_checked)


def build(
    warehouse: Warehouse, rules: Rules, progress: Progress, *, from_scratch: bool = False
) -> BuildResult:
    with warehouse.lock("build"):
        return Building(warehouse, rules, progress, from_scratch).build(is_checked=True)
