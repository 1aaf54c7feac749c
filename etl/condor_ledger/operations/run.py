"""The nightly job: extract, build, check, and say what newly needs attention."""

from collections.abc import Sequence

from condor_ledger.config.model import Config
from condor_ledger.config.places import FILE_NAME
from condor_ledger.errors import UsageError
from condor_ledger.exports.apel.export import check_names
from condor_ledger.ledger.streams import configured_streams
from condor_ledger.operations.building import build
from condor_ledger.operations.review import Outcome, review
from condor_ledger.progress import Progress
from condor_ledger.sources.extract import extract
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.rules import Rules


def require_sources(config: Config) -> None:
    if config.file is None:
        raise UsageError(
            f"There is no {FILE_NAME} here or in /etc/condor-ledger. "
            "Write one with `condor-ledger init`, or name yours with --config."
        )
    if not configured_streams(config):
        raise UsageError(f"{config.file} names no source. Add a [sources.NAME] section.")


def run(config: Config, progress: Progress, only: Sequence[str] = ()) -> Outcome:
    require_sources(config)
    if config.apel.nightly:
        check_names(config)
    rules = Rules.read(config)
    streams = configured_streams(config, only)
    warehouse = Warehouse.open(config.warehouse, create=True)
    loads = extract(config, warehouse, streams, progress)
    return review(config, warehouse, loads, build(warehouse, rules, progress), has_read=True)
