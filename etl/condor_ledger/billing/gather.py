"""Runs the queries in sql/queries/billing once, for all projects together."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from pydantic import BaseModel

from condor_ledger.billing.figures import (
    Advice,
    Balance,
    Details,
    Line,
    MemberUsage,
    Occasion,
    Posting,
    Statement,
    UsageChange,
)
from condor_ledger.catalog.stored import built_manifest
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.periods import Period, months_between
from condor_ledger.reports.completeness import assess
from condor_ledger.reports.figures import Proof
from condor_ledger.reports.frozen import closings_by_month
from condor_ledger.reports.pages import paper_of
from condor_ledger.reports.window import Window
from condor_ledger.storage.memos import digest_of
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.staleness import staleness

_PARTS: dict[str, tuple[str, type[BaseModel]]] = {
    "lines": ("statement_lines", Line),
    "members": ("statement_members", MemberUsage),
    "usage_changes": ("statement_adjustments", UsageChange),
    "postings": ("statement_accounts", Posting),
    "balances": ("statement_allocations", Balance),
    "advice": ("request_advice", Advice),
}


def _of_site(config: Config, period: Period) -> Occasion:
    billing = config.billing
    return Occasion(
        config.reports.title or config.site,
        period,
        config.is_billed,
        billing.currency or "",
        "closed",
        [],
        timezone=config.timezone,
        contact=billing.contact,
        revenue_account=billing.revenue_account,
        paper=paper_of(config),
    )


def _occasion(config: Config, warehouse: Warehouse, window: Window) -> Occasion:
    period, currency = window.period, config.billing.currency or ""
    closings = closings_by_month(warehouse)
    closed = [
        closings[m] for m in months_between(period.first_month, period.last_month) if m in closings
    ]
    billed = [entry for entry in closed if "currency" in entry.details]
    if other := next((e for e in billed if e.details["currency"] not in ("", currency)), None):
        raise UsageError(
            f"{other.subject} was closed in {other.details['currency']}, and amounts are never "
            "converted. Set billing.currency to that for its statements."
        )
    is_billed = bool(config.is_billed or billed)
    zone = window.manifest.calendar.zone_of(window.last_day)
    occasion = replace(_of_site(config, period), is_billed=is_billed, timezone=zone)
    is_frozen = len(billed if is_billed else closed) == len(
        months_between(period.first_month, period.last_month)
    )
    if is_frozen:
        caveats = (text for entry in closed for text in entry.details["reports"][0]["caveats"])
        return replace(occasion, caveats=list(dict.fromkeys(caveats)))
    state = assess(config, warehouse, window).completeness
    occasion = replace(occasion, caveats=state.problems + state.accepted)
    if not state.is_finished:
        return replace(occasion, status="unfinished")
    return replace(occasion, status="open" if state.is_complete else "incomplete")


def _name_folders(statements: Iterable[Statement], seniors: list[str]) -> None:
    """A job's owner chooses these names, so each is made safe, and apart from all others.

    Of those that read alike, the senior one has the plain name. No plain name has two dashes in a row.
    """
    named = {each.project: each for each in statements if each.project is not None}
    taken = {""}
    for name in dict.fromkeys([*seniors, *named]):
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        stem = "-".join(re.findall(r"\w+", letters))[:60]
        if name in named:
            is_taken = stem.lower() in taken
            named[name].folder = f"{stem or 'project'}--{digest_of(name)}" if is_taken else stem
        taken.add(stem.lower())


def closing_occasion(config: Config, month: str, caveats: list[str], proof: Proof) -> Occasion:
    return replace(_of_site(config, Period.of_month(month)), caveats=caveats, proof=proof)


def gather_statements(
    config: Config, warehouse: Warehouse, period: Period, occasion: Occasion | None = None
) -> list[Statement]:
    """One for each project with usage, a correction or an allocation, and one for no project."""
    window = Window.of(period, built_manifest(warehouse))
    # A bill at yesterday's rates would look as good as a right one.
    staleness(config, warehouse, window.manifest).refuse_for_bills()
    occasion = occasion or _occasion(config, warehouse, window)
    statements: dict[str | None, Statement] = {}
    with window.queries(warehouse, config.limits, "days_billed") as queries:
        details = {row["project"]: Details.model_validate(row) for row in queries.rows("projects")}
        queries.supply("allocation_clock", queries.table("statement_clock"))
        for part, (model, row_type) in _PARTS.items():
            for row in queries.rows(model):
                name = row["project"]
                if part == "balances" and name not in statements:
                    name = next((n for n in statements if n and n.lower() == name.lower()), name)
                if name not in statements:
                    statements[name] = Statement(occasion, name, details.get(name, Details()))
                getattr(statements[name], part).append(row_type.model_validate(row))
        ordered = sorted(statements.values(), key=lambda e: (e.project is None, e.project or ""))
        _name_folders(ordered, queries.column("projects_by_seniority"))
    for position, statement in enumerate(ordered, start=1):
        statement.number = f"{period.name}-{position:04d}"
        for balance in statement.balances:
            # The chart needs only the end of each month.
            balance.days = list({f"{each.day:%Y-%m}": each for each in balance.days}.values())
    return ordered
