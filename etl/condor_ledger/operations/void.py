"""Reverses a load, by an entry in the ledger."""

from condor_ledger.catalog.holes import all_holes, describe
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.stored import built_manifest
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.ledger.entries import append_entry
from condor_ledger.ledger.index import read_index, read_load
from condor_ledger.ledger.loads import Stream
from condor_ledger.operations.building import build
from condor_ledger.operations.review import Outcome, review
from condor_ledger.progress import Progress
from condor_ledger.sqlmodels.graph import BUILD
from condor_ledger.storage.files import require_checksum
from condor_ledger.storage.manifest import read_manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.rules import Rules


def void(
    config: Config, load_id: str, note: str, progress: Progress, *, for_good: bool = False
) -> Outcome:
    """Have every build ignore a load. Its source is read again from where that load began."""
    rules = Rules.read(config)
    warehouse = Warehouse.open(config.warehouse)
    index = read_index(warehouse, read_manifest(warehouse))
    if load_id not in index.loads["load_id"].to_pylist():
        raise UsageError(
            f'There is no load {load_id!r}. List them with: condor-ledger sql "from loads"'
        )
    if load_id in index.voided:
        raise UsageError(f"The load {load_id} is voided already.")
    stream, _, number = load_id.rpartition(":")
    load = read_load(warehouse, Stream.named(stream), int(number))
    source = config.sources.get(load.source)
    if (
        source
        and source.delete_per_job_files
        and load.command == "run"
        and load.stored
        and not for_good
    ):
        raise UsageError(
            f"The per-job files of {load_id} were deleted, so its jobs may never be read again. "
            "To void it all the same, add --for-good."
        )
    # Builds read a voided load to see which jobs went, so a damaged one would stop them all.
    read_again = BUILD.scans["changed_ads"].kinds + BUILD.scans["ads_near_voids"].kinds
    for file in load.files:
        if file.kind in read_again:
            require_checksum(warehouse.root / file.path, file.sha256)
    append_entry(warehouse, "void", load_id, note)
    outcome = review(config, warehouse, [], build(warehouse, rules, progress))
    with QuerySession(warehouse, built_manifest(warehouse), config.limits) as queries:
        queries.supply_values("listed_loads", [load_id])
        dependents = queries.column("imports_that_skipped")
        lost = [hole for hole in all_holes(queries) if hole["hole_id"] == f"{load_id}:voided"]
    outcome.warnings += map(describe, lost)
    outcome.problems += [
        f"{other} skipped jobs because {load_id} held them. If that import was right, repeat it."
        for other in dependents
    ]
    return outcome
