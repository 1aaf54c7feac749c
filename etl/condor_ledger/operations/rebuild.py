"""Derives every table again from the ledger."""

from condor_ledger.config.model import Config
from condor_ledger.operations.building import build
from condor_ledger.operations.review import Outcome, review
from condor_ledger.progress import Progress
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.rules import Rules


def rebuild(config: Config, progress: Progress) -> Outcome:
    rules = Rules.read(config)
    warehouse = Warehouse.open(config.warehouse)
    return review(config, warehouse, [], build(warehouse, rules, progress, from_scratch=True))
