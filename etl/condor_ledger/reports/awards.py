"""How much of the hosts that an award paid for went to the funder's work."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby
from math import fsum
from typing import Any

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.config.model import Config
from condor_ledger.config.reports import Funder
from condor_ledger.reports.figures import Award, AwardShare
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse


def projects_of(funder: Funder, rows: Sequence[dict[str, Any]]) -> list[str]:
    """Those that it names, in any spelling, and those of its departments in the project table."""
    departments = {name.lower() for name in funder.departments}
    names = {n.lower(): row["project"] for row in rows for n in (row["project"], *row["aliases"])}
    named = [names.get(name.lower(), name) for name in funder.projects]
    named += [row["project"] for row in rows if (row["department"] or "").lower() in departments]
    return list({name.lower(): name for name in named}.values())


def spellings_of(funder: Funder, rows: Sequence[dict[str, Any]]) -> list[str]:
    """Its projects with their aliases, which a closed month or a pledge may still bear."""
    projects = projects_of(funder, rows)
    return projects + [
        alias for row in rows if row["project"] in projects for alias in row["aliases"]
    ]


def award_of(
    config: Config,
    warehouse: Warehouse,
    manifest: Manifest,
    name: str,
    first_day: date,
    last_day: date,
    shown_from: date | None = None,
) -> Award:
    """Its total is of the days from `first_day`. Its months can start earlier."""
    funder = config.funders[name]
    unit = "gpu_hours" if funder.unit == "gpu_hours" else "core_hours"
    with QuerySession(warehouse, manifest, config.limits, "days_running") as queries:
        queries.supply_period(min(shown_from or first_day, first_day), last_day)
        queries.supply_row("report_window", counted_until=last_day)
        queries.supply("awarded_hosts", [{"pattern": each.lower()} for each in funder.hosts])
        projects = projects_of(funder, queries.rows("stored.projects"))
        queries.supply_row("coverage", is_whole_site=False, vos=funder.vos, projects=projects)
        days = queries.rows("award_days")

    def share(month: str, rows: Sequence[dict[str, Any]]) -> AwardShare:
        hours = {
            f"{kind}_hours": fsum(row[f"{kind}_{unit}".removeprefix("used_")] or 0 for row in rows)
            for kind in ("funded", "used", "installed", "unsized")
        }
        return AwardShare(month=month, **hours)

    own = [row for row in days if row["day"] >= first_day]
    months = groupby(days, lambda row: f"{row['day']:%Y-%m}")
    return Award(
        hosts=funder.hosts,
        unit=unit,
        target_share=funder.target_share,
        days=len(own),
        total=share("", own),
        months=[share(month, list(rows)) for month, rows in months],
        all_months=share("", days),
    )
