"""The tables of projects, members, rates and allocations, checked and turned into rows."""

from typing import Any

from condor_ledger.config.model import Config
from condor_ledger.config.tables.projects import Member, Project, names_by_spelling
from condor_ledger.config.tables.rates import Allocation, Rate
from condor_ledger.config.tables.spreadsheet import read_table
from condor_ledger.sqlmodels.columns import meanings, measures
from condor_ledger.sqlmodels.conditions import checked_condition

Rows = list[dict[str, Any]]


def _rate_row(config: Config, rate: Rate) -> dict[str, Any]:
    row = rate.model_dump() | {"condition_sql": None}
    if rate.condition:
        columns = {*meanings()["jobs"], *measures(), *config.columns}
        try:
            row["condition_sql"] = checked_condition(rate.condition, columns)
        except ValueError as error:
            rate.refuse(f"the condition {str(error).rstrip('.')}" + "." * (str(error)[-1] != "?"))
    return row


def read_billing_rows(config: Config) -> dict[str, Rows]:
    """Every row names its project as the project table spells it, or else as the member table does."""
    currency = config.billing.currency
    projects = read_table(config.projects, Project) if config.projects else []
    members = read_table(config.members, Member) if config.members else []
    rates = read_table(config.rates, Rate, currency) if config.rates else []
    allocations = read_table(config.allocations, Allocation, currency) if config.allocations else []
    names = names_by_spelling(projects)
    for member in members:
        names.setdefault(member.project.lower(), member.project)

    def named(row: dict[str, Any]) -> dict[str, Any]:
        return row | {"project": names.get((row["project"] or "").lower(), row["project"])}

    if not rates:
        for allocation in (each for each in allocations if each.unit == "money"):
            cause = "an allocation of money needs rates. Set rates, or grant hours."
            allocation.refuse(cause)
    member_rows = {
        (names[member.project.lower()], *patterns, *member.validity)
        for member in members
        for patterns in member.patterns
    }
    member_columns = ("project", "user_pattern", "group_pattern", "valid_from", "valid_to")
    return {
        "project_names": [{"spelling": s, "project": name} for s, name in sorted(names.items())],
        "members": [dict(zip(member_columns, row, strict=True)) for row in sorted(member_rows)],
        "projects": [
            project.model_dump(exclude={"line", "email", "aliases"})
            | {"emails": project.addresses, "aliases": project.spellings[1:]}
            for project in projects
        ],
        "rates": [named(_rate_row(config, rate)) for rate in rates],
        "allocations": [named(row.model_dump()) for row in allocations],
    }
