"""Settings that match nothing, which is how a misspelt one shows."""

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.config.model import Config
from condor_ledger.config.tables.pledges import Pledge
from condor_ledger.config.tables.spreadsheet import read_table
from condor_ledger.errors import UsageError
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import suggestion
from condor_ledger.transform.rules import Rules

_MOST_PATTERNS = 10


def unmatched_names(config: Config, warehouse: Warehouse, manifest: Manifest) -> list[str]:
    """The VOs and projects of funders and pledges that have no job."""
    named = {
        (f"funders.{funder}.{kind}s", kind, name)
        for funder, section in config.funders.items()
        for kind, names in (("vo", section.vos), ("project", section.projects))
        for name in names
    }
    warnings = []
    try:
        pledges = read_table(config.pledges, Pledge) if config.pledges else []
        named |= {(str(config.pledges), "vo", pledge.vo) for pledge in pledges}
    except UsageError as error:
        warnings.append(str(error))
    if not (named and manifest.days):
        return warnings
    with QuerySession(warehouse, manifest, config.limits) as queries:
        booked = queries.rows("booked_names")
    for place, kind, name in sorted(named):
        if name.lower() not in (known := [row["name"] for row in booked if row["kind"] == kind]):
            hint = suggestion(name, known)
            advice = hint if hint.startswith("Did") else "Check its spelling."
            warnings.append(f"{place} names {name}, which matches no job. {advice}")
    return warnings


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
