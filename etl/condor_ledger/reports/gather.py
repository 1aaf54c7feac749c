"""Runs the queries in sql/reports, and returns the figures of the site and of its funders."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import fsum
from typing import Any

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.config.model import Config
from condor_ledger.config.reports import Funder, Reports
from condor_ledger.config.tables.pledges import pledge_rows
from condor_ledger.periods import first_day, months_between, year_start
from condor_ledger.reports.awards import award_of, projects_of, spellings_of
from condor_ledger.reports.figures import (
    Completeness,
    Earlier,
    Energy,
    Figures,
    Month,
    Origin,
    Pledges,
)
from condor_ledger.reports.window import Window
from condor_ledger.sqlmodels.graph import QUERIES
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import suggestion
from condor_ledger.transform.single_tables import as_stored

log = logging.getLogger(__name__)
Rows = list[dict[str, Any]]


def year_start_month(config: Config, funder: str | None) -> int:
    own = config.funders[funder].year_start_month if funder in config.funders else None
    return own or config.reports.pledge_year_start_month


def _energy(factors: Reports, origins: Sequence[Origin]) -> Energy | None:
    on_site = [origin for origin in origins if origin.origin != "offsite"]
    core_hours = fsum(origin.core_hours for origin in on_site)
    gpu_hours = fsum(origin.gpu_hours for origin in on_site)
    if factors.watts_per_core is None or not core_hours:
        return None
    watt_hours = core_hours * factors.watts_per_core + gpu_hours * (factors.watts_per_gpu or 0)
    energy_kwh = watt_hours * factors.pue / 1000
    intensity = factors.co2_grams_per_kwh
    return Energy(
        on_site_core_hours=core_hours,
        on_site_gpu_hours=gpu_hours,
        watts_per_core=factors.watts_per_core,
        watts_per_gpu=factors.watts_per_gpu,
        pue=factors.pue,
        co2_grams_per_kwh=intensity,
        energy_kwh=energy_kwh,
        co2_kg=None if intensity is None else energy_kwh * intensity / 1000,
    )


def _warn_of_misspelling(
    queries: QuerySession, where: str, kind: str, names: Sequence[str]
) -> None:
    known = [row["name"] for row in queries.rows("known_names") if row["kind"] in kind]
    for name in names:
        if name.lower() not in known:
            hint = suggestion(name, known)
            hint = f" {hint}" if hint.startswith("Did") else ""
            log.warning("%s names %s, which has no job in the months shown.%s", where, name, hint)


@dataclass(frozen=True)
class _Books:
    """What the reports of the site and of its funders share."""

    queries: QuerySession
    config: Config
    warehouse: Warehouse
    window: Window
    completeness: Completeness
    generations: Rows
    is_restated: bool

    def _rows_of_months(self, model: str, months: Sequence[str]) -> Rows:
        self.queries.supply_values("listed_months", months)
        return self.queries.rows(model)

    def _projects_of(self, funder: Funder) -> list[str]:
        return projects_of(funder, self.queries.rows("stored.projects"))

    def _cover(self, funder: str | None) -> None:
        names = {}
        for kind in ("vo", "project") if funder else ():
            names[f"{kind}s"] = listed = getattr(self.config.funders[str(funder)], f"{kind}s")
            _warn_of_misspelling(self.queries, f"funders.{funder}.{kind}s", kind, listed)
        if funder:
            projects = self.queries.rows("stored.projects")
            names["projects"] = spellings_of(self.config.funders[funder], projects)
        self.queries.supply_row("coverage", is_whole_site=funder is None, **names)

    def _pledges(self, first_month: str) -> Pledges | None:
        months = months_between(first_month, self.window.last_month)
        rows = self._rows_of_months("fulfilment", months)
        if not rows:
            return None
        return Pledges.model_validate(
            {"first_month": first_month, "vos": rows[:-1], "total": rows[-1]}
        )

    def _earlier(self) -> Earlier | None:
        if not (names := self.window.earlier_months):
            return None
        months = [Month.model_validate(row) for row in self._rows_of_months("month_totals", names)]
        return Earlier(
            first_month=names[0],
            last_month=names[-1],
            core_hours=fsum(month.core_hours for month in months),
            hepspec_hours=fsum(month.hepspec_hours or 0 for month in months),
            gpu_hours=fsum(month.gpu_hours for month in months),
        )

    def _last_year(self) -> Earlier | None:
        if not (names := self.window.last_year_months):
            return None
        (totals,) = self.queries.rows("last_year_totals")
        return Earlier.model_validate(totals | {"first_month": names[0], "last_month": names[-1]})

    def figures(self, funder: str | None) -> Figures:
        self._cover(funder)
        config, window, period = self.config, self.window, self.window.period
        usage: dict[str, Rows] = defaultdict(list)
        for row in self.queries.rows("usage_breakdowns"):
            usage[row["breakdown"]].append(row)
        origins = [Origin.model_validate(row) for row in usage["origins"]]
        # A model report_NAME fills the figure NAME.
        sections: dict[str, list[Any]] = {
            name: self.queries.rows(f"report_{name}")
            for name in Figures.model_fields
            if f"report_{name}" in QUERIES.models
        }
        scores = sections["scores"]
        site_title = config.reports.title or config.site
        payer = None if funder is None else config.funders[funder]
        start_month = year_start_month(config, funder)
        if imported := [m for m in window.imported_months if m >= f"{window.shown_from:%Y-%m}"]:
            sections["imported_months"] = sorted(m for m in imported if m <= window.last_month)
        more: dict[str, Any] = {}
        if funder and payer and payer.hosts:
            since = first_day(year_start(window.last_month, start_month))
            days = window.first_day, window.counted_until, since
            more["award"] = award_of(config, self.warehouse, window.manifest, funder, *days)
        if (zone := window.manifest.calendar.zone_of(window.last_day)) != "UTC":
            more["timezone"] = zone
        return Figures.model_validate(
            sections
            | more
            | {
                "format": 1,
                "site": site_title,
                "funder": funder,
                "title": (payer.title or funder) if payer else site_title,
                "covered_vos": payer.vos if payer else [],
                "covered_projects": self._projects_of(payer) if payer else [],
                "period": period.name,
                "first_month": period.first_month,
                "last_month": period.last_month,
                "counted_until": window.counted_until,
                "is_restated": self.is_restated,
                "total": usage["total"][0],
                "groups": usage["groups"],
                "vos": [row for row in usage["vos"] if row["vo"] is not None],
                "projects": [row for row in usage["projects"] if row["project"] is not None],
                "users": usage["users"],
                "origins": origins,
                "outcomes": usage["outcomes"],
                "trend": self._rows_of_months("month_totals", window.trend_months),
                "earlier": self._earlier(),
                "last_year": self._last_year(),
                "unit": (payer and payer.unit) or config.reports.unit,
                "pledges": self._pledges(period.first_month),
                "pledges_year_to_date": self._pledges(year_start(window.last_month, start_month)),
                "generations": self.generations,
                "energy": _energy(config.reports, origins),
                "defaulted_core_hours": sum(
                    row["core_hours"] for row in scores if row["benchmark_source"] == "default"
                ),
                "unmapped_core_hours": sum(
                    row["core_hours"]
                    for row in usage["groups"]
                    if row["vo"] is None and row["project"] is None
                ),
                "completeness": self.completeness,
            }
        )


def _generations(config: Config, warehouse: Warehouse, window: Window) -> Rows:
    with window.queries(warehouse, config.limits, "days_running") as queries:
        return queries.rows("generation_usage") if queries.column("capacity") else []


def supply_pledges(queries: QuerySession, pledges: Rows) -> None:
    """Let the view `pledges` read today's table, over the days of the session's report."""
    queries.supply("stored.pledge_table", as_stored("pledge_table", pledges))
    queries.supply("pledge_span", queries.table("report_span"))
    queries.supply("delivered_days", queries.table("day_lines"))


def gather(
    config: Config,
    warehouse: Warehouse,
    window: Window,
    completeness: Completeness,
    funders: Sequence[str | None],
    *,
    is_restated: bool = False,
) -> list[Figures]:
    """Today's figures for each of `funders`, where None is the whole site. They name users."""
    pledges = pledge_rows(config.pledges, config.date_order)
    window = window.with_imports(warehouse)
    generations = _generations(config, warehouse, window)
    with window.queries(warehouse, config.limits, "days_shown") as queries:
        supply_pledges(queries, pledges)
        _warn_of_misspelling(
            queries, str(config.pledges), "vo or project", queries.column("pledged_vos")
        )
        books = _Books(queries, config, warehouse, window, completeness, generations, is_restated)
        return [books.figures(funder) for funder in funders]
