"""The tables of projects, members, rates, allocations and funding, checked and turned into rows."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from condor_ledger.config.model import Config
from condor_ledger.config.tables.funding import Funding, ManualCharge, refuse_wrong_sums
from condor_ledger.config.tables.projects import Member, Project, names_by_spelling
from condor_ledger.config.tables.rates import Allocation, Rate
from condor_ledger.config.tables.spreadsheet import AnyRow, read_table
from condor_ledger.errors import UsageError
from condor_ledger.ledger.entries import Entry
from condor_ledger.sqlmodels.columns import meanings, measures
from condor_ledger.sqlmodels.conditions import checked_condition
from condor_ledger.storage.warehouse import Warehouse

Rows = list[dict[str, Any]]
# A condition sees these of the run, in place of the job's.
RUN_COLUMNS = (
    *("host", "site", "is_offsite", "cores", "gpus", "memory_mib", "cpu_model", "gpu_model"),
    *("hepspec_per_core", "benchmark_type", "benchmark_source"),
)


def _rate_row(rate: Rate, columns: frozenset[str]) -> dict[str, Any]:
    row = rate.model_dump() | {"condition_sql": None}
    if rate.condition:
        try:
            row["condition_sql"] = checked_condition(rate.condition, columns)
        except ValueError as error:
            rate.refuse(f"the condition {str(error).rstrip('.')}" + "." * (str(error)[-1] != "?"))
    return row


def _read(config: Config, path: Path | None, model: type[AnyRow]) -> list[AnyRow]:
    return read_table(path, model, config.billing.currency, config.date_order) if path else []


def _project_row(project: Project) -> dict[str, Any]:
    row = project.model_dump(exclude={"line", "email", "aliases"})
    return row | {"emails": project.addresses, "aliases": project.spellings[1:]}


def read_project_rows(config: Config) -> Rows:
    return list(map(_project_row, _read(config, config.projects, Project)))


def read_billing_rows(config: Config) -> dict[str, Rows]:
    """Every row names its project as the project table spells it, or else as the member table does."""
    projects = _read(config, config.projects, Project)
    members = _read(config, config.members, Member)
    rates = _read(config, config.rates, Rate)
    allocations = _read(config, config.allocations, Allocation)
    funding = _read(config, config.funding, Funding)
    manual = _read(config, config.manual_charges, ManualCharge)
    names = names_by_spelling(projects)
    for member in members:
        names.setdefault(member.project.lower(), member.project)
    others = {name.lower() for funder in config.funders.values() for name in funder.projects}
    for table in (rates, allocations, funding, manual):
        for row in table:
            if row.project:
                others.add(row.project.lower())
                row.project = names.get(row.project.lower(), row.project)
    refuse_wrong_sums(funding)
    if not config.is_billed:
        for allocation in (each for each in allocations if each.unit == "money"):
            allocation.refuse("an allocation of money needs rates. Set rates, or grant hours.")
    for charge in (each for each in manual if projects and each.project.lower() not in names):
        charge.refuse(
            f"{charge.project} is not in the project table. Correct it, or list it there."
        )
    member_rows = {
        (names[member.project.lower()], *patterns, *member.validity)
        for member in members
        for patterns in member.patterns
    }
    member_columns = ("project", "user_pattern", "group_pattern", "valid_from", "valid_to")
    spellings = dict.fromkeys(others if config.projects else ()) | names
    columns = frozenset({*meanings()["jobs"], *measures(), *RUN_COLUMNS, *config.columns})
    return {
        "billing_settings": [config.billing.model_dump(include={"currency", "charge_offsite"})],
        "project_names": [
            {"spelling": s, "project": name} for s, name in sorted(spellings.items())
        ],
        "members": [dict(zip(member_columns, row, strict=True)) for row in sorted(member_rows)],
        "projects": list(map(_project_row, projects)),
        "rates": [_rate_row(rate, columns) for rate in rates],
        "allocations": [row.model_dump() for row in allocations],
        "funding": [row.model_dump() for row in funding],
        "manual_charges": [row.model_dump() for row in manual],
    }


@lru_cache(256)
def _cost_centres_in(path: Path, _checksum: str) -> dict[str, str | None]:
    with suppress(UsageError):
        return {row.project: row.cost_centre for row in read_table(path, Project)}
    return {}


def closed_cost_centres(warehouse: Warehouse, closings: Iterable[Entry]) -> Rows:
    """The closings of earlier releases have them only in their copy of the project table."""
    rows = []
    for entry in (each for each in closings if "currency" in each.details):
        centres = entry.details.get("cost_centres", {})
        if "cost_centres" not in entry.details and (table := entry.attachments.get("projects.csv")):
            centres = _cost_centres_in(warehouse.root / table.path, table.sha256)
        rows += [
            {"month": entry.subject, "project": p, "cost_centre": c} for p, c in centres.items()
        ]
    return rows
