"""What the monthly job has done for each month, as entries, so that it can be repeated and resumed."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from condor_ledger.ledger.entries import append_entry, read_entries
from condor_ledger.storage.warehouse import Warehouse


@dataclass
class MonthEnd:
    finished_steps: set[str] = field(default_factory=set)
    was_scheduled: bool = False


def read_month_ends(warehouse: Warehouse) -> dict[str, MonthEnd]:
    """Each month that the job has begun."""
    months: dict[str, MonthEnd] = defaultdict(MonthEnd)
    for entry in read_entries(warehouse, "month_end"):
        month, details = months[entry.subject], entry.details
        month.finished_steps.update(filter(None, [details.get("finished")]))
        month.was_scheduled |= details.get("is_scheduled", False)
    return dict(months)


def read_deliveries(warehouse: Warehouse, month: str) -> set[tuple[str | None, str]]:
    """Each as the name of what was mailed, or None for the site's report, and the address in lower case."""
    return {
        (entry.details["funder"], to.lower())
        for entry in read_entries(warehouse, "delivery", subjects=[month])
        for to in entry.details["mailed"]
    }


def record_month_end(warehouse: Warehouse, month: str, **details: Any) -> None:
    append_entry(warehouse, "month_end", month, details=details)
