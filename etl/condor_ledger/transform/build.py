"""Brings the derived tables up to date: plan, derive each batch of days, publish.

The three steps can run in separate processes. Deriving only adds files that nothing names yet,
and publishing replaces the manifest, so a build that dies leaves the last one whole.
"""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from condor_ledger.catalog.file import prepare_catalog
from condor_ledger.config.model import Config
from condor_ledger.config.tables.pledges import pledge_rows
from condor_ledger.errors import UsageError
from condor_ledger.ledger import closings
from condor_ledger.ledger.entries import list_entries
from condor_ledger.ledger.index import read_stored
from condor_ledger.ledger.polls import delete_replaced_listings
from condor_ledger.ledger.rule_versions import version_numbers
from condor_ledger.progress import Progress
from condor_ledger.sqlmodels.graph import total_tables
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.database import program_digest
from condor_ledger.storage.manifest import Day, Manifest, Totals
from condor_ledger.storage.parquet import write_tables
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.batches import deriving
from condor_ledger.transform.derive import SQL_TYPES
from condor_ledger.transform.digests import rule_digests
from condor_ledger.transform.plan import Plan
from condor_ledger.transform.pricing import add_prices, moved_charges
from condor_ledger.transform.publications import add_publications, apel_rules
from condor_ledger.transform.publish import publish
from condor_ledger.transform.single_tables import add_single_tables, as_stored
from condor_ledger.transform.totals import Moves, add_totals, moves_between


@dataclass
class BuildResult:
    days: list[date] = field(default_factory=list)
    # The totals before and after, for each month that moved.
    moved: dict[str, tuple[Totals, Totals]] = field(default_factory=dict)
    # The rows of moved_usage: work that went from one VO or project to another.
    moved_usage: list[Row] = field(default_factory=list)
    # The charges before and after, for each month whose charges moved.
    moved_charges: dict[str, tuple[Decimal, Decimal]] = field(default_factory=dict)


def _outline(plan: Plan) -> Manifest:
    """The coming manifest, without its days and tables."""
    session, warehouse, built = plan.session, plan.session.warehouse, plan.built
    index, columns = session.index, session.rules.config.columns
    closed = closings.closings_in(index.entries)
    # A closing's files are checked by the build that first takes them in.
    known = {
        *built.booked_adjustments,
        *(p for paths in built.closed_tables.values() for p in paths),
    }

    def frozen(name: str) -> list[str]:
        return [
            path if path in known and not plan.is_whole else entry.checked_path(warehouse, name)
            for entry in closed
            if name in entry.attachments and (path := entry.attachments[name].path)
        ]

    return Manifest(
        code_digest=program_digest(),
        rule_digests=rule_digests(session.rules),
        table_rules=plan.table_rules,
        table_inputs=dict.fromkeys(total_tables(), ""),
        calendar=session.calendar,
        heads=index.heads,
        entry_count=index.entry_count,
        rules_number=max(version_numbers(index.series), default=0),
        stored_kinds=sorted(session.file_counts),
        booked_adjustments=frozen(closings.ADJUSTMENT_LINES),
        closed_tables={name: frozen(f"{name}.parquet") for name in closings.BILLING_TABLES},
        promoted={name: column.attribute for name, column in columns.items()},
        promoted_types={name: SQL_TYPES[column.type] for name, column in columns.items()},
        site_views=session.rules.site_views,
    )


def add_pledges(warehouse: Warehouse, built: Manifest, manifest: Manifest, config: Config) -> None:
    """No job depends on them. A table that cannot be read is a finding, and the last good one stays."""
    try:
        rows = as_stored("pledge_table", pledge_rows(config.pledges, config.date_order))
    except UsageError:
        rows = read_stored(warehouse, built, "pledge_table")
    if rows:
        manifest.tables |= write_tables(warehouse, {"pledge_table": rows})


def assemble(
    plan: Plan, derived: dict[str, Day], progress: Progress, *, is_for_publishing: bool = False
) -> tuple[Manifest, Moves]:
    """Derive the planned days that `derived` lacks, and all other tables. Nothing shows yet."""
    session, warehouse, built = plan.session, plan.session.warehouse, plan.built
    manifest, limits = _outline(plan), session.budget.limits
    waiting = [day for day in plan.days if day.isoformat() not in derived]
    days = ({} if plan.is_whole else built.days) | derived
    with deriving(session, waiting) as batches:
        # One thread does each of these, so they are best done beside the workers.
        add_single_tables(plan, manifest)
        if is_for_publishing:
            prepare_catalog(warehouse, manifest)
        if waiting:
            task = progress.task("build", "days")
            task.expect(len(waiting))
            for batch in batches:
                days |= batch
                task.advance(len(batch), len(batch))
            task.finish()
    # The totals need the memory that the last batch holds.
    session.drop("batch_days")
    manifest.days = {name: days[name] for name in sorted(days) if days[name].parts}
    moves = moves_between(warehouse, built, manifest, limits)
    extended = Manifest() if plan.is_whole else built
    add_totals(warehouse, extended, manifest, limits, moves)
    add_prices(warehouse, extended, manifest, session.rules)
    manifest.tables |= write_tables(warehouse, apel_rules(session.rules.config, warehouse))
    add_pledges(warehouse, built, manifest, session.rules.config)
    add_publications(warehouse, extended, manifest, session.index.series)
    return manifest, moves


def finish(plan: Plan, derived: dict[str, Day], progress: Progress) -> BuildResult:
    """Assemble the build, and publish it. Needs the build lock."""
    warehouse, built = plan.session.warehouse, plan.built
    manifest, moves = assemble(plan, derived, progress, is_for_publishing=True)
    charges = moved_charges(warehouse, built, manifest, plan.session.budget.limits)
    publish(warehouse, built, manifest)
    delete_replaced_listings(warehouse, plan.session.index)
    list_entries(warehouse, remembers=True)
    return BuildResult(sorted(plan.days), _moved(built, manifest), moves.usage, charges)


def _moved(before: Manifest, after: Manifest) -> dict[str, tuple[Totals, Totals]]:
    months = {
        name[:7]
        for name in before.days.keys() | after.days.keys()
        if before.days.get(name, Day()).totals != after.days.get(name, Day()).totals
    }
    return {month: (before.totals(month), after.totals(month)) for month in sorted(months)}
