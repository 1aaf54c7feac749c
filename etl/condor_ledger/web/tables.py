"""A table on a page: its rows, their links to the jobs behind them, its CSV and its SQL."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from condor_ledger.periods import first_day, last_day
from condor_ledger.reports.render import csv_bytes
from condor_ledger.sqlmodels.session import Row
from condor_ledger.web.choice import DIMENSIONS, NONE, Choice
from condor_ledger.web.links import is_number, link, period_title, text_of, title_of
from condor_ledger.web.reading import Reading

# The columns that narrow a row's jobs, with the filter that each sets.
_FILTERS = {name: name for name in (*DIMENSIONS, "outcome", "flag", "pledge")}
_FILTERS |= {"owner": "user", "cause_of_waste": "waste", "hold_reason": "hold"}
_HAVE_PAGES = ("vo", "project", "user", "host")
_LEAD_NOWHERE = ("pledged_hepspec_hours", "last_year", "granted", "rate")


class Cell(NamedTuple):
    text: str
    url: str | None = None
    # A CSS class.
    kind: str = ""
    # For a bar beside the number.
    share: float | None = None


@dataclass
class Table:
    reading: Reading
    model: str
    title: str
    choice: Choice
    note: str = ""
    # Without words for having no rows, an empty table is left out.
    if_empty: str = ""
    leads_to_jobs: bool = True
    shown_rows: int = 25
    is_half: bool = False
    hidden: tuple[str, ...] = ()
    links: list[tuple[str, str]] = field(default_factory=list)
    kind = "table"

    @property
    def sql(self) -> str:
        return self.reading.sql(self.model, self.choice)

    @cached_property
    def rows(self) -> list[Row]:
        names = {"party": self.choice.by, "last_years_amount": "last_year"}
        unwanted = {"amount", *self.hidden}
        return [
            {names.get(name, name): value for name, value in row.items() if name not in unwanted}
            for row in self.reading.rows(self.model, self.choice)
        ]

    @property
    def is_shown(self) -> bool:
        return self.reading.may_read(self.model, self.choice) and bool(self.rows or self.if_empty)

    @cached_property
    def columns(self) -> list[str]:
        """A column that says nothing in any row is left to the CSV."""
        names = [name for name in self.rows[0] if name != "last_day"] if self.rows else []
        return [
            n
            for n in names
            if n == names[0]
            or any(row[n] is False or row[n] not in (None, 0, []) for row in self.rows)
        ]

    @property
    def headers(self) -> list[Cell]:
        return [
            Cell(
                title_of(self.choice.step if name == "first_day" else name),
                kind="number" * any(is_number(row[name]) for row in self.rows),
            )
            for name in self.columns
        ]

    def _jobs_of(self, row: Row) -> Choice:
        narrowed: dict[str, Any] = {
            _FILTERS[n]: row[n] or NONE for n in row.keys() & _FILTERS.keys()
        }
        if isinstance(month := row.get("month"), str):
            narrowed |= {"first": first_day(month), "last": last_day(month)}
        for name, key in (("first_day", "first"), ("last_day", "last"), ("valid_from", "first")):
            narrowed |= {key: row[name]} if isinstance(row.get(name), date) else {}
        return self.choice.only_filters().changed(queued=self.choice.queued, **narrowed)

    def _cell(self, row: Row, name: str, jobs_url: str | None) -> Cell:
        value, text = row[name], text_of(name, row[name])
        if name == "first_day":
            return Cell(period_title(value, self.choice.step), jobs_url, "plain")
        if name in ("state", "level"):
            return Cell(text, kind=f"state {text.split()[-1]}")
        if name == "global_job_id":
            day = (row.get("ended_at") or self.choice.days[1]).strftime("%Y-%m-%d")
            return Cell(text, link("job", id=value, to=day, **{"from": day}), "id")
        if name == "pledge":
            against = self._jobs_of(row).changed(against="pledge", cumulative=True, by="size")
            return Cell(text, link("usage", against), "name")
        if (page := _FILTERS.get(name)) in _HAVE_PAGES and value:
            return Cell(text, link(str(page), **{str(page): value}), "name")
        if name in _FILTERS and value is None:
            return Cell(NONE, kind="faint")
        if not is_number(value):
            return Cell(text, kind="plain" if len(text) < 24 else "long")
        share = (
            float(value) if name in ("fulfilment", "utilisation", "share", "used_share") else None
        )
        return Cell(text, None if name in _LEAD_NOWHERE else jobs_url, "number", share)

    def cells(self) -> Iterator[list[Cell]]:
        for row in self.rows[: self.shown_rows]:
            jobs_url = link("jobs", self._jobs_of(row)) if self.leads_to_jobs else None
            yield [self._cell(row, name, jobs_url) for name in self.columns]

    def csv(self) -> bytes:
        rows = ([" ".join(v) if isinstance(v, list) else v for v in r.values()] for r in self.rows)
        return csv_bytes(list(self.rows[0]) if self.rows else [], rows)
