"""Runs the queries in sql/checks. Each starts `-- SEVERITY: message` and returns what offends."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

from condor_ledger.catalog.dictionary import leading_comment
from condor_ledger.catalog.views import views_of
from condor_ledger.config.model import Limits
from condor_ledger.resources import SQL_FOLDER, sql_text
from condor_ledger.storage import database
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


def run_checks(warehouse: Warehouse, manifest: Manifest, limits: Limits) -> list[Finding]:
    paths = sorted((SQL_FOLDER / "checks").glob("*.sql"))
    queries = {path.stem: sql_text(f"checks/{path.stem}") for path in paths}
    findings = []
    with closing(views_of(warehouse, manifest, "\n".join(queries.values()), limits)) as views:
        for name, query in queries.items():
            offending = database.table(views, query)
            if len(offending):
                severity, _, message = leading_comment(query).partition(": ")
                example = offending.slice(0, 1).to_pylist()[0]
                findings.append(
                    Finding(name, severity == "error", message, len(offending), example)
                )
    return findings
