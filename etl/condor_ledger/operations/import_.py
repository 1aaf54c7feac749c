"""Loads files of ads into the ledger, then builds."""

from collections.abc import Sequence
from pathlib import Path

from condor_ledger.catalog.stored import built_manifest
from condor_ledger.config.model import Config
from condor_ledger.operations.building import build
from condor_ledger.operations.review import Outcome, review
from condor_ledger.progress import Progress
from condor_ledger.sources.extract import import_files
from condor_ledger.sources.summaries import portal
from condor_ledger.sources.summaries.opening import store_totals
from condor_ledger.sources.summaries.reading import read_totals
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted
from condor_ledger.transform.rules import Rules


def run_import(config: Config, paths: Sequence[Path], source: str, progress: Progress) -> Outcome:
    rules = Rules.read(config)
    load = import_files(config, paths, source, progress)
    warehouse = Warehouse.open(config.warehouse)
    return review(config, warehouse, [load], build(warehouse, rules, progress))


def import_summaries(config: Config, paths: Sequence[Path], progress: Progress) -> Outcome:
    """Load monthly totals from before the books opened."""
    rules = Rules.read(config)
    files = [read_totals(config, path) for path in paths]
    warehouse = Warehouse.open(config.warehouse, create=True)
    loads = [store_totals(warehouse, found) for found in files]
    outcome = review(config, warehouse, loads, build(warehouse, rules, progress))
    manifest = built_manifest(warehouse)
    months = sorted({key.month for found in files for key in found.totals})
    if own := [month for month in months if manifest.totals(month).jobs]:
        outcome.warnings.append(
            f"The books have jobs of their own in {counted(len(own), 'month')} from {own[0]} on, "
            "so the imported totals of those do not count."
        )
    if any(found.layout == portal.LAYOUT for found in files):
        outcome.warnings.append(portal.UNITS)
    outcome.notes.append(
        f"The totals of {counted(len(months) - len(own), 'month')} are opening balances. See them "
        'with: condor-ledger sql "from opening_balances"'
    )
    return outcome
