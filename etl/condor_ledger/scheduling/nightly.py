"""The nightly run, cut into steps that separate machines can take. Each can be repeated.

Steps pass each other only names and days. Their results stay in the warehouse.
"""

import logging
import shutil
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq
from pydantic import TypeAdapter

from condor_ledger.catalog.stored import built_manifest
from condor_ledger.config.model import Config
from condor_ledger.errors import SourceError
from condor_ledger.ledger.loads import Stream
from condor_ledger.ledger.streams import configured_streams
from condor_ledger.operations.building import Building
from condor_ledger.operations.review import review
from condor_ledger.operations.run import require_sources
from condor_ledger.operations.unmatched import unmatched_host_patterns
from condor_ledger.progress import Progress
from condor_ledger.sources.extract import extract
from condor_ledger.sources.streams import discover
from condor_ledger.storage.files import write_durably
from condor_ledger.storage.manifest import Day
from condor_ledger.storage.parquet import write_file
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.batches import derive_batch
from condor_ledger.transform.build import BuildResult, finish
from condor_ledger.transform.plan import Plan, planned
from condor_ledger.transform.rules import Rules

log = logging.getLogger(__name__)
_DAYS = TypeAdapter(dict[str, Day])
# Airflow maps at most 1,024 tasks by default.
_MOST_TASKS = 1000


def list_streams(config: Config) -> list[str]:
    """Each source's files, and each remote schedd."""
    require_sources(config)
    Rules.read(config)
    warehouse = Warehouse.open(config.warehouse, create=True)
    streams: list[Stream] = []
    for stream in configured_streams(config):
        try:
            found = discover(config, warehouse, stream)
        except SourceError:
            # Its own task asks again, with retries, and records the failure.
            found = [stream]
        streams += found if len(streams) + len(found) < _MOST_TASKS else [stream]
    return [str(stream) for stream in streams]


def extract_stream(config: Config, name: str) -> None:
    loads = extract(config, Warehouse.open(config.warehouse), [Stream.named(name)], Progress())
    for load in loads:
        counts = ("records_read", "stored", "already_known", "not_final", "rejected")
        log.info("Load %s: %s", load.load_id, ", ".join(f"{n} {getattr(load, n)}" for n in counts))
        for warning in load.warnings:
            log.warning("%s", warning)
    if errors := [f"{load.stream}: {error}" for load in loads for error in load.errors]:
        raise SourceError("\n".join(errors))


def plan_batches(config: Config, *, from_scratch: bool) -> list[list[str]]:
    """The batches of days to derive in parallel. None, if one task does as well."""
    with planned(
        Warehouse.open(config.warehouse), Rules.read(config), from_scratch=from_scratch
    ) as plan:
        batches = [[day.isoformat() for day in batch] for batch in plan.batches()]
        if len(batches) > 1:
            # Finding these can take a pass over the whole ledger, which no task should repeat.
            write_file(_corrected_ends(plan), plan.session.table("corrected_ends"))
    return batches[:_MOST_TASKS] if len(batches) > 1 else []


def _staged(warehouse: Warehouse) -> Path:
    return warehouse.derived / "staged"


def _corrected_ends(plan: Plan) -> Path:
    return _staged(plan.session.warehouse) / plan.key / "corrected_ends.parquet"


def derive_days(config: Config, days: list[str]) -> None:
    warehouse = Warehouse.open(config.warehouse)
    with planned(warehouse, Rules.read(config)) as plan:
        if (path := _corrected_ends(plan)).exists():
            plan.session.supply("corrected_ends", pq.ParquetFile(path).read())
        derived = derive_batch(plan.session, [date.fromisoformat(day) for day in days])
        write_durably(_staged(warehouse) / plan.key / f"{days[0]}.json", _DAYS.dump_json(derived))


def publish(config: Config, *, from_scratch: bool) -> list[str]:
    """Publish the staged days that still fit the ledger, deriving the rest. Returns the days."""
    warehouse = Warehouse.open(config.warehouse)
    rules = Rules.read(config)
    with (
        warehouse.lock("build"),
        Building(warehouse, rules, Progress(), from_scratch).planned() as plan,
    ):
        staged = {
            name: day
            for path in (_staged(warehouse) / plan.key).glob("*.json")
            for name, day in _DAYS.validate_json(path.read_bytes()).items()
            if all(part.is_present(warehouse) for part in day.parts.values())
        }
        log.info("%d of %d days were derived by other tasks.", len(staged), len(plan.days))
        result = finish(plan, staged, Progress())
        shutil.rmtree(_staged(warehouse), ignore_errors=True)
    for month, (before, after) in result.moved.items():
        log.info("%s moved from %s to %s", month, before, after)
    for row in result.moved_usage:
        log.info("Usage moved: %s", ", ".join(f"{name} = {value}" for name, value in row.items()))
    if result.has_new_rules:
        for warning in unmatched_host_patterns(warehouse, built_manifest(warehouse), rules):
            log.warning("%s", warning)
    return [day.isoformat() for day in result.days]


def check(config: Config, days: list[str]) -> list[str]:
    """Check the build and publish it to APEL. Returns what newly needs attention."""
    built = BuildResult([date.fromisoformat(day) for day in days])
    outcome = review(config, Warehouse.open(config.warehouse), [], built, has_read=True)
    for note in outcome.notes:
        log.info("%s", note)
    for export in outcome.published:
        log.info("Published %s to APEL with %d jobs.", export.month, export.total.jobs)
    for warning in outcome.warnings:
        log.warning("%s", warning)
    return outcome.problems
