"""Holds every record and file of the ledger to its checksum."""

from collections.abc import Iterator
from typing import Any

from condor_ledger.config.model import Limits
from condor_ledger.errors import DamageError, UndoneErasureError
from condor_ledger.ledger.entries import Entry, entry_journal, set_aside_paths
from condor_ledger.ledger.erasures import LOAD_RECORDS, altered_records
from condor_ledger.ledger.journal import Journal
from condor_ledger.ledger.kinds import KINDS
from condor_ledger.ledger.loads import Load, Stream, streams_in
from condor_ledger.progress import Progress
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.files import require_checksum
from condor_ledger.storage.manifest import read_manifest
from condor_ledger.storage.threads import map_in_threads
from condor_ledger.storage.warehouse import Warehouse


class Audit:
    def __init__(self, warehouse: Warehouse, limits: Limits, progress: Progress) -> None:
        self._warehouse, self._built = warehouse, read_manifest(warehouse)
        self.damage: list[DamageError] = []
        self.records = 0
        checksums = self._checksums_of_loads()
        bodies = self._read(entry_journal(warehouse), self._built.entry_count)
        entries = [Entry.model_validate(body) for body in bodies]
        checksums |= {
            each.path: each.sha256 for entry in entries for each in entry.attachments.values()
        }
        paths = sorted(checksums.keys() - set_aside_paths(entries))
        self.files = len(paths)
        task = progress.task("checksums", "files")
        task.expect(len(paths))

        def check(path: str) -> DamageError | None:
            task.advance(1, 1)
            try:
                require_checksum(warehouse.root / path, checksums[path])
            except DamageError as error:
                return error
            return None

        self.damage += filter(None, map_in_threads(check, paths, ResourceBudget(limits).threads))
        task.finish()
        if not self.damage:
            self._check_erased_records(entries)

    def _read(self, journal: Journal, at_least: int) -> Iterator[dict[str, Any]]:
        try:
            at_least = max(at_least, journal.last_number())
        except DamageError as error:
            self.damage.append(error)
            at_least = max(journal.numbers(), default=0)
        for number in range(1, at_least + 1):
            try:
                yield journal.read(number)[0]
                self.records += 1
            except DamageError as error:
                self.damage.append(error)

    def _checksums_of_loads(self) -> dict[str, str]:
        heads, checksums = self._built.heads, dict[str, str]()
        for name in sorted({*heads, *map(str, streams_in(self._warehouse))}):
            journal = Stream.named(name).journal(self._warehouse)
            for body in self._read(journal, heads[name].number if name in heads else 0):
                load = Load.model_validate(body)
                # Only a queue's latest listing is kept, and it is checked with the build.
                checksums |= {file.path: file.sha256 for file in load.files if file.kind != "queue"}
                rows = sum(file.rows for file in load.files if KINDS[file.kind].is_counted)
                if rows != load.stored + load.rejected:
                    self.damage.append(
                        DamageError(f"The files of load {load.load_id} do not hold what it counted")
                    )
        return checksums

    def _check_erased_records(self, entries: list[Entry]) -> None:
        altered = altered_records(self._warehouse, entries)
        # An entry alone does not give the names back, which its erasure needs.
        has_names = any(path.startswith(LOAD_RECORDS) for path in altered if altered[path])
        for name, is_earlier_version in altered.items():
            path = self._warehouse.root / name
            if is_earlier_version and has_names:
                self.damage.append(UndoneErasureError(path))
            else:
                self.damage.append(DamageError.of(path, "is not as the last erasure left it"))
