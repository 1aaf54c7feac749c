"""Reads the queues and the machines between two runs, and builds."""

from collections.abc import Sequence

from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.ledger.streams import configured_streams
from condor_ledger.operations.building import build
from condor_ledger.operations.review import Outcome, check_build
from condor_ledger.operations.run import require_sources
from condor_ledger.progress import Progress
from condor_ledger.sources.extract import extract
from condor_ledger.sources.polls.poll import is_polled
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.staleness import seal_if_current


def poll(config: Config, progress: Progress, only: Sequence[str] = ()) -> Outcome:
    """It reads no history, and leaves every alarm to the next run."""
    require_sources(config)
    rules = Rules.read(config)
    streams = [each for each in configured_streams(config, only) if is_polled(config, each)]
    if not streams:
        raise UsageError(
            f"{config.file} names no queue to poll. Add queue = true to a [sources.NAME] section."
        )
    warehouse = Warehouse.open(config.warehouse, create=True)
    loads = extract(config, warehouse, streams, progress, reads_history=False)
    outcome = check_build(config, warehouse, loads, build(warehouse, rules, progress))
    seal_if_current(config, warehouse)
    return outcome
