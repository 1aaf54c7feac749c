"""One UTC month of the books, opened for an export."""

import os
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path

from condor_ledger.books import Books
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.periods import add_months, first_day, parse_month, this_utc_month
from condor_ledger.storage.manifest import Manifest, Totals
from condor_ledger.storage.warehouse import Warehouse


@dataclass(frozen=True)
class Month:
    name: str
    config: Config
    warehouse: Warehouse
    manifest: Manifest

    @classmethod
    def open(cls, books: Books, text: str) -> "Month":
        name = parse_month(text)
        if name > this_utc_month():
            raise UsageError(f"{name} has not begun. Name {this_utc_month()} or an earlier month.")
        return cls(name, books.config, books.warehouse, books.manifest)

    @property
    def starts_at(self) -> datetime:
        return datetime.combine(first_day(self.name), time())

    @property
    def ends_at(self) -> datetime:
        return datetime.combine(first_day(add_months(self.name, 1)), time())

    def days(self) -> list[date]:
        count = (self.ends_at - self.starts_at).days
        return [first_day(self.name) + timedelta(days=n) for n in range(count)]

    def has(self, table: str, day: date) -> bool:
        """Whether a file can hold rows of this UTC day."""
        steps = (0,) if self.manifest.calendar.is_utc else (-1, 0, 1)
        days = (self.manifest.days.get(str(day + timedelta(days=step))) for step in steps)
        return any(built and table in built.parts for built in days)

    @property
    def totals_by_day(self) -> dict[str, Totals]:
        return self.manifest.utc_months().get(self.name, {})

    def queries(self, scope: str = "") -> QuerySession:
        scope = scope or (
            "days_of_period" if self.manifest.calendar.is_utc else "days_around_period"
        )
        queries = QuerySession(
            self.warehouse, self.manifest, self.config.limits, scope, in_utc=True
        )
        queries.supply_period(self.days()[0], self.days()[-1])
        return queries

    def check_folder(self, folder: Path) -> Path:
        """Refuse an output folder that cannot work, before anything is written."""
        folder = folder.expanduser().resolve()
        if folder.is_relative_to(self.warehouse.root):
            raise UsageError(f"{folder} is inside the warehouse. Export to a folder outside it.")
        existing = next(path for path in (folder, *folder.parents) if os.path.exists(path))
        if not existing.is_dir():
            raise UsageError(f"{existing} is a file. Name a folder to export to.")
        if not os.access(existing, os.W_OK | os.X_OK):
            raise UsageError(f"{existing} is not writable. Check its permissions.")
        return folder
