"""Which days a build must derive, given what came or went since the last one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from condor_ledger.ledger import closings
from condor_ledger.ledger.erasures import rewritten_days
from condor_ledger.ledger.index import Index, read_index
from condor_ledger.sqlmodels.graph import BUILD, daily_tables
from condor_ledger.storage.manifest import Manifest, read_manifest
from condor_ledger.storage.parquet import read_part
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.batches import batches_of
from condor_ledger.transform.fingerprints import digest_of, fingerprints
from condor_ledger.transform.machines import supply_machine_spans
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.session import BuildSession


@dataclass
class Plan:
    session: BuildSession
    built: Manifest
    fingerprints: dict[str, str]
    # Whether nothing of the last build can be kept.
    is_whole: bool

    @cached_property
    def days(self) -> set[date]:
        session, built, entries = self.session, self.built, self.session.index.entries
        if self.is_whole:
            return set(session.column("job_days")) | closings.days_of(closings.closings_in(entries))
        days = days_of_changed_ads(session)
        days |= closings.days_of(closings.closings_in(entries[built.entry_count :]))
        days |= rewritten_days(entries[built.entry_count :])
        days |= {
            date.fromisoformat(name)
            for name, day in built.days.items()
            if not all(part.is_present(session.warehouse) for part in day.parts.values())
        }
        return days | _days_of_changed_scores(session, built, skipped=days)

    @property
    def key(self) -> str:
        """Equal for two plans whose batches give equal files."""
        index = self.session.index
        files = sorted(index.live_files()["path"].to_pylist())
        return digest_of([self.fingerprints, files, len(index.entries)])

    def batches(self) -> list[list[date]]:
        return batches_of(self.session, self.days)


@contextmanager
def planned(
    warehouse: Warehouse, rules: Rules, *, from_scratch: bool = False, index: Index | None = None
) -> Iterator[Plan]:
    built = read_manifest(warehouse)
    index = index or read_index(warehouse, built, from_scratch=from_scratch)
    with BuildSession(warehouse, rules, index) as session:
        current = fingerprints(session)
        is_whole = not (index.extends_manifest and _supply_last_build(session, built, current))
        supply_machine_spans(session)
        yield Plan(session, built, current, is_whole)


def _supply_last_build(session: BuildSession, built: Manifest, current: dict[str, str]) -> bool:
    """Hand the models what they extend, unless it is lost or was derived by other rules."""
    names = [name for name in current if f"built_{name}" in BUILD.inputs]
    extended = {*daily_tables(), *names} - {"host_table"}
    if any(built.fingerprints.get(name) != current[name] for name in extended):
        return False
    tables = {name: read_part(session.warehouse, built.tables.get(name)) for name in names}
    if any(table is None for table in tables.values()):
        return False
    for name, table in tables.items():
        session.supply(f"built_{name}", table)
    heads = [{"stream": stream, "number": head.number} for stream, head in built.heads.items()]
    session.supply("built_heads", heads)
    entries = session.index.entries[built.entry_count :]
    session.supply_values("newly_voided", [e.subject for e in entries if e.kind == "void"])
    return True


def days_of_changed_ads(session: BuildSession) -> set[date]:
    return set(session.column("changed_days")) if session.column("changed_files") else set()


def _days_of_changed_scores(
    session: BuildSession, built: Manifest, skipped: set[date]
) -> set[date]:
    files = [
        {"day": date.fromisoformat(name), "path": day.parts["job_runs"].path}
        for name, day in built.days.items()
        if "job_runs" in day.parts
    ]
    session.supply("built_run_files", [file for file in files if file["day"] not in skipped])
    if not (paths := session.column("rescored_files")):
        return set()
    session.supply_files("built_runs", session.warehouse.root, paths)
    return set(session.column("rescored_days"))
