"""What has happened since the tables were built, so that no stale figure goes unannounced."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from condor_ledger.catalog.site_views import read_site_views
from condor_ledger.catalog.views import is_catalog_current
from condor_ledger.config.model import Config
from condor_ledger.config.tables.vo_map import files_of_vo_map
from condor_ledger.errors import UsageError
from condor_ledger.ledger.entries import read_entries
from condor_ledger.ledger.loads import streams_in
from condor_ledger.storage import database
from condor_ledger.storage.files import write_durably
from condor_ledger.storage.manifest import Manifest, read_manifest
from condor_ledger.storage.seal import SEAL, new_seal
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted
from condor_ledger.transform.fingerprints import code_and_models_digest, rule_digests
from condor_ledger.transform.rules import Rules

_TABLE_NAMES = {"host_table": "the host table", "vo_map": "the VO map"}
_BILLING_NAMES = {
    **dict.fromkeys(("projects", "project_names"), "the project table"),
    **{f"{name}s": f"the {name} table" for name in ("member", "rate", "allocation")},
}
_ENTRY_NAMES = {"void": "the void of", "resolve": "the acceptance of", "close": "the closing of"}
_ENTRY_NAMES["erase"] = "an erasure:"
_ADVICE = "Bring the tables up to date with: condor-ledger run (or rebuild, which reads no source)"


@dataclass
class Staleness:
    # What the tables lack.
    ledger_changes: list[str] = field(default_factory=list)
    rule_changes: list[str] = field(default_factory=list)
    is_of_other_version: bool = False

    @property
    def finding(self) -> str | None:
        if not (changes := self.ledger_changes + self.rule_changes):
            return None
        subject = "ledger" if self.ledger_changes else "configuration"
        return (
            f"The {subject} has changed since its tables were built, so the figures are stale. "
            f"Still to be built: {', '.join(changes)}."
        )

    @property
    def problems(self) -> list[str]:
        return [f"{self.finding} {_ADVICE}"] if self.finding else []

    @property
    def billing_problems(self) -> list[str]:
        """A statement is sent as a bill, so it refuses what a report only declares."""
        upgraded = [f"An older version built the tables. {_ADVICE}"] * self.is_of_other_version
        return self.problems if self.rule_changes else upgraded

    @property
    def warnings(self) -> list[str]:
        text = "An older version built the tables, so new columns are NULL until a run."
        return [text] if self.is_of_other_version else []


def _ledger_changes(warehouse: Warehouse, manifest: Manifest) -> list[str]:
    built = {stream: head.number for stream, head in manifest.heads.items()}
    waiting = [
        len(stream.journal(warehouse).numbers()) - built.get(str(stream), 0)
        for stream in streams_in(warehouse)
    ]
    changes = [counted(loads, "load")] if (loads := sum(n for n in waiting if n > 0)) else []
    if min(waiting, default=0) < 0:
        changes.append("a ledger that is older than the tables")
    return changes + [
        f"{_ENTRY_NAMES[entry.kind]} {entry.subject}"
        for entry in read_entries(warehouse, after=manifest.entry_count)
        if entry.kind in _ENTRY_NAMES
    ]


def _rule_changes(config: Config, manifest: Manifest) -> list[str]:
    try:
        digests = rule_digests(Rules.read(config))
    except UsageError as error:
        return [f"a configuration that cannot be used ({str(error).rstrip('.')})"]
    changed = [n for n, digest in digests.items() if manifest.rule_digests.get(n) != digest]
    names = _TABLE_NAMES | _BILLING_NAMES
    return sorted({f"a change to {names.get(n, 'the configuration')}" for n in changed})


def staleness(config: Config, warehouse: Warehouse, manifest: Manifest) -> Staleness:
    is_of_other_version = manifest.code_digest != code_and_models_digest()
    # Without a file there is no configuration to compare, only the defaults.
    can_compare_rules = config.file and not is_of_other_version
    return Staleness(
        _ledger_changes(warehouse, manifest),
        _rule_changes(config, manifest) if can_compare_rules else [],
        is_of_other_version,
    )


def _watched(config: Config, warehouse: Warehouse) -> list[Path]:
    """Nothing becomes stale without a change to one of these."""
    ledger = [warehouse.ledger / "format.json", warehouse.ledger / "entries", warehouse.loads]
    ledger += warehouse.loads.glob("*/")
    views = [config.views, *config.views.glob("*.sql")] if config.views else []
    vo_map = files_of_vo_map(config.vo_map) if config.vo_map else []
    tables = filter(None, [config.file, config.benchmarks.table, *config.billing_tables.values()])
    return [warehouse.manifest, *ledger, *views, *vo_map, *tables]


def seal_if_current(config: Config, warehouse: Warehouse) -> None:
    """Let queries use ledger.duckdb as it is, until something changes."""
    with suppress(OSError, UsageError):
        # The digests come first, so that a change during the check breaks the seal.
        seal = new_seal(warehouse.root, config.file, _watched(config, warehouse))
        manifest = read_manifest(warehouse)
        stale = staleness(config, warehouse, manifest)
        has_same_views = not config.views or read_site_views(config) == manifest.site_views
        if has_same_views and is_catalog_current(warehouse) and stale == Staleness():
            seal["database"] = database.settings_for(config.limits)
            seal["parts"] = {part.path: part.bytes for part in manifest.parts()}
            write_durably(warehouse.root / SEAL, json.dumps(seal).encode())
