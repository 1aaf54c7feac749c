"""What a build with the present configuration would change, found on a stand-in for the warehouse."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.stored import built_manifest
from condor_ledger.config.model import Config
from condor_ledger.errors import LedgerError
from condor_ledger.exports.apel.currency import Currency, MonthState
from condor_ledger.operations.billing import billing_state
from condor_ledger.operations.unmatched import unmatched_host_patterns, unmatched_names
from condor_ledger.progress import Progress
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.manifest import Manifest, write_manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.build import assemble
from condor_ledger.transform.plan import planned
from condor_ledger.transform.rules import Rules

# Each model, with how many of its first columns are its key.
_KEY_COLUMNS = {"preview_usage": 3, "preview_adjustments": 2, "preview_charges": 2}


@dataclass
class Preview:
    # The rows of the three models that would change, with the change in each figure.
    usage: list[Row]
    adjustments: list[Row]
    charges: list[Row]
    to_republish: list[MonthState]
    problems: list[str]
    warnings: list[str]


@contextmanager
def _stand_in(warehouse: Warehouse, built: Manifest) -> Iterator[Warehouse]:
    """It reads the real ledger and tables through links. What it writes goes with it."""
    with tempfile.TemporaryDirectory(prefix="condor-ledger-") as folder:
        stand_in = Warehouse(Path(folder).resolve())
        stand_in.ledger.symlink_to(warehouse.ledger)
        for path in {part.path for part in built.parts()}:
            (stand_in.root / path).parent.mkdir(parents=True, exist_ok=True)
            (stand_in.root / path).symlink_to(warehouse.root / path)
        write_manifest(stand_in, built)
        yield stand_in


def figures_of(config: Config, warehouse: Warehouse, manifest: Manifest) -> list[list[Row]]:
    with QuerySession(warehouse, manifest, config.limits) as queries:
        return [queries.rows(model) for model in _KEY_COLUMNS]


def _changes(before: list[Row], after: list[Row], key_columns: int) -> list[Row]:
    changes: dict[tuple[str, ...], Row] = {}
    for sign, rows in ((-1, before), (1, after)):
        for row in rows:
            names = list(row)
            key = {name: row[name] for name in names[:key_columns]}
            change = changes.setdefault(tuple(value or "" for value in key.values()), key)
            for name in names[key_columns:]:
                change[name] = change.get(name, 0) + sign * (row[name] or 0)
    return [
        row
        for _, row in sorted(changes.items())
        if any(abs(value) > 1e-6 for value in list(row.values())[key_columns:])
    ]


def changes_between(before: list[list[Row]], after: list[list[Row]]) -> list[list[Row]]:
    return list(map(_changes, before, after, _KEY_COLUMNS.values()))


def preview(config: Config, progress: Progress) -> Preview:
    rules = Rules.read(config)
    real = Warehouse.open(config.warehouse)
    if real.erasing.exists():
        raise LedgerError(
            "An erasure is unfinished, and a dry run writes nothing. Any other command finishes "
            "it, and builds with the configuration as it then stands. So set your change aside, "
            "and run: condor-ledger status"
        )
    built = built_manifest(real)
    with _stand_in(real, built) as warehouse:
        with planned(warehouse, rules) as plan:
            manifest = assemble(plan, {}, progress)
        sides = (figures_of(config, warehouse, each) for each in (built, manifest))
        usage, adjustments, charges = changes_between(*sides)
        prices = billing_state(config, warehouse, manifest)
        warnings = unmatched_names(config, warehouse, manifest) + prices.unpriced
        warnings += unmatched_host_patterns(warehouse, manifest, rules)
        if (verdicts := real.derived / "apel.json").exists():
            (warehouse.derived / verdicts.name).symlink_to(verdicts)
        outdated = list(Currency(config, warehouse, manifest).outdated())
    return Preview(usage, adjustments, charges, outdated, prices.problems, warnings)
