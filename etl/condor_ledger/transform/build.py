"""Brings the derived tables up to date: plan, derive each batch of days, publish.

The three steps can run in separate processes. Deriving only adds files that nothing names yet,
and publishing replaces the manifest, so a build that dies leaves the last one whole.
"""

from dataclasses import dataclass, field
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq

from condor_ledger.catalog.checks import Finding, check_days
from condor_ledger.ledger import closings
from condor_ledger.ledger.polls import delete_replaced_listings
from condor_ledger.progress import Progress
from condor_ledger.sqlmodels.columns import added_columns
from condor_ledger.sqlmodels.graph import VIEWS, daily_tables, single_tables
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.manifest import Day, Manifest, Part, Totals
from condor_ledger.storage.parquet import read_part, write_part
from condor_ledger.transform.batches import deriving
from condor_ledger.transform.derive import empty_piece
from condor_ledger.transform.fingerprints import code_and_models_digest, rule_digests
from condor_ledger.transform.plan import Plan
from condor_ledger.transform.pricing import stored_prices
from condor_ledger.transform.publications import add_publications
from condor_ledger.transform.publish import publish
from condor_ledger.transform.queues import derive_queue_tables
from condor_ledger.transform.totals import moved_usage, stored_totals


@dataclass
class BuildResult:
    days: list[date] = field(default_factory=list)
    # The totals before and after, for each month that moved.
    moved: dict[str, tuple[Totals, Totals]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    # The rows of moved_usage: work that went from one VO or project to another.
    moved_usage: list[Row] = field(default_factory=list)
    has_new_rules: bool = False
    # What the checks found on those days. None if they have yet to run.
    findings: list[Finding] | None = None


def _without_rows(plan: Plan, days: dict[str, Day], name: str) -> pa.Table:
    """Reading a file is far quicker than planning the model."""
    warehouse, built = plan.session.warehouse, plan.built
    earlier = read_part(warehouse, built.tables.get(f"no_{name}"))
    if earlier is not None and built.fingerprints.get(name) == plan.fingerprints[name]:
        return earlier
    if part := next((day.parts[name] for day in days.values() if name in day.parts), None):
        return pq.read_schema(warehouse.root / part.path).empty_table()
    # With its days still supplied, the last batch would be derived again.
    plan.session.drop("batch_days")
    return empty_piece(plan.session, name)


def _empty_tables(plan: Plan, days: dict[str, Day]) -> dict[str, Part]:
    """A file with the columns of each daily table, so that a view without rows still has them."""
    warehouse = plan.session.warehouse
    # The tables that came after the first release declare all their columns.
    names = [name for name in daily_tables() if "ended_at" not in added_columns(name)]
    return {
        f"no_{name}": write_part(warehouse, f"no_{name}", _without_rows(plan, days, name))
        for name in names
    }


def assemble(plan: Plan, derived: dict[str, Day], progress: Progress) -> Manifest:
    """Derive the planned days that `derived` lacks, and all other tables. Nothing shows yet."""
    session, warehouse, built = plan.session, plan.session.warehouse, plan.built
    index = session.index
    waiting = [day for day in plan.days if day.isoformat() not in derived]
    days = ({} if plan.is_whole else built.days) | derived
    with deriving(session, waiting) as batches:
        tables = {n: write_part(warehouse, n, session.table(n)) for n in single_tables()}
        # Only one thread writes the catalog, so this is better done beside the workers.
        VIEWS.parse_all()
        if waiting:
            task = progress.task("build", "days")
            task.expect(len(waiting))
            for batch in batches:
                days |= batch
                task.advance(len(batch), len(batch))
            task.finish()
    tables |= {n: write_part(warehouse, n, rows) for n, rows in derive_queue_tables(plan).items()}
    manifest = Manifest(
        fingerprints=plan.fingerprints,
        code_digest=code_and_models_digest(),
        rule_digests=rule_digests(session.rules),
        heads=index.heads,
        entry_count=len(index.entries),
        days={name: days[name] for name in sorted(days) if days[name].parts},
        tables=tables | _empty_tables(plan, days),
        stored_kinds=sorted(set(index.files["kind"].to_pylist())),
        booked_adjustments=[
            entry.checked_path(warehouse, closings.ADJUSTMENT_LINES)
            for entry in closings.closings_in(index.entries)
        ],
        closed_tables={
            name: [
                entry.checked_path(warehouse, file_name)
                for entry in closings.closings_in(index.entries)
                if (file_name := f"{name}.parquet") in entry.attachments
            ]
            for name in closings.BILLING_TABLES
        },
        promoted={name: column.attribute for name, column in session.rules.config.columns.items()},
        site_views=session.rules.site_views,
    )
    limits = session.budget.limits
    extended = Manifest() if plan.is_whole else built
    manifest.tables |= stored_totals(warehouse, extended, manifest, limits)
    manifest.tables |= stored_prices(warehouse, extended, manifest, session.rules)
    add_publications(session.rules.config, warehouse, manifest, index.entries)
    return manifest


def finish(
    plan: Plan, derived: dict[str, Day], progress: Progress, *, is_checked: bool = False
) -> BuildResult:
    """Assemble the build, and publish it. Needs the build lock."""
    session, warehouse, built = plan.session, plan.session.warehouse, plan.built
    manifest = assemble(plan, derived, progress)
    # The checks need the memory that the last batch holds.
    session.drop("batch_days")
    days, limits = sorted(plan.days), session.budget.limits
    moved = moved_usage(warehouse, built, manifest, limits)
    # Writing the catalog keeps one core busy, and the checks get the others.
    check_limits = limits.model_copy(update={"threads": max(session.budget.threads - 1, 1)})
    with session.budget.helpers() as helpers:
        publishing = helpers.submit(publish, warehouse, built, manifest)
        findings = check_days(warehouse, manifest, check_limits, days) if is_checked else None
        problems = publishing.result()
    delete_replaced_listings(warehouse, session.index)
    has_new_rules = manifest.rule_digests != built.rule_digests
    return BuildResult(days, _moved(built, manifest), problems, moved, has_new_rules, findings)


def _moved(before: Manifest, after: Manifest) -> dict[str, tuple[Totals, Totals]]:
    months = {
        name[:7]
        for name in before.days.keys() | after.days.keys()
        if before.days.get(name, Day()).totals != after.days.get(name, Day()).totals
    }
    return {month: (before.totals(month), after.totals(month)) for month in sorted(months)}
