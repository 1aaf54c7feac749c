"""Brings the derived tables up to date: plan, derive each batch of days, publish.

The three steps can run in separate processes. Deriving only adds files that nothing names yet,
and publishing replaces the manifest, so a build that dies leaves the last one whole.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date

from condor_ledger.ledger import closings
from condor_ledger.ledger.index import read_index, require_unchanged_files
from condor_ledger.ledger.loads import KINDS
from condor_ledger.ledger.writer import empty_file
from condor_ledger.progress import Progress
from condor_ledger.storage.manifest import (
    DAILY_TABLES,
    Day,
    Manifest,
    Part,
    Totals,
    read_manifest,
)
from condor_ledger.storage.parquet import read_part, write_part
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform import changes
from condor_ledger.transform.batches import batches_of, deriving
from condor_ledger.transform.derive import derived_pieces
from condor_ledger.transform.machines import store_machine_spans
from condor_ledger.transform.publish import publish
from condor_ledger.transform.rules import Rules, code_digest, digest_of
from condor_ledger.transform.session import BuildSession, open_session
from condor_ledger.transform.side_tables import side_tables


@dataclass
class Plan:
    bench: BuildSession
    built: Manifest
    # Whether nothing of the last build can be kept.
    is_whole: bool
    days: set[date]

    @property
    def key(self) -> str:
        """Equal for two plans whose batches give equal files."""
        index = self.bench.index
        files = self.bench.column("select path from files where not is_voided order by path")
        inputs = [files, len(index.entries), self.bench.rules.rows["host_table"]]
        return digest_of([code_digest(), self.bench.rules_digest, inputs])

    def batches(self) -> list[list[date]]:
        return batches_of(self.bench, self.days)


@dataclass
class BuildResult:
    days: list[date] = field(default_factory=list)
    # The totals before and after, for each month that moved.
    moved: dict[str, tuple[Totals, Totals]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


@contextmanager
def planned(warehouse: Warehouse, rules: Rules, *, from_scratch: bool = False) -> Iterator[Plan]:
    built = read_manifest(warehouse)
    index = read_index(warehouse, built, from_scratch=from_scratch)
    with open_session(warehouse, rules, index) as bench:
        host_table = read_part(warehouse, built.tables.get("host_table"))
        spans = read_part(warehouse, built.tables.get("machine_spans"))
        is_same_rules = (built.code_digest, built.rules_digest) == (
            code_digest(),
            bench.rules_digest,
        )
        if not (index.extends_manifest and is_same_rules) or host_table is None or spans is None:
            changes.mark_changed_files(bench, Manifest())
            store_machine_spans(bench, None)
            closed_days = closings.days_of(closings.closings_in(index.entries))
            yield Plan(bench, built, True, changes.all_days(bench) | closed_days)
            return
        changes.mark_changed_files(bench, built)
        store_machine_spans(bench, spans)
        days = changes.days_of_changed_ads(bench)
        days |= closings.days_of(closings.closings_in(index.entries[built.entry_count :]))
        days |= {
            date.fromisoformat(name)
            for name, day in built.days.items()
            if not all(part.is_present(warehouse) for part in day.parts.values())
        }
        days |= changes.days_of_changed_scores(bench, built, host_table, spans, days)
        yield Plan(bench, built, False, days)


def _empty_tables(plan: Plan) -> dict[str, Part]:
    """A file with the columns of each table, so that a view without rows still has them."""
    bench, warehouse = plan.bench, plan.bench.warehouse
    names = [f"no_{name}" for name in (*DAILY_TABLES, *KINDS)]
    kept = {name: plan.built.tables[name] for name in names if name in plan.built.tables}
    if (
        not plan.is_whole
        and len(kept) == len(names)
        and all(p.is_present(warehouse) for p in kept.values())
    ):
        return kept
    tables = dict(derived_pieces(bench, []))
    tables |= {kind: empty_file(kind) for kind in KINDS}
    return {
        f"no_{name}": write_part(warehouse, f"no_{name}", table) for name, table in tables.items()
    }


def finish(plan: Plan, derived: dict[str, Day], progress: Progress) -> BuildResult:
    """Derive the planned days that `derived` lacks, and publish. Needs the build lock."""
    bench, warehouse, built = plan.bench, plan.bench.warehouse, plan.built
    if plan.is_whole:
        # A damaged file can still be readable, and would then change the totals unseen.
        require_unchanged_files(warehouse, bench.index)
    waiting = [day for day in plan.days if day.isoformat() not in derived]
    days = ({} if plan.is_whole else built.days) | derived
    with deriving(bench, waiting) as batches:
        empty = _empty_tables(plan)
        small = side_tables(
            bench,
            lambda name: None if plan.is_whole else read_part(warehouse, built.tables.get(name)),
        )
        if waiting:
            task = progress.task("build", "days")
            task.expect(len(waiting))
            for batch in batches:
                days |= batch
                task.advance(len(batch), len(batch))
            task.finish()
    manifest = Manifest(
        code_digest=code_digest(),
        rules_digest=bench.rules_digest,
        heads=bench.index.heads,
        entry_count=len(bench.index.entries),
        days={name: days[name] for name in sorted(days) if days[name].parts},
        tables=empty | {n: write_part(warehouse, n, table) for n, table in small.items()},
        stored_kinds=sorted(bench.column("select distinct kind from files")),
        booked_adjustments=[
            entry.attachments[closings.ADJUSTMENT_LINES].path
            for entry in closings.closings_in(bench.index.entries)
        ],
        promoted={name: column.attribute for name, column in bench.rules.config.columns.items()},
        site_views=bench.rules.site_views,
    )
    problems = publish(warehouse, built, manifest)
    return BuildResult(sorted(plan.days), _moved(built, manifest), problems)


def _moved(before: Manifest, after: Manifest) -> dict[str, tuple[Totals, Totals]]:
    months = {
        name[:7]
        for name in before.days.keys() | after.days.keys()
        if before.days.get(name, Day()).totals != after.days.get(name, Day()).totals
    }
    return {month: (before.totals(month), after.totals(month)) for month in sorted(months)}


def build(
    warehouse: Warehouse, rules: Rules, progress: Progress, *, from_scratch: bool = False
) -> BuildResult:
    with warehouse.lock("build"), planned(warehouse, rules, from_scratch=from_scratch) as plan:
        return finish(plan, {}, progress)
