"""Runs the queries in sql/reports, and returns the figures of the site and of its funders."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from math import fsum
from typing import Any

import pyarrow as pa

from condor_ledger.catalog.views import views_of
from condor_ledger.config.model import Config
from condor_ledger.config.reports import Reports
from condor_ledger.config.tables.pledges import read_pledges
from condor_ledger.periods import year_start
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
from condor_ledger.resources import sql_text
from condor_ledger.storage import database
from condor_ledger.storage.database import Connection, quoted
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import suggestion

log = logging.getLogger(__name__)
Rows = list[dict[str, Any]]
_PLEDGES = pa.schema(
    {"vo": pa.string(), "hepspec": pa.float64(), "valid_from": pa.date32(), "valid_to": pa.date32()}
)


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


def _warn_of_misspelling(views: Connection, where: str, column: str, names: Sequence[str]) -> None:
    query = f"select distinct lower({column}) from day_lines where {column} is not null"
    known = database.column(views, query)
    for name in names:
        if name.lower() not in known:
            hint = suggestion(name, known)
            hint = f" {hint}" if hint.startswith("Did") else ""
            log.warning("%s names %s, which has no job in the months shown.%s", where, name, hint)


@dataclass(frozen=True)
class _Books:
    """A connection on which reports/prepare has run, and what all reports share."""

    views: Connection
    config: Config
    window: Window
    completeness: Completeness
    generations: Rows
    is_restated: bool

    def _rows(self, name: str, **parameters: Any) -> Rows:
        return database.rows(self.views, sql_text(f"reports/{name}"), parameters or None)

    def _cover(self, funder: str | None) -> None:
        for column in ("vo", "project"):
            listed = "null"
            if funder is not None:
                names = getattr(self.config.funders[funder], f"{column}s")
                _warn_of_misspelling(self.views, f"funders.{funder}.{column}s", column, names)
                listed = f"[{', '.join(f'lower({quoted(name)})' for name in names)}]"
            database.run(self.views, f"set variable {column}s = {listed}::text[]")

    def _pledges(self, first_month: str) -> Pledges | None:
        rows = self._rows("fulfilment", first=first_month, last=self.window.last_month)
        if not rows:
            return None
        return Pledges.model_validate(
            {"first_month": first_month, "vos": rows[:-1], "total": rows[-1]}
        )

    def _earlier(self) -> Earlier | None:
        if not (names := self.window.earlier_months):
            return None
        months = [Month.model_validate(row) for row in self._rows("months", months=names)]
        return Earlier(
            first_month=names[0],
            last_month=names[-1],
            core_hours=fsum(month.core_hours for month in months),
            hepspec_hours=fsum(month.hepspec_hours or 0 for month in months),
        )

    def figures(self, funder: str | None) -> Figures:
        self._cover(funder)
        config, window, period = self.config, self.window, self.window.period
        usage: dict[str, Rows] = defaultdict(list)
        for row in self._rows("usage"):
            usage[row["breakdown"]].append(row)
        origins = [Origin.model_validate(row) for row in usage["origins"]]
        scores = self._rows("scores")
        site_title = config.reports.title or config.site
        payer = None if funder is None else config.funders[funder]
        start_month = config.reports.pledge_year_start_month
        return Figures.model_validate(
            {
                "site": site_title,
                "funder": funder,
                "title": (payer.title or funder) if payer else site_title,
                "covered_vos": payer.vos if payer else [],
                "covered_projects": payer.projects if payer else [],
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
                "waits": self._rows("waits"),
                "trend": self._rows("months", months=window.trend_months),
                "earlier": self._earlier(),
                "pledges": self._pledges(period.first_month),
                "pledges_year_to_date": self._pledges(year_start(window.last_month, start_month)),
                "generations": self.generations,
                "energy": _energy(config.reports, origins),
                "adjustments": self._rows("adjustments"),
                "scores": scores,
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
    query = sql_text("reports/generations")
    with closing(views_of(warehouse, window.running(), query, config.limits)) as views:
        if not database.column(views, "select 1 from capacity limit 1"):
            return []
        months = {"first": window.period.first_month, "last": window.last_month}
        return database.rows(views, query, months)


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
    pledges = read_pledges(config.pledges) if config.pledges else []
    generations = _generations(config, warehouse, window)
    mentioned = "jobs job_runs adjustments"
    with closing(views_of(warehouse, window.shown(), mentioned, config.limits)) as views:
        database.store(
            views, "pledges", pa.Table.from_pylist([p._asdict() for p in pledges], _PLEDGES)
        )
        database.run(
            views,
            f"""set variable first_month = {quoted(window.period.first_month)};
                set variable last_month = {quoted(window.period.last_month)};
                set variable shown_from = date '{window.shown_from}';
                set variable counted_until = date '{window.counted_until}';
                {sql_text("reports/prepare")}""",
        )
        pledged = database.column(views, "select distinct vo from pledge_months order by vo")
        _warn_of_misspelling(views, str(config.pledges), "vo", pledged)
        books = _Books(views, config, window, completeness, generations, is_restated)
        return [books.figures(funder) for funder in funders]
