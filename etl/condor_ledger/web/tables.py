"""A table on a page: its rows, its CSV, its SQL, and its links.

A number is a link only where it is the total of a list of jobs, and both come from one choice.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from condor_ledger.periods import first_day, last_day
from condor_ledger.reports.render import csv_bytes
from condor_ledger.sqlmodels.session import Row
from condor_ledger.web.choice import DIMENSIONS, MEASURES, NONE, Choice
from condor_ledger.web.links import is_number, link, party_title, period_title, text_of, title_of
from condor_ledger.web.reading import Reading

# The columns that narrow a row's jobs, with the filter that each sets.
_FILTERS = {name: name for name in (*DIMENSIONS, "outcome", "flag", "pledge")}
_FILTERS |= {"owner": "user", "cause_of_waste": "waste", "hold_reason": "hold"}
_HAVE_PAGES = ("vo", "project", "user", "host")
_WITH_BARS = ("fulfilment", "utilisation", "share", "used_share")
# Each measure of a row is the total of the row's jobs.
TOTALS: Mapping[str, Mapping[str, Any]] = {name: {} for name in MEASURES}


class Cell(NamedTuple):
    text: str
    url: str | None = None
    # A CSS class.
    kind: str = ""
    # For a bar beside the number.
    share: float | None = None


def _is_numeric(value: Any) -> bool:
    return value.kind == "number" if isinstance(value, Cell) else is_number(value)


@dataclass
class Table:
    reading: Reading
    # A model of sql/pages, unless the rows are given.
    model: str
    title: str
    choice: Choice
    note: str = ""
    # Without words for having no rows, an empty table is left out.
    if_empty: str = ""
    # The columns that lead to jobs, each with the further filters that it stands for.
    linked: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    shown_rows: int = 25
    given: list[Row] | None = None
    # For a list that can be too long to hold: only its first rows are read, and this gives all.
    all_rows: Callable[[], Iterable[Row]] | None = None
    # The days that a name's link keeps, if the rows were read from fewer.
    days: Choice | None = None
    is_half: bool = False
    # On a phone, each row then becomes a card.
    is_stacked: bool = False
    hidden: tuple[str, ...] = ()
    links: list[tuple[str, str]] = field(default_factory=list)
    header_links: Mapping[str, Cell] = field(default_factory=dict)
    kind = "table"

    @classmethod
    def of_list(
        cls, reading: Reading, model: str, title: str, choice: Choice, **more: Any
    ) -> "Table":
        return cls(
            reading,
            model,
            title,
            choice,
            all_rows=lambda: reading.books.stream(reading.sql(model, choice)),
            **more,
        )

    @property
    def sql(self) -> str | None:
        return self.reading.sql(self.model, self.choice) if self.given is None else None

    def _named(self, row: Row) -> Row:
        names = {"party": self.choice.by, "last_years_amount": "last_year"}
        return {
            names.get(n, n): value for n, value in row.items() if n not in ("amount", *self.hidden)
        }

    @cached_property
    def rows(self) -> list[Row]:
        if self.given is not None:
            return self.given
        if self.all_rows:
            return list(
                map(
                    self._named,
                    self.reading.books.rows(f"from ({self.sql}) limit {self.shown_rows + 1}"),
                )
            )
        return list(map(self._named, self.reading.rows(self.model, self.choice)))

    @property
    def is_shown(self) -> bool:
        may_read = self.given is not None or self.reading.may_read(self.model, self.choice)
        return may_read and bool(self.rows or self.if_empty)

    @cached_property
    def columns(self) -> list[str]:
        """A column that says nothing in any row is left to the CSV."""
        names = [name for name in self.rows[0] if name != "last_day"] if self.rows else []
        return [
            n
            for n in names
            if n == names[0]
            or any(row[n] is False or row[n] not in (None, 0, [], "") for row in self.rows)
        ]

    @property
    def headers(self) -> list[Cell]:
        return [
            self.header_links.get(
                name, Cell(title_of(self.choice.step if name == "first_day" else name))
            )._replace(kind="number" * any(_is_numeric(row[name]) for row in self.rows))
            for name in self.columns
        ]

    def _jobs_of(self, row: Row) -> Choice:
        narrowed: dict[str, Any] = {
            _FILTERS[n]: NONE if row[n] is None else row[n] for n in row.keys() & _FILTERS.keys()
        }
        if isinstance(month := row.get("month"), str):
            narrowed |= {"first": first_day(month), "last": last_day(month)}
        for name, key in (("first_day", "first"), ("since", "first"), ("last_day", "last")):
            narrowed |= {key: row[name]} if isinstance(row.get(name), date) else {}
        return self.choice.only_filters().changed(**narrowed)

    def _cell(self, row: Row, name: str) -> Cell:
        if isinstance(value := row[name], Cell):
            return value
        text, jobs = text_of(name, value), self._jobs_of(row)
        if name == "first_day":
            return Cell(period_title(value, self.choice.step), link("jobs", jobs), "plain")
        if name == "state":
            return Cell(text, kind=f"state {text.split()[-1]}")
        if name == "global_job_id" and row.get("cause") != "job withdrawn":
            day = (
                self.reading.books.manifest.calendar.day_of(at)
                if (at := row.get("ended_at"))
                else None
            )
            return Cell(text, link("job", id=value, to=day, **{"from": day}), "id")
        if name == "pledge":
            against = jobs.changed(against="pledge", cumulative=True, by="size")
            return Cell(text, link("usage", against), "name")
        if (dimension := _FILTERS.get(name)) and value is None:
            return Cell(party_title(dimension, None), kind="faint")
        if dimension in _HAVE_PAGES:
            return Cell(
                text, self.reading.page_of(str(dimension), value, self.days or self.choice), "name"
            )
        if not is_number(value):
            return Cell(text, kind="plain" if len(text) < 24 else "long")
        url = (
            link("jobs", jobs.changed(**self.linked[name]))
            if value and name in self.linked
            else None
        )
        return Cell(text, url, "number", float(value) if name in _WITH_BARS else None)

    def cells(self) -> Iterator[list[tuple[Cell, Cell]]]:
        """Each with its header."""
        headers = self.headers
        for row in self.rows[: self.shown_rows]:
            yield list(zip(headers, (self._cell(row, name) for name in self.columns), strict=True))

    def csv(self) -> Iterator[bytes]:
        """All rows, a few at a time."""

        def plain(value: Any) -> Any:
            return (
                value.text
                if isinstance(value, Cell)
                else " ".join(value)
                if isinstance(value, list)
                else value
            )

        rows = iter(self.all_rows() if self.all_rows else self.rows)
        first = next(rows, None)
        yield (header := csv_bytes(list(first or ()), []))
        rows = chain([first] if first else [], rows)
        while batch := list(islice(rows, 2048)):
            yield csv_bytes(list(first or ()), (map(plain, row.values()) for row in batch))[
                len(header) :
            ]
