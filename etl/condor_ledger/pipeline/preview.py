"""What a build with the present configuration would change, found on a stand-in for the warehouse."""

from dataclasses import dataclass

from condor_ledger.books import Books
from condor_ledger.errors import LedgerError
from condor_ledger.exports.apel.currency import Currency, MonthState
from condor_ledger.health.findings import Finding
from condor_ledger.health.of_tables import of_tables
from condor_ledger.ledger.entries import list_entries
from condor_ledger.ledger.outlets import settled_months
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.manifest import write_manifest
from condor_ledger.transform.build import assemble
from condor_ledger.transform.plan import planned
from condor_ledger.transform.stand_in import stand_in_for

# Each model, with how many of its first columns are its key.
_KEY_COLUMNS = {"preview_usage": 3, "preview_adjustments": 2, "preview_charges": 2}


@dataclass
class Preview:
    # The rows of the three models that would change, with the change in each figure.
    usage: list[Row]
    adjustments: list[Row]
    charges: list[Row]
    to_republish: list[MonthState]
    findings: list[Finding]
    # The settled months among those that would change.
    to_approve: list[str]


def figures_of(books: Books) -> list[list[Row]]:
    with books.queries() as queries:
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


def preview(books: Books) -> Preview:
    rules, real = books.rules, books.warehouse
    if real.erasing.exists():
        raise LedgerError(
            "An erasure is unfinished, and a dry run writes nothing. Any other command finishes "
            "it, and builds with the configuration as it then stands. So set your change aside, "
            "and run: condor-ledger status"
        )
    with stand_in_for(real, books.manifest) as warehouse:
        trial = Books(books.config.model_copy(update={"warehouse": warehouse.root}))
        before = figures_of(trial)
        with planned(warehouse, rules) as plan:
            write_manifest(warehouse, assemble(plan, {}, books.progress)[0])
        usage, adjustments, charges = changes_between(before, figures_of(trial))
        with trial.queries() as queries:
            findings = of_tables(trial, queries, remembers=False).findings
        outdated = [state for state in Currency(trial).states() if state.is_outdated]
    moved = {row["month"] for row in (*usage, *adjustments, *charges)}
    settled = sorted(moved.intersection(settled_months(books.config, list_entries(real))))
    return Preview(usage, adjustments, charges, outdated, findings, settled)
