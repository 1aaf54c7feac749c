"""Each version of the rules that a build used, and how far the versions are accepted.

An entry `rules` holds a version. An entry `accept` says that one moved nothing that matters, and
an entry `approve` that a person accepted it. The subject of both is the version's number.
"""

from collections.abc import Iterable

from condor_ledger.ledger.entries import Entry, Series, read_entry
from condor_ledger.storage.warehouse import Warehouse

ROWS = "rules.json"


def version_numbers(listed: Iterable[Series]) -> list[int]:
    return [number for each in listed if each.topic == "rules" for number in each.numbers]


def latest_version(warehouse: Warehouse, listed: Iterable[Series]) -> Entry | None:
    numbers = version_numbers(listed)
    return read_entry(warehouse, numbers[-1]) if numbers else None


def accepted_number(listed: Iterable[Series]) -> int:
    """That of the newest accepted version, or 0."""
    return max((int(s.subject) for s in listed if s.topic in ("accept", "approve")), default=0)
