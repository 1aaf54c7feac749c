"""Runs the models in sql/checks. Each starts `-- SEVERITY: message` and returns what offends."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import pyarrow as pa

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.config.model import Limits
from condor_ledger.sqlmodels.files import leading_comment
from condor_ledger.sqlmodels.graph import BUILD, QUERIES
from condor_ledger.sqlmodels.session import Session
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted


@dataclass(frozen=True)
class Finding:
    check: str
    is_error: bool
    message: str
    rows: int = 0
    example: dict[str, Any] | None = None

    def __str__(self) -> str:
        if self.example is None:
            return self.message
        example = ", ".join(f"{name} = {value}" for name, value in self.example.items())
        return f"{self.message} ({self.check}: {counted(self.rows, 'row')}, such as {example})"


def _findings(check: str, is_error: bool, message: str, offending: pa.Table) -> Iterator[Finding]:
    for example in offending.slice(0, 1).to_pylist():
        yield Finding(check, is_error, message, len(offending), example)


def run_checks(queries: Session) -> Iterator[Finding]:
    for name, model in QUERIES.layer("checks").items():
        severity, _, message = leading_comment(model.text).partition(": ")
        yield from _findings(name, severity == "error", message, queries.table(name))


def check_days(
    warehouse: Warehouse, manifest: Manifest, limits: Limits, days: Collection[date]
) -> list[Finding]:
    if not days:
        return []
    with QuerySession(warehouse, manifest, limits, "days_listed") as queries:
        queries.supply_values("listed_days", days)
        return list(run_checks(queries))


def check_unique_keys(queries: Session) -> Iterator[Finding]:
    """The checks that the tags `unique` of the stored tables stand for."""
    for name, model in BUILD.layer("marts").items():
        if key := model.columns_in("unique"):
            message = f"A key stands in {name} more than once. Run: condor-ledger rebuild"
            yield from _findings(
                "unique", True, message, queries.repeated_keys(f"stored.{name}", key)
            )
