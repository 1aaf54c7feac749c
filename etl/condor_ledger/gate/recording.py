"""Enters the rules in the ledger before a build uses them."""

import json
from contextlib import suppress
from typing import Any

import duckdb

from condor_ledger import __version__
from condor_ledger.books import Books
from condor_ledger.errors import LedgerError
from condor_ledger.gate.moves import Side, built_again, moves_between
from condor_ledger.gate.versions import Version, kept_rows, name_of
from condor_ledger.ledger.entries import Entry, append_entry, list_entries
from condor_ledger.ledger.outlets import settled_months
from condor_ledger.ledger.rule_versions import ROWS, latest_version
from condor_ledger.storage.database import program_digest
from condor_ledger.storage.manifest import read_manifest
from condor_ledger.transform.digests import digests_of_rows


def is_recorded(books: Books, latest: Entry | None) -> bool:
    recorded = latest and (latest.subject, latest.details["program"])
    return recorded == (name_of(books.rules), program_digest())


def _moves_of_upgrade(books: Books, latest: Entry | None) -> list[dict[str, Any]] | None:
    """Only the tables that the earlier program built know its figures. None if they are gone."""
    if not (months := settled_months(books.config, list_entries(books.warehouse))):
        return []
    with suppress(LedgerError, duckdb.Error):
        if books.manifest.code_digest != program_digest():
            rules, rows = books.rules, kept_rows(books.rules)
            if latest:
                rules, rows = Version(books.warehouse, latest).in_place_of(rules)
            before = Side(books.warehouse, books.manifest, rows)
            with built_again(books, rules, rows, months) as after:
                moves = moves_between(books, before, after, months)
            return [move.model_dump(mode="json", exclude_defaults=True) for move in moves]
    return None


def record_rules(books: Books) -> None:
    """Needs the build lock."""
    warehouse, rows = books.warehouse, kept_rows(books.rules)
    latest = latest_version(warehouse, list_entries(warehouse))
    # A CE that leaves the configuration keeps its SubmitHost.
    hosts = latest.details["submit_hosts"] if latest else {}
    details = {
        "version": __version__,
        "program": program_digest(),
        "digests": digests_of_rows(rows),
        "submit_hosts": hosts | {row["ce"]: row["submit_host"] for row in rows["submit_hosts"]},
    }
    if not latest:
        # An earlier release did not record the loads behind what it sent.
        details["loads"] = read_manifest(warehouse).last_loads
    if not latest or latest.details["program"] != program_digest():
        details["moves_of_upgrade"] = _moves_of_upgrade(books, latest)
    warehouse.require_newest_format()
    content = json.dumps(rows, default=str, ensure_ascii=False).encode()
    append_entry(warehouse, "rules", name_of(books.rules), "", details, {ROWS: content})
