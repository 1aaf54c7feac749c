"""Writes a period's reports to a folder: the frozen ones of a closed month, else today's."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from condor_ledger.books import Books
from condor_ledger.catalog.stored import built_manifest
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.ledger.entries import Entry
from condor_ledger.periods import Period, month_title, months_between, parse_period
from condor_ledger.reports import frozen
from condor_ledger.reports.completeness import assess
from condor_ledger.reports.gather import gather, year_start_month
from condor_ledger.reports.render import Rendered, render
from condor_ledger.reports.window import Window
from condor_ledger.storage.staging import require_folder, staging
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import suggestion
from condor_ledger.transform.staleness import staleness

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WrittenReport:
    # None for the report of the whole site.
    funder: str | None
    title: str
    paths: list[Path]
    recipients: list[str]
    # What the report declares to be missing.
    caveats: list[str]
    is_frozen: bool


def _chosen(known: Sequence[str | None], only: Sequence[str | None] | None) -> list[str | None]:
    for name in only or ():
        if name is not None and name not in known:
            raise UsageError(
                f"There is no funder {name!r}. {suggestion(name, filter(None, known))}"
            )
    return list(dict.fromkeys(known if only is None else only))


def _frozen_reports(
    config: Config,
    warehouse: Warehouse,
    entry: Entry,
    only: Sequence[str | None] | None,
    with_users: bool,
) -> list[Rendered]:
    held = frozen.frozen_funders(entry)
    reports = []
    for funder in _chosen([*held, *config.funders], only):
        if funder not in held:
            problem = (
                f"{entry.subject} was closed before the funder {funder} was configured, so it has "
                "no frozen report. Write one from today's figures with --restated."
            )
            if only is not None:
                raise UsageError(problem)
            log.warning("%s", problem)
        elif with_users:
            reports.append(render(config, frozen.frozen_figures(warehouse, entry, funder)))
        else:
            reports.append(frozen.frozen_report(warehouse, entry, funder))
    return reports


def _current_reports(
    config: Config,
    warehouse: Warehouse,
    period: Period,
    funders: Sequence[str | None],
    with_users: bool,
    is_restated: bool,
) -> list[Rendered]:
    window = Window.of(period, built_manifest(warehouse))
    completeness = assess(config, warehouse, window).completeness
    for warning in staleness(config, warehouse, window.manifest).warnings:
        log.warning("%s", warning)
    everyone = gather(config, warehouse, window, completeness, funders, is_restated=is_restated)
    return [render(config, each if with_users else each.without_users()) for each in everyone]


def _recipients(config: Config, funder: str | None) -> list[str]:
    if funder is None:
        return list(config.reports.email)
    return list(config.funders[funder].email) if funder in config.funders else []


def checked_period(
    config: Config, text: str | None, funder: str | None = None, *, may_lie_ahead: bool = False
) -> Period:
    period = parse_period(text, year_start_month(config, funder), config.this_month)
    if period.first_month > config.this_month and not may_lie_ahead:
        raise UsageError(
            f"{month_title(period.first_month)} has not begun. The latest month is {config.this_month}."
        )
    return period


def reports_of(
    books: Books,
    period_text: str | None,
    *,
    only: Sequence[str | None] | None = None,
    restated: bool = False,
    with_users: bool = False,
) -> tuple[list[Rendered], bool]:
    """The reports, and whether they are the frozen ones.

    Without `period_text` it is last month. `only` picks funders, with None for the site.
    """
    config = books.config
    period = checked_period(config, period_text, may_lie_ahead=only is not None)
    warehouse = books.warehouse
    closed = frozen.closings_by_month(warehouse)
    is_frozen = period.is_month and period.name in closed and not restated
    if is_frozen:
        reports = _frozen_reports(config, warehouse, closed[period.name], only, with_users)
    else:
        # A year means each funder's own.
        funders_of: dict[Period, list[str | None]] = defaultdict(list)
        for funder in _chosen([None, *config.funders], only):
            own = checked_period(config, period_text, funder, may_lie_ahead=only is None)
            if own.first_month <= config.this_month:
                funders_of[own].append(funder)
            else:
                log.warning(
                    "The year %s of %s has not begun, so it has no report.", own.name, funder
                )
        reports = []
        for own, funders in funders_of.items():
            months = months_between(own.first_month, own.last_month)
            is_restated = restated and not closed.keys().isdisjoint(months)
            reports += _current_reports(config, warehouse, own, funders, with_users, is_restated)
    return reports, is_frozen


def write_reports(
    books: Books, period_text: str | None, out_dir: Path, **choice: Any
) -> list[WrittenReport]:
    """The site's files go in `out_dir`, and each funder's in a folder of its name below it."""
    require_folder(out_dir)
    reports, is_frozen = reports_of(books, period_text, **choice)
    with staging(books.warehouse, out_dir) as stage:
        return [
            WrittenReport(
                report.funder,
                report.title,
                [
                    stage.write(str(Path(report.funder or "", n)), data)
                    for n, data in report.files.items()
                ],
                _recipients(books.config, report.funder),
                report.caveats,
                is_frozen,
            )
            for report in reports
        ]
