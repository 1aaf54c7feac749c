"""Closes a month: freezes its jobs, reports and statements, and the rules that they were made by."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from condor_ledger import __version__
from condor_ledger.billing import frozen as billing
from condor_ledger.billing.gather import closing_occasion, gather_statements
from condor_ledger.books import Books
from condor_ledger.config.model import Config
from condor_ledger.config.tables.funding import Funding, ManualCharge
from condor_ledger.config.tables.host_table import HostScore
from condor_ledger.config.tables.pledges import Pledge
from condor_ledger.config.tables.projects import Member, Project
from condor_ledger.config.tables.rates import Allocation, Rate
from condor_ledger.config.tables.rows import Row
from condor_ledger.config.tables.spreadsheet import table_as_text
from condor_ledger.config.tables.vo_map import read_vo_map
from condor_ledger.errors import LedgerError, UsageError
from condor_ledger.gate.gate import Gate
from condor_ledger.health.of_tables import price_findings
from condor_ledger.ledger import closings
from condor_ledger.ledger.closing_digests import digest_of_lines, seals_by_month, supply_lines
from condor_ledger.ledger.entries import append_entry
from condor_ledger.periods import Period, month_title, parse_month
from condor_ledger.pipeline.building import Building
from condor_ledger.reports.completeness import assess
from condor_ledger.reports.figures import Proof, Total
from condor_ledger.reports.frozen import closings_by_month, to_attachments
from condor_ledger.reports.gather import gather
from condor_ledger.reports.render import render
from condor_ledger.reports.window import Window
from condor_ledger.storage.files import sha256_of
from condor_ledger.storage.memos import digest_of
from condor_ledger.storage.parquet import encode
from condor_ledger.storage.warehouse import Warehouse


@dataclass(frozen=True)
class ClosedMonth:
    month: str
    digest: str
    total: Total
    # What the frozen reports declare to be missing.
    caveats: list[str]


class IncompleteMonthError(UsageError):
    def __init__(self, month: str, reasons: list[str]) -> None:
        self.reasons = reasons
        super().__init__(
            "\n".join([f"{month} is incomplete, and was not closed.", *reasons])
            + "\nRead the sources with `condor-ledger run`, accept a hole with `condor-ledger "
            "resolve`, or close the month as it is with --incomplete."
        )


def _require_sound_files(warehouse: Warehouse, window: Window) -> None:
    """What is frozen stays for good, so no damaged table may go into it."""
    for name, day in window.manifest.days.items():
        for part in day.parts.values() if name.startswith(window.period.name) else ():
            if sha256_of(path := warehouse.root / part.path) != part.sha256:
                raise LedgerError(
                    f"{path} was changed. Nothing is lost; run: condor-ledger rebuild"
                )


def _rules_in_force(config: Config) -> dict[str, bytes]:
    # The htcondor settings can hold secrets.
    hidden = {"benchmarks": {"htcondor"}, "sources": {"__all__": {"htcondor"}}}
    settings = config.model_dump(mode="json", exclude=hidden)  # type: ignore[arg-type]
    tables: dict[str, tuple[Path | None, type[Row]]] = {
        "host-table.csv": (config.benchmarks.table, HostScore),
        "pledges.csv": (config.pledges, Pledge),
        "projects.csv": (config.projects, Project),
        "members.csv": (config.members, Member),
        "rates.csv": (config.rates, Rate),
        "allocations.csv": (config.allocations, Allocation),
        "funding.csv": (config.funding, Funding),
        "manual-charges.csv": (config.manual_charges, ManualCharge),
    }
    map_files = {line.path: None for line in read_vo_map(config.vo_map)} if config.vo_map else {}
    maps = {f"vo-{n}.map": path for n, path in enumerate(map_files) if path != config.vo_map}
    return (
        {"configuration.json": json.dumps(settings, indent=2).encode()}
        | {name: table_as_text(path, model) for name, (path, model) in tables.items() if path}
        | {
            name: path.read_bytes()
            for name, path in (maps | {"vo.map": config.vo_map}).items()
            if path
        }
    )


def _frozen_lines(books: Books, window: Window) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The details and attachments of a closing: the month's jobs, and the adjustments it reports."""
    config, month = books.config, window.period.name
    models = {f"{name}.parquet": model for name, model in closings.BILLING_TABLES.items()}
    models[closings.JOB_LINES] = "job_lines_to_freeze"
    models[closings.ADJUSTMENT_LINES] = "adjustments_to_freeze"
    seals, closed = seals_by_month(books.warehouse), closings_by_month(books.warehouse)
    previous = seals[[*closed][-1]].details["digest"] if closed else ""
    with window.queries(books.warehouse, config.limits, "days_shown") as queries:
        tables = {name: queries.table(model) for name, model in models.items()}
        supply_lines(queries, tables)
        details: dict[str, Any] = {
            "days": [day.isoformat() for day in queries.column("days_to_freeze")],
            "totals": queries.rows("totals_to_freeze")[0],
            "digest": digest_of_lines(queries, month, previous),
            "previous": previous,
            "timezone": config.timezone,
        }
        if config.is_billed:
            # A late job can give any project a charge in this month.
            rows = [row for row in queries.rows("stored.projects") if row["cost_centre"]]
            rows += [row for row in queries.rows("cost_centres") if row["month"] == month]
            centres = {row["project"]: row["cost_centre"] for row in rows if row["project"]}
            details["cost_centres"] = dict(sorted(centres.items()))
    if config.is_billed:
        amounts = tables["closed_charge_lines.parquet"]["amount"].drop_null().to_pylist()
        details["currency"] = config.billing.currency or ""
        details["amount"] = f"{sum(amounts):.2f}"
    return details, {name: bytes(encode(rows)) for name, rows in tables.items()}


def close_month(
    books: Books,
    month: str,
    *,
    note: str = "",
    incomplete: bool = False,
    is_unattended: bool = False,
) -> ClosedMonth:
    """`incomplete` closes the month even though there are reasons to wait.

    With `is_unattended`, any such reason stops it, even where no run can mend that.
    """
    month = parse_month(month)
    if month >= books.config.this_month:
        raise UsageError(
            f"{month_title(month)} has not ended, so it cannot be closed. "
            "`condor-ledger report` shows a running month so far."
        )
    config, warehouse = books.config, books.warehouse
    with warehouse.lock("build"):
        if month in closings_by_month(warehouse):
            raise UsageError(
                f"{month} is closed already. For today's figures, run: "
                f"condor-ledger report {month} --restated"
            )
        Building(books).build()
        window = Window.of(Period.of_month(month), books.manifest, is_for_closing=True)
        assessment = assess(config, warehouse, window)
        completeness = assessment.completeness
        if not incomplete and (
            completeness.problems if is_unattended else assessment.is_worth_waiting
        ):
            raise IncompleteMonthError(month, completeness.problems)
        with books.queries() as queries:
            prices = list(price_findings(config, queries, (window.first_day, window.last_day)))
        if not incomplete and (ties := [str(each) for each in prices if each.needs_attention]):
            raise IncompleteMonthError(month, ties)
        Gate(books).let_pass(month, "closed")
        _require_sound_files(warehouse, window)
        everyone = gather(config, warehouse, window, completeness, [None, *config.funders])
        details, lines = _frozen_lines(books, window)
        proof = Proof(digest=details["digest"], version=__version__)
        for figures in everyone:
            figures.closing = proof
        reports = [(figures, render(config, figures.without_users())) for figures in everyone]
        listed, files = to_attachments(reports)
        occasion = closing_occasion(config, month, listed[0]["caveats"], proof)
        statements = gather_statements(config, warehouse, window.period, occasion)
        files |= billing.to_attachments(config, month, statements)
        details |= {"reports": listed, "version": __version__, "loads": window.manifest.last_loads}
        details["code_digest"] = digest_of(window.manifest.table_rules)
        append_entry(
            warehouse, "close", month, note, details, lines | files | _rules_in_force(config)
        )
        Building(books).build()
    return ClosedMonth(
        month,
        proof.digest,
        everyone[0].total,
        completeness.problems + completeness.accepted + list(map(str, prices)),
    )
