"""Loads files of ads into the ledger, then builds."""

from collections.abc import Sequence
from pathlib import Path

from condor_ledger.config.model import Config
from condor_ledger.operations.review import Outcome, review
from condor_ledger.progress import Progress
from condor_ledger.sources.extract import import_files
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.build import build
from condor_ledger.transform.rules import Rules


def run_import(config: Config, paths: Sequence[Path], source: str, progress: Progress) -> Outcome:
    rules = Rules.read(config)
    load = import_files(config, paths, source, progress)
    warehouse = Warehouse.open(config.warehouse)
    return review(config, warehouse, [load], build(warehouse, rules, progress))
