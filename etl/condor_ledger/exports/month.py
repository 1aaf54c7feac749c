"""One month of the books, opened for an export."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from condor_ledger.catalog.views import built_manifest, views_of
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.periods import add_months, first_day, parse_month, this_month
from condor_ledger.resources import sql_text
from condor_ledger.storage import database
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse


@dataclass(frozen=True)
class Month:
    name: str
    config: Config
    warehouse: Warehouse
    manifest: Manifest

    @classmethod
    def open(cls, config: Config, text: str) -> "Month":
        name = parse_month(text)
        if name > this_month():
            raise UsageError(f"{name} has not begun. Name {this_month()} or an earlier month.")
        warehouse = Warehouse.open(config.warehouse)
        return cls(name, config, warehouse, built_manifest(warehouse))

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
        built = self.manifest.days.get(day.isoformat())
        return built is not None and table in built.parts

    @contextmanager
    def views(self, names: str, margin: timedelta = timedelta()) -> Iterator[database.Connection]:
        """The named views, over the month's files and those of `margin` on either side."""
        days = self.days()
        part = self.manifest.within(str(days[0] - margin), str(days[-1] + margin))
        with closing(views_of(self.warehouse, part, names, self.config.limits)) as connection:
            database.run(connection, sql_text("exports/macros"))
            yield connection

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


def set_variables(connection: database.Connection, **values: Any) -> None:
    """Hand values to the exports' SQL, which reads them with getvariable."""
    for name, value in values.items():
        database.run(connection, f"set variable {name} = ?", [value])


def turn_to(connection: database.Connection, day: date) -> None:
    set_variables(connection, day=datetime.combine(day, time()))
