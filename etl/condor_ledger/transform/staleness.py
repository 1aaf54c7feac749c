"""What has happened since the tables were built, so that no stale figure goes unannounced."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from condor_ledger.catalog.file import is_catalog_current
from condor_ledger.catalog.site_views import read_site_views
from condor_ledger.config.model import Config
from condor_ledger.config.tables.pledges import pledge_rows
from condor_ledger.config.tables.vo_map import files_of_vo_map
from condor_ledger.errors import UsageError
from condor_ledger.ledger.entries import entry_journal, list_entries, read_entries
from condor_ledger.ledger.index import BUILT_TOPICS, read_stored
from condor_ledger.ledger.journal import Journal
from condor_ledger.ledger.loads import streams_in
from condor_ledger.storage import database
from condor_ledger.storage.manifest import Manifest, read_manifest
from condor_ledger.storage.memos import content_digest, current_inputs, remember
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted
from condor_ledger.transform.digests import rule_digests
from condor_ledger.transform.rules import Rules

_TABLE_NAMES = {"host_table": "the host table", "vo_map": "the VO map"}
_BILLING_NAMES = {
    **dict.fromkeys(("projects", "project_names"), "the project table"),
    **{f"{name}s": f"the {name} table" for name in ("member", "rate", "allocation")},
    "funding": "the funding table",
    "manual_charges": "the table of manual charges",
}
_ENTRY_NAMES = {"void": "the void of", "resolve": "the acceptance of", "close": "the closing of"}
_ENTRY_NAMES["erase"] = "an erasure:"
BUILD_AGAIN = (
    "Bring the tables up to date with: condor-ledger run (or rebuild, which reads no source)"
)
OF_OTHER_VERSION = "An older version built the tables, so new columns are NULL until a run."
_OF_OLD_PLEDGES = f"The view pledges lacks a change to the pledge table. {BUILD_AGAIN}"


@dataclass
class Staleness:
    # What the tables lack.
    ledger_changes: list[str] = field(default_factory=list)
    rule_changes: list[str] = field(default_factory=list)
    is_of_other_version: bool = False

    @property
    def text(self) -> str | None:
        if not (changes := self.ledger_changes + self.rule_changes):
            return None
        subject = "ledger" if self.ledger_changes else "configuration"
        return (
            f"The {subject} has changed since its tables were built, so the figures are stale. "
            f"Still to be built: {', '.join(changes)}."
        )

    @property
    def problems(self) -> list[str]:
        return [f"{self.text} {BUILD_AGAIN}"] if self.text else []

    @property
    def warnings(self) -> list[str]:
        return [OF_OTHER_VERSION] if self.is_of_other_version else []

    def refuse_for_bills(self) -> None:
        """A statement is sent as a bill, so it refuses what a report only declares."""
        if self.rule_changes:
            raise UsageError(self.problems[0])
        if self.is_of_other_version:
            raise UsageError(f"An older version built the tables. {BUILD_AGAIN}")


def _ledger_changes(warehouse: Warehouse, manifest: Manifest) -> list[str]:
    built = manifest.last_loads
    waiting = [
        len(stream.journal(warehouse).numbers()) - built.get(str(stream), 0)
        for stream in streams_in(warehouse)
    ]
    changes = [counted(loads, "load")] if (loads := sum(n for n in waiting if n > 0)) else []
    if min(waiting, default=0) < 0:
        changes.append("a ledger that is older than the tables")
    return changes + [
        f"{_ENTRY_NAMES[entry.kind]} {entry.subject}"
        for entry in read_entries(warehouse, *BUILT_TOPICS, after=manifest.entry_count)
    ]


def _rule_changes(config: Config, manifest: Manifest) -> list[str]:
    try:
        digests = rule_digests(Rules.read(config))
    except UsageError as error:
        return [f"a configuration that cannot be used ({str(error).rstrip('.')})"]
    changed = [n for n, digest in digests.items() if manifest.rule_digests.get(n) != digest]
    names = _TABLE_NAMES | _BILLING_NAMES
    return sorted({f"a change to {names.get(n, 'the configuration')}" for n in changed})


def _has_old_pledges(config: Config, warehouse: Warehouse, manifest: Manifest) -> bool:
    """A table that cannot be read is a finding of its own."""
    with suppress(UsageError):
        built = read_stored(warehouse, manifest, "pledge_table")
        return pledge_rows(config.pledges, config.date_order) != (
            built.to_pylist() if built else []
        )
    return False


def staleness(config: Config, warehouse: Warehouse, manifest: Manifest) -> Staleness:
    is_of_other_version = manifest.code_digest != database.program_digest()
    # Without a file there is no configuration to compare, only the defaults.
    can_compare_rules = config.file and not is_of_other_version
    return Staleness(
        _ledger_changes(warehouse, manifest),
        _rule_changes(config, manifest) if can_compare_rules else [],
        is_of_other_version,
    )


def remarks_on_views(config: Config, warehouse: Warehouse, manifest: Manifest) -> list[str]:
    """All that the views lack. Everything else reads the pledge table anew."""
    stale = staleness(config, warehouse, manifest)
    remarks = stale.problems + stale.warnings
    can_compare = config.file and not stale.is_of_other_version
    if can_compare and _has_old_pledges(config, warehouse, manifest):
        remarks.append(_OF_OLD_PLEDGES)
    return remarks


def _watched(config: Config, warehouse: Warehouse) -> list[Path]:
    """Nothing becomes stale without a change to one of these."""

    def ends_of(journal: Journal, last: int) -> list[Path]:
        return [journal.path(last), journal.path(last + 1)]

    series = list_entries(warehouse)
    ledger = [warehouse.ledger / "format.json", warehouse.loads]
    ledger += ends_of(entry_journal(warehouse), series[-1].last if series else 0)
    for journal in (stream.journal(warehouse) for stream in streams_in(warehouse)):
        ledger += ends_of(journal, max(journal.numbers(), default=0))
    views = [config.views, *config.views.glob("*.sql")] if config.views else []
    vo_map = files_of_vo_map(config.vo_map) if config.vo_map else []
    tables = [config.file, config.benchmarks.table, config.pledges, *config.billing_tables.values()]
    return [warehouse.manifest, *ledger, *views, *vo_map, *filter(None, tables)]


def remember_if_current(config: Config, warehouse: Warehouse) -> None:
    """Let queries use ledger.duckdb as it is, until something changes."""
    with suppress(OSError, UsageError):
        # The digests come first, so that a change during the check is noticed later.
        inputs = current_inputs(warehouse.root, config.file)
        watched = {str(path): content_digest(path) for path in _watched(config, warehouse)}
        manifest = read_manifest(warehouse)
        remarks = remarks_on_views(config, warehouse, manifest)
        has_same_views = not config.views or read_site_views(config) == manifest.site_views
        if has_same_views and is_catalog_current(warehouse) and not remarks:
            sizes = {part.path: part.bytes for part in manifest.parts()}
            settings = database.settings_for(config.limits)
            remember(
                warehouse.root,
                "current",
                inputs,
                {"watched": watched, "sizes": sizes, "settings": settings},
            )
