"""What the latest build made, and from what. Replacing this one file commits a build."""

import os

from pydantic import BaseModel, ValidationError

from condor_ledger.calendars import Calendar
from condor_ledger.storage.files import has_checksum, write_durably
from condor_ledger.storage.warehouse import Warehouse


class Part(BaseModel):
    """A derived Parquet file. Its name comes from its content, so it never changes."""

    path: str
    bytes: int
    sha256: str

    def is_present(self, warehouse: Warehouse) -> bool:
        try:
            return os.stat(f"{warehouse.root}/{self.path}").st_size == self.bytes
        except FileNotFoundError:
            return False


class Totals(BaseModel):
    jobs: int = 0
    core_hours: float = 0
    hepspec_hours: float = 0
    unscaled_core_hours: float = 0


class Day(BaseModel):
    parts: dict[str, Part] = {}
    totals: Totals = Totals()
    # For a day whose jobs did not all end in its own month by UTC, which is how APEL counts.
    utc_months: dict[str, Totals] = {}


class Head(BaseModel):
    """The newest load of a stream that a build took in."""

    number: int
    checksum: str


class Manifest(BaseModel):
    # Digests of the program, and of each input that the configuration gives.
    code_digest: str = ""
    rule_digests: dict[str, str] = {}
    # For each table, a digest of the rules that derived it, and one of all its inputs.
    table_rules: dict[str, str] = {}
    table_inputs: dict[str, str] = {}
    heads: dict[str, Head] = {}
    entry_count: int = 0
    # The entry that holds the rules which it used.
    rules_number: int = 0
    days: dict[str, Day] = {}
    # The tables of one file. One without rows has none.
    tables: dict[str, Part] = {}
    # What else the views need: the kinds of ledger file there are, the files of closings and of
    # publications, the attributes that became columns, and the text of the site's own views.
    calendar: Calendar = Calendar()
    stored_kinds: list[str] = []
    booked_adjustments: list[str] = []
    closed_tables: dict[str, list[str]] = {}
    published_files: dict[str, list[str]] = {}
    promoted: dict[str, str] = {}
    promoted_types: dict[str, str] = {}
    site_views: dict[str, str] = {}
    # Files of earlier builds, with the time they were replaced, kept for open connections.
    retired: dict[str, float] = {}

    def has(self, table: str) -> bool:
        """Whether the build derived the table, with or without rows."""
        return table in self.tables or table in self.table_inputs

    def holds(self, warehouse: Warehouse, table: str, inputs: str) -> bool:
        """Whether it has the table as these inputs give it."""
        part = self.tables.get(table)
        is_sound = not part or has_checksum(warehouse.root / part.path, part.sha256)
        return self.table_inputs.get(table) == inputs and is_sound

    def parts(self) -> list[Part]:
        daily = (part for day in self.days.values() for part in day.parts.values())
        return [*self.tables.values(), *daily]

    def days_unlike(self, other: "Manifest") -> set[str]:
        names = self.days.keys() | other.days.keys()
        return {name for name in names if self.days.get(name) != other.days.get(name)}

    @property
    def last_loads(self) -> dict[str, int]:
        return {stream: head.number for stream, head in self.heads.items()}

    def utc_months(self) -> dict[str, dict[str, Totals]]:
        """For each UTC month, the days that hold its jobs, with the totals of those."""
        months: dict[str, dict[str, Totals]] = {}
        for name, day in self.days.items():
            for month, totals in (day.utc_months or {name[:7]: day.totals}).items():
                months.setdefault(month, {})[name] = totals
        return months

    def totals(self, month: str = "") -> Totals:
        days = [day.totals for name, day in self.days.items() if name.startswith(month)]
        return Totals(**{n: sum(getattr(day, n) for day in days) for n in Totals.model_fields})


def read_manifest(warehouse: Warehouse) -> Manifest:
    """The manifest, or an empty one if there is none worth trusting."""
    try:
        return Manifest.model_validate_json(warehouse.manifest.read_bytes())
    except (FileNotFoundError, ValidationError):
        return Manifest()


def write_manifest(warehouse: Warehouse, manifest: Manifest) -> None:
    write_durably(warehouse.manifest, manifest.model_dump_json().encode())
