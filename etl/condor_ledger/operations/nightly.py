"""The main job: extract, build, check, and say what newly needs attention."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from condor_ledger.config.loading import FILE_NAME
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.operations.alarms import new_alarms
from condor_ledger.operations.extract import configured_streams, extract, import_files
from condor_ledger.progress import Progress
from condor_ledger.warehouse.build import BuildResult, build
from condor_ledger.warehouse.catalog import built_manifest
from condor_ledger.warehouse.checks import run_checks
from condor_ledger.warehouse.layout import Warehouse
from condor_ledger.warehouse.loads import Load
from condor_ledger.warehouse.rules import Rules


@dataclass
class Outcome:
    loads: list[Load]
    build: BuildResult
    # What newly needs attention, and what is only worth knowing.
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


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
    rules = Rules.read(config)
    streams = configured_streams(config, only)
    warehouse = Warehouse.open(config.warehouse, create=True)
    loads = extract(config, warehouse, streams, progress)
    return review(config, warehouse, loads, build(warehouse, rules, progress))


def run_import(config: Config, paths: Sequence[Path], source: str, progress: Progress) -> Outcome:
    rules = Rules.read(config)
    load = import_files(config, paths, source, progress)
    warehouse = Warehouse.open(config.warehouse)
    return review(config, warehouse, [load], build(warehouse, rules, progress))


def rebuild(config: Config, progress: Progress) -> Outcome:
    rules = Rules.read(config)
    warehouse = Warehouse.open(config.warehouse)
    return review(config, warehouse, [], build(warehouse, rules, progress, from_scratch=True))


def review(config: Config, warehouse: Warehouse, loads: list[Load], built: BuildResult) -> Outcome:
    """Check the days that were built, and gather the alarms that nobody has been given yet."""
    outcome = Outcome(
        loads, built, [f"{ld.stream}: {error}" for ld in loads for error in ld.errors]
    )
    outcome.problems += built.problems
    manifest = built_manifest(warehouse)
    if built.days:
        days = {day.isoformat() for day in built.days}
        touched = manifest.model_copy(
            update={"days": {n: d for n, d in manifest.days.items() if n in days}}
        )
        for finding in run_checks(warehouse, touched, config.limits):
            (outcome.problems if finding.is_error else outcome.warnings).append(str(finding))
    outcome.problems += new_alarms(warehouse, manifest, built.days)
    return outcome
