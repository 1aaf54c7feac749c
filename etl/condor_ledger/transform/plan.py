"""Which days a build must derive, given what came or went since the last one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from condor_ledger.ledger import closings
from condor_ledger.ledger.erasures import rewritten_days
from condor_ledger.ledger.index import Index, read_index, read_stored
from condor_ledger.sqlmodels.graph import BUILD, daily_tables
from condor_ledger.storage.manifest import Manifest, read_manifest
from condor_ledger.storage.memos import digest_of
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.batches import batches_of
from condor_ledger.transform.digests import EVERY_DAY, rule_digests, table_inputs, table_rules
from condor_ledger.transform.machines import supply_machine_spans
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.session import BuildSession


@dataclass
class Plan:
    session: BuildSession
    built: Manifest
    table_rules: dict[str, str]
    # Whether nothing of the last build can be kept.
    is_whole: bool

    @cached_property
    def days(self) -> set[date]:
        session, built, entries = self.session, self.built, self.session.index.entries
        if self.is_whole:
            return set(session.column("job_days")) | closings.days_of(closings.closings_in(entries))
        news = session.index.entries_after(built)
        days = days_of_changed_ads(session) if self._has_new_records else set()
        closed = closings.closings_in(news)
        days |= closings.days_of(closed) | rewritten_days(news)
        # A closing that was taken back after a restore may not know all of its month's days.
        months = {entry.subject for entry in closed}
        days |= {
            date.fromisoformat(name)
            for name, day in built.days.items()
            if name[:7] in months
            or not all(part.is_present(session.warehouse) for part in day.parts.values())
        }
        has_same_table = (
            rule_digests(session.rules)["host_table"] == built.rule_digests["host_table"]
        )
        if has_same_table and self.is_unchanged("machine_scores"):
            return days
        return days | _days_of_changed_scores(session, built, skipped=days)

    @property
    def _has_new_records(self) -> bool:
        index, built = self.session.index, self.built
        earlier = read_stored(self.session.warehouse, built, "file_index")
        return (
            earlier is None or len(earlier) != len(index.files) or bool(index.entries_after(built))
        )

    def is_unchanged(self, table: str) -> bool:
        inputs = table_inputs(self.session, table, self.table_rules[table])
        return not self.is_whole and self.built.table_inputs.get(table) == inputs

    @property
    def key(self) -> str:
        """Equal for two plans whose batches give equal files."""
        index = self.session.index
        files = sorted(index.live_files()["path"].to_pylist())
        return digest_of(
            [self.table_rules, rule_digests(self.session.rules), files, len(index.entries)]
        )

    def batches(self) -> list[list[date]]:
        return batches_of(self.session, self.days)


@contextmanager
def planned(
    warehouse: Warehouse, rules: Rules, *, from_scratch: bool = False, index: Index | None = None
) -> Iterator[Plan]:
    built = read_manifest(warehouse)
    index = index or read_index(warehouse, built, from_scratch=from_scratch)
    with BuildSession(warehouse, rules, index) as session:
        current = table_rules(session, built)
        is_whole = not (index.extends_manifest and _supply_last_build(session, built, current))
        plan = Plan(session, built, current, is_whole)
        supply_machine_spans(session, are_unchanged=plan.is_unchanged("machine_spans"))
        yield plan


def _supply_last_build(session: BuildSession, built: Manifest, current: dict[str, str]) -> bool:
    """Hand the models what they extend, unless it is lost or was derived by other rules."""
    names = [
        n.removeprefix("built_") for n, given in BUILD.inputs.items() if n == f"built_{given.like}"
    ]
    extended = {*daily_tables(), *names, EVERY_DAY} - {"host_table"}
    if any(built.table_rules.get(name) != current[name] for name in extended):
        return False
    tables = {name: read_stored(session.warehouse, built, name) for name in names}
    if any(table is None for table in tables.values()):
        return False
    heads = [{"stream": stream, "number": head.number} for stream, head in built.heads.items()]
    voided = [
        {"load_id": e.subject} for e in session.index.entries_after(built) if e.kind == "void"
    ]
    given = {f"built_{name}": rows for name, rows in tables.items()}
    session.inputs |= given | {"built_heads": heads, "newly_voided": voided}
    for name in (*given, "built_heads", "newly_voided"):
        session.offer(name, session.inputs[name])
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
