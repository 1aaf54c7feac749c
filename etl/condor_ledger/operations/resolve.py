"""Accepts a hole, by an entry in the ledger."""

from contextlib import closing

from condor_ledger.catalog.views import open_views
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.ledger.entries import append_entry
from condor_ledger.operations.review import Outcome, review
from condor_ledger.progress import Progress
from condor_ledger.storage import database
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.build import build
from condor_ledger.transform.rules import Rules

_HOLES = """
    select gap_id from gaps
    union select load_id from rejects where not is_settled
    union select gap_id from missing_routed_jobs
"""


def resolve(config: Config, hole_id: str, note: str, progress: Progress) -> Outcome:
    """Accept a gap, a day's missing routed jobs, or a load's rejects. Reports still declare it."""
    if not note.strip():
        raise UsageError("The note is empty. Say why the hole is accepted; reports quote it.")
    rules = Rules.read(config)
    warehouse = Warehouse.open(config.warehouse)
    with closing(open_views(warehouse, _HOLES)) as views:
        if hole_id not in database.column(views, _HOLES):
            raise UsageError(
                f"There is no gap {hole_id!r}. Their ids are listed by: condor-ledger status"
            )
    append_entry(warehouse, "resolve", hole_id, note)
    return review(config, warehouse, [], build(warehouse, rules, progress))
