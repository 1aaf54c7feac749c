"""Settings that match nothing, which is how a misspelt one shows."""

from collections import defaultdict

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.config.model import Config
from condor_ledger.config.tables.pledges import Pledge
from condor_ledger.config.tables.spreadsheet import read_table
from condor_ledger.errors import UsageError
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import suggestion
from condor_ledger.transform.billing_rules import read_billing_rows
from condor_ledger.transform.rules import Rules

_MOST_PATTERNS = 10


def _named_in_tables(config: Config) -> tuple[set[tuple[str, str, str]], dict[str, set[str]]]:
    """Each place, kind and name that a table gives, and the names that the project table knows."""
    pledges = read_table(config.pledges, Pledge) if config.pledges else []
    rows = read_billing_rows(config)
    named = {(str(config.pledges), "vo or project", pledge.vo) for pledge in pledges}
    for table in ("rates", "allocations", *["members"] * bool(config.projects)):
        place = str(config.billing_tables.get(table))
        named |= {(place, "project", row["project"]) for row in rows[table] if row["project"]}
    listed = {
        kind: {(r[kind] or "").lower() for r in rows["projects"]}
        for kind in ("project", "department")
    }
    return named, listed


def unmatched_names(config: Config, warehouse: Warehouse, manifest: Manifest) -> list[str]:
    """The VOs, projects and departments that are named and unknown, and projects in two spellings."""
    named = {
        (f"funders.{funder}.{kind}s", kind, name)
        for funder, section in config.funders.items()
        for kind in ("vo", "project", "department")
        for name in getattr(section, f"{kind}s")
    }
    warnings: list[str] = []
    known: dict[str, set[str]] = defaultdict(set)
    try:
        in_tables, listed = _named_in_tables(config)
        named |= in_tables
        known |= listed
    except UsageError as error:
        warnings.append(str(error))
    if not manifest.days:
        return warnings
    with QuerySession(warehouse, manifest, config.limits) as queries:
        for row in queries.rows("booked_names") if named else ():
            known[row["kind"]].add(row["name"])
        spellings = queries.column("project_spellings")
    known["vo or project"] = known["vo"] | known["project"]
    for place, kind, name in sorted(named):
        if name.lower() not in known[kind]:
            hint = suggestion(name, known[kind])
            advice = hint if hint.startswith("Did") else "Check its spelling."
            what = "project" if kind == "department" else "job"
            warnings.append(f"{place} names {name}, which matches no {what}. {advice}")
    return warnings + [
        f"The projects {' and '.join(names)} differ only in case, and count apart. "
        "To make them one, list one of them in the project table."
        for names in spellings[:_MOST_PATTERNS]
    ]


def unmatched_host_patterns(warehouse: Warehouse, manifest: Manifest, rules: Rules) -> list[str]:
    """This reads the host of every run, so it is not for every night."""
    if not (rules.rows["host_table"] or rules.rows["generations"]):
        return []
    with QuerySession(warehouse, manifest, rules.config.limits) as queries:
        queries.supply("generations", rules.rows["generations"])
        rows = queries.rows("unmatched_host_patterns")
    return [
        f"The pattern {row['pattern']} in {row['place']} matches no host. Check its spelling."
        for row in rows[:_MOST_PATTERNS]
    ]
