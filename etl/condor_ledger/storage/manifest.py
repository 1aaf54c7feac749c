"""What the latest build made, and from what. Replacing this one file commits a build."""

import os

from pydantic import BaseModel, ValidationError

from condor_ledger.storage.files import write_durably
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


class Head(BaseModel):
    """The newest load of a stream that a build took in."""

    number: int
    checksum: str


class Manifest(BaseModel):
    # For each table, a digest of the code and the settings that derived it.
    fingerprints: dict[str, str] = {}
    # The same by cause, so that a command can say what has changed since.
    code_digest: str = ""
    rule_digests: dict[str, str] = {}
    heads: dict[str, Head] = {}
    entry_count: int = 0
    days: dict[str, Day] = {}
    # Tables of one file, and for each daily table a file with its columns and no rows.
    tables: dict[str, Part] = {}
    # What else the views need: the kinds of ledger file there are, the files of closings and of
    # publications, the attributes that became columns, and the text of the site's own views.
    stored_kinds: list[str] = []
    booked_adjustments: list[str] = []
    closed_tables: dict[str, list[str]] = {}
    published_files: dict[str, list[str]] = {}
    promoted: dict[str, str] = {}
    site_views: dict[str, str] = {}
    # Files of earlier builds, with the time they were replaced, kept for open connections.
    retired: dict[str, float] = {}

    def parts(self) -> list[Part]:
        daily = (part for day in self.days.values() for part in day.parts.values())
        return [*self.tables.values(), *daily]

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
