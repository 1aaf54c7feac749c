"""Accepts a hole, by an entry in the ledger."""

from condor_ledger.catalog.holes import SOURCE_KINDS, all_holes
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.stored import built_manifest
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.ledger.entries import append_entry
from condor_ledger.operations.building import build
from condor_ledger.operations.review import Outcome, review
from condor_ledger.progress import Progress
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.rules import Rules


def resolve(config: Config, hole_id: str, note: str, progress: Progress) -> Outcome:
    """Accept a row of the view `holes`. Reports still declare it."""
    if not note.strip():
        raise UsageError("The note is empty. Say why the hole is accepted; reports quote it.")
    rules = Rules.read(config)
    warehouse = Warehouse.open(config.warehouse)
    with QuerySession(warehouse, built_manifest(warehouse), config.limits) as queries:
        kinds = {hole["hole_id"]: hole["kind"] for hole in all_holes(queries)}
        # The hook's rejects and an owner's made-up CE jobs are no holes, and can be noted too.
        is_known = hole_id in kinds or hole_id in queries.column("notable_ids")
    if not is_known:
        raise UsageError(
            f"There is no gap {hole_id!r}. Their ids are listed by: condor-ledger status"
        )
    if kinds.get(hole_id) in SOURCE_KINDS:
        raise UsageError(
            f"{hole_id} is a source that is still to be read, which cannot be accepted. Mend it, "
            "remove it from the configuration, or close the month with --incomplete."
        )
    append_entry(warehouse, "resolve", hole_id, note)
    return review(config, warehouse, [], build(warehouse, rules, progress))
