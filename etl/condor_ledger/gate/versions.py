"""A version of the rules, as the rows that a build is given."""

import json
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa

from condor_ledger.config.model import Column
from condor_ledger.ledger.entries import Entry
from condor_ledger.ledger.rule_versions import ROWS
from condor_ledger.sqlmodels.graph import BUILD, QUERIES
from condor_ledger.storage.database import arrow_schema
from condor_ledger.storage.memos import digest_of
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.digests import digests_of_rows
from condor_ledger.transform.rules import Rows, Rules, apel_rows


def kept_rows(rules: Rules) -> dict[str, Rows]:
    """Which sources are read is no rule of accounting."""
    rows = {name: rows for name, rows in rules.rows.items() if name != "configured_sources"}
    return rows | apel_rows(rules.config)


def name_of(rules: Rules) -> str:
    """The subject of its entry."""
    return digest_of(digests_of_rows(kept_rows(rules)))


def _typed(name: str, rows: Rows) -> Rows:
    """JSON holds dates and decimals as text."""
    if not (declared := BUILD.inputs.get(name) or QUERIES.inputs.get(name)):
        return rows
    for column in arrow_schema(declared.types):
        if pa.types.is_date(column.type) or pa.types.is_decimal(column.type):
            texts = pa.array([row.get(column.name) for row in rows], pa.string())
            for row, value in zip(rows, texts.cast(column.type).to_pylist(), strict=True):
                row[column.name] = value
    return rows


@dataclass(frozen=True)
class Version:
    warehouse: Warehouse
    entry: Entry

    @cached_property
    def rows(self) -> dict[str, Rows]:
        kept = json.loads(self.entry.read_attachment(self.warehouse, ROWS))
        return {name: _typed(name, rows) for name, rows in kept.items()}

    def inputs_unlike(self, other: "Version") -> list[str]:
        """By digest, since an erasure changes the rows and not what they decide."""
        own, theirs = (each.entry.details["digests"] for each in (self, other))
        return [name for name in own if own[name] != theirs.get(name, own[name])]

    def in_place_of(self, rules: Rules) -> tuple[Rules, dict[str, Rows]]:
        """Today's rules with what this version had otherwise, and its rows for APEL."""
        rows, digests = kept_rows(rules), self.entry.details["digests"]
        for name, digest in digests_of_rows(rows).items():
            if digests.get(name, digest) != digest:
                rows[name] = self.rows[name]
        columns = {
            row["name"]: Column(attribute=row["attribute"], type=row["type"])
            for row in rows["site_columns"]
        }
        given = {name: rows.get(name, today) for name, today in rules.rows.items()}
        config = rules.config.model_copy(update={"columns": columns})
        return replace(rules, config=config, rows=given), rows
