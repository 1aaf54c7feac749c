"""The findings that follow from the built tables and the site's own. They change only with those."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta

from pydantic import BaseModel

from condor_ledger.billing.figures import Balance
from condor_ledger.billing.wording import outlook
from condor_ledger.books import Books
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.config.model import Config
from condor_ledger.config.tables.pledges import pledge_rows
from condor_ledger.errors import UsageError
from condor_ledger.health.findings import Finding, finding, notice
from condor_ledger.ledger.pseudonyms import Pseudonyms
from condor_ledger.periods import Period
from condor_ledger.reports.awards import award_of
from condor_ledger.reports.figures import Award
from condor_ledger.reports.numerals import amount
from condor_ledger.reports.window import Window
from condor_ledger.resources import constant
from condor_ledger.sqlmodels.files import leading_comment
from condor_ledger.sqlmodels.graph import QUERIES
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.memos import content_digest, recall, remember
from condor_ledger.text import suggestion
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.single_tables import as_stored

_MOST_OF_A_KIND = 10
_MEMO = "findings"
ALL_DAYS = (date(1970, 1, 1), date(2100, 1, 1))


class OfTables(BaseModel):
    findings: list[Finding]
    # The rows of pledge_paces.
    paces: list[Row]
    # For each funder with a target, the last whole days.
    awards: dict[str, Award] = {}


def check_findings(queries: QuerySession) -> Iterator[Finding]:
    """Each model in sql/checks starts `-- SEVERITY: message`. Its first column says what offends."""
    for name, model in QUERIES.layer("checks").items():
        if rows := queries.rows(name):
            severity, _, message = leading_comment(model.text).partition(": ")
            first, *figures = rows[0].items()
            details = ", ".join(
                f"{n.replace('_', ' ').replace(' hours', '-hours')}: {v}" for n, v in figures
            )
            more = f", and {len(rows) - 1:,} more" if rows[1:] else ""
            text = f"{message.rstrip('.')}: {first[1]}{f' ({details})' * bool(details)}{more}."
            if severity == "error":
                yield finding(name, "", text, model.tags["next step"], fails_runs=True)
            else:
                members = (next(iter(row.values())) for row in rows)
                yield notice(name, "", text, model.tags["next step"], members)


def price_findings(
    config: Config, queries: QuerySession, days: tuple[date, date]
) -> Iterator[Finding]:
    queries.supply_period(*days)
    for row in queries.rows("unpriced_totals")[:_MOST_OF_A_KIND]:
        months = " to ".join(dict.fromkeys([row["months"][0], row["months"][-1]]))
        resource, quantity = row["resource"], row["quantity"]
        size = (
            f"{amount(quantity)} {resource}"
            if quantity
            else f"The {resource} of {amount(row['core_hours'])} core-hours"
        )
        text = f"{config.rates}: {size} in {months} are not charged, because {row['cause']}."
        subject = f"{resource}: {row['cause']}"
        if row["is_refused"]:
            yield finding("rates", subject, text, "Let one rate apply.", fails_runs=True)
        else:
            yield notice("unpriced", subject, text, "See the view unpriced_usage.", row["months"])


def _allocation_findings(config: Config, queries: QuerySession) -> Iterator[Finding]:
    for row in queries.rows("ending_allocations"):
        text = outlook(Balance.model_validate(row), config.billing.currency or "", row["project"])
        subject = ":".join(
            str(row[n]) for n in ("project", "unit", "valid_from", "name", "host") if row[n]
        )
        # It is news again once it is overdrawn.
        states = ["overdrawn"] * (row["remaining"] < 0) + ["ended"] * (row["used_after_end"] > 0)
        advice = f"Tell its PI, or grant more in {config.allocations}."
        yield notice("allocation", subject, text, advice, states)


def _named(rules: Rules, pledges: list[Row]) -> set[tuple[str, str, str]]:
    """Each place, kind and name that the configuration or a table gives."""
    config = rules.config
    named = {
        (f"funders.{funder}.{kind}s", kind, name)
        for funder, section in config.funders.items()
        for kind in ("vo", "project", "department")
        for name in getattr(section, f"{kind}s")
    }
    named |= {("dashboard.pis", "project", name) for name in config.dashboard.pis}
    named |= {(str(config.pledges), "vo or project", pledge["vo"]) for pledge in pledges}
    tables = [
        "rates",
        "allocations",
        "funding",
        "manual_charges",
        *["members"] * bool(config.projects),
    ]
    for table in tables:
        place = str(config.billing_tables.get(table))
        named |= {(place, "project", row["project"]) for row in rules.rows[table] if row["project"]}
    return named


def _unmatched_names(rules: Rules, pledges: list[Row], queries: QuerySession) -> Iterator[Finding]:
    """A setting that matches nothing is how a misspelt one shows."""
    named, known = _named(rules, pledges), defaultdict(set)
    for kind in ("project", "department"):
        known[kind] = {(row[kind] or "").lower() for row in rules.rows["projects"]}
    for row in queries.rows("booked_names") if named else ():
        known[row["kind"]].add(row["name"])
    known["project"] |= {
        alias.lower() for row in rules.rows["projects"] for alias in row["aliases"]
    }
    known["vo or project"] = known["vo"] | known["project"]
    for place, kind, name in sorted(named):
        if name.lower() not in known[kind]:
            hint = suggestion(name, known[kind])
            text = f"{place} names {name}, which matches no {'project' if kind == 'department' else 'job'}."
            advice = hint if hint.startswith("Did") else "Check its spelling."
            yield notice("unmatched", f"{place}: {name}", text, advice)


def _unmatched_members(books: Books, queries: QuerySession) -> Iterator[Finding]:
    if not (members := books.rules.rows["members"]):
        return
    columns = ("user_pattern", "group_pattern")
    queries.supply("member_patterns", [{name: row[name] for name in columns} for row in members])
    idle = queries.column("unmatched_members")
    if idle and (key := Pseudonyms.read(books.config, books.warehouse)):
        # An erased person has jobs under a pseudonym, and no finding may name them.
        owners = {row["name"] for row in queries.rows("booked_names") if row["kind"] == "owner"}
        idle = [n for n in idle if owners.isdisjoint(map(key.of, [n, *re.findall(r"[^\W_]+", n)]))]
    if idle:
        names = ", ".join(idle[:_MOST_OF_A_KIND]) + " and others" * bool(idle[_MOST_OF_A_KIND:])
        text = f"{books.config.members} names {names}, which no job has."
        advice = "Check the spelling, unless they have not run any yet."
        yield notice("unmatched", "members", text, advice, idle)


def _unmatched_patterns(rules: Rules, queries: QuerySession) -> Iterator[Finding]:
    rows = rules.rows
    funders = rules.config.funders
    awarded = [{"funder": n, "pattern": each.lower()} for n in funders for each in funders[n].hosts]
    has_hosts = any(row["host"] for row in rows["rates"] + rows["allocations"])
    if rows["host_table"] or rows["generations"] or has_hosts or awarded:
        queries.offer("awarded_hosts", awarded)
        queries.offer("generations", rules.rows["generations"])
        for row in queries.rows("unmatched_host_patterns")[:_MOST_OF_A_KIND]:
            text = f"The pattern {row['pattern']} in {row['place']} matches no host."
            yield notice("unmatched", row["pattern"], text, "Check its spelling.")
    for row in (
        queries.rows("unmatched_gpu_models") if any(r["gpu_model"] for r in rows["rates"]) else ()
    ):
        text = f"The GPU model {row['pattern']} on line {row['line']} of the rate table matches no GPU."
        yield notice("unmatched", row["pattern"], text, f"The models are: {row['models']}.")


def _spellings(queries: QuerySession) -> Iterator[Finding]:
    # Any user can make up more of these, so they are news only once.
    if spellings := queries.column("project_spellings")[:_MOST_OF_A_KIND]:
        names = "; ".join(" and ".join(each) for each in spellings)
        text = f"The projects {names} differ only in case, and count apart."
        yield notice(
            "spellings", "", text, "To make them one, list one of them in the project table."
        )


def _recent_days(books: Books) -> tuple[date, date]:
    """The span of whole days from which a pace is taken. The books' first is seldom whole."""
    today, day = books.manifest.calendar.today, timedelta(days=1)
    opened = Window.of(Period.of_month(f"{today:%Y-%m}"), books.manifest).books_open_on or today
    return max(opened + day, today - constant("pace_days") * day), today - day


def _recent_awards(books: Books, first: date, last: date) -> dict[str, Award]:
    """Under a week says too little."""
    config = books.config
    awards = {
        name: award_of(config, books.warehouse, books.manifest, name, first, last)
        for name, funder in config.funders.items()
        if funder.target_share
    }
    return {name: award for name, award in awards.items() if award.days >= 7}


def _work_out(books: Books, queries: QuerySession) -> OfTables:
    config, found, pledges = books.config, OfTables(findings=[], paces=[]), []
    try:
        pledges = pledge_rows(config.pledges, config.date_order)
    except UsageError as error:
        advice = "No report can be written until that is corrected."
        found.findings.append(finding("pledges", "", str(error), advice, fails_runs=True))
    if not books.manifest.days:
        return found
    found.findings += [*check_findings(queries), *price_findings(config, queries, ALL_DAYS)]
    found.findings += [*_allocation_findings(config, queries), *_spellings(queries)]
    first, last = _recent_days(books)
    if pledges:
        queries.supply("stored.pledge_table", as_stored("pledge_table", pledges))
        queries.supply_row("pledge_span", first_day=first, last_day=last)
        queries.supply("delivered_days", queries.table("recent_work"))
        found.paces = queries.rows("pledge_paces")
    found.awards = _recent_awards(books, first, last)
    try:
        rules = books.rules
    except UsageError:
        # The tables are stale then, and that finding gives the cause.
        return found
    found.findings += [
        *_unmatched_names(rules, pledges, queries),
        *_unmatched_members(books, queries),
        *_unmatched_patterns(rules, queries),
    ]
    return found


def of_tables(books: Books, queries: QuerySession, *, remembers: bool) -> OfTables:
    config, manifest = books.config, books.manifest
    files = [config.pledges, config.benchmarks.table, *config.billing_tables.values()]
    inputs = [
        [
            part.sha256
            for name, part in sorted(manifest.tables.items())
            if not name.endswith("_index")
        ],
        [manifest.booked_adjustments, manifest.code_digest, len(manifest.days)],
        [config.model_dump_json(), *(content_digest(path) for path in files if path)],
        config.today,
    ]
    if known := recall(books.warehouse.root, _MEMO, inputs):
        return OfTables.model_validate(known)
    found = _work_out(books, queries)
    if remembers:
        remember(books.warehouse.root, _MEMO, inputs, found.model_dump(mode="json"))
    return found
