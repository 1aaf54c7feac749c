"""The night's steps, cut into tasks that separate machines can take. Each can be repeated.

Tasks pass each other only names and days. Their results stay in the warehouse.
"""

import logging
import shutil
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq
from pydantic import TypeAdapter

from condor_ledger.books import Books
from condor_ledger.errors import SourceError
from condor_ledger.health.attempts import read_attempt, record_beginning, record_end
from condor_ledger.health.findings import finding
from condor_ledger.ledger.loads import Stream
from condor_ledger.ledger.streams import configured_streams
from condor_ledger.pipeline import steps
from condor_ledger.pipeline.building import Building
from condor_ledger.sources.extract import extract
from condor_ledger.sources.streams import discover
from condor_ledger.storage.files import write_durably
from condor_ledger.storage.manifest import Day
from condor_ledger.storage.parquet import write_file
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.batches import derive_batch
from condor_ledger.transform.build import finish
from condor_ledger.transform.plan import Plan, planned

log = logging.getLogger(__name__)
_DAYS = TypeAdapter(dict[str, Day])
# Airflow maps at most 1,024 tasks by default.
_MOST_TASKS = 1000


def begin(books: Books) -> list[str]:
    """Returns the streams to extract: each source's files, and each remote schedd."""
    steps.prepare(books)
    config, warehouse = books.config, books.warehouse
    record_beginning(warehouse, steps.RUN, is_of_dag=True)
    streams: list[Stream] = []
    for stream in configured_streams(config):
        try:
            found = discover(config, warehouse, stream)
        except SourceError:
            # Its own task asks again, with retries, and records the failure.
            found = [stream]
        streams += found if len(streams) + len(found) < _MOST_TASKS else [stream]
    return [str(stream) for stream in streams]


def extract_stream(books: Books, name: str) -> None:
    loads = extract(books.config, books.warehouse, [Stream.named(name)], books.progress)
    for load in loads:
        counts = ("records_read", "stored", "already_known", "not_final", "rejected")
        log.info("Load %s: %s", load.load_id, ", ".join(f"{n} {getattr(load, n)}" for n in counts))
    causes = [
        (load.stream, cause) for load in loads for cause in (*load.errors, load.undeleted) if cause
    ]
    if errors := [f"{stream}: {cause}" for stream, cause in causes]:
        raise SourceError("\n".join(errors))


def plan_batches(books: Books, *, from_scratch: bool) -> list[list[str]]:
    """The batches of days to derive in parallel. None, if one task does as well."""
    with planned(books.warehouse, books.rules, from_scratch=from_scratch) as plan:
        batches = [[day.isoformat() for day in batch] for batch in plan.batches()]
        if len(batches) > 1:
            # Finding these can take a pass over the whole ledger, which no task should repeat.
            write_file(_corrected_ends(plan), plan.session.table("corrected_ends"))
    return batches[:_MOST_TASKS] if len(batches) > 1 else []


def _staged(warehouse: Warehouse) -> Path:
    return warehouse.derived / "staged"


def _corrected_ends(plan: Plan) -> Path:
    return _staged(plan.session.warehouse) / plan.key / "corrected_ends.parquet"


def derive_days(books: Books, days: list[str]) -> None:
    warehouse = books.warehouse
    with planned(warehouse, books.rules) as plan:
        if (path := _corrected_ends(plan)).exists():
            plan.session.supply("corrected_ends", pq.ParquetFile(path).read())
        derived = derive_batch(plan.session, [date.fromisoformat(day) for day in days])
        write_durably(_staged(warehouse) / plan.key / f"{days[0]}.json", _DAYS.dump_json(derived))


def build(books: Books, *, from_scratch: bool) -> None:
    """Take the staged days that still fit the ledger, and derive the rest."""
    warehouse = books.warehouse
    with (
        warehouse.lock("build"),
        Building(books, from_scratch).planned() as plan,
    ):
        staged = {
            name: day
            for path in (_staged(warehouse) / plan.key).glob("*.json")
            for name, day in _DAYS.validate_json(path.read_bytes()).items()
            if all(part.is_present(warehouse) for part in day.parts.values())
        }
        log.info("%d of %d days were derived by other tasks.", len(staged), len(plan.days))
        result = finish(plan, staged, books.progress)
        shutil.rmtree(_staged(warehouse), ignore_errors=True)
    for month, (before, after) in result.moved.items():
        log.info("%s moved from %s to %s", month, before, after)
    for month, (old, new) in result.moved_charges.items():
        log.info("The charges of %s moved from %s to %s", month, old, new)
    for row in result.moved_usage:
        log.info("Usage moved: %s", ", ".join(f"{name} = {value}" for name, value in row.items()))


def conclude(books: Books) -> list[str]:
    """Publish, expire and judge. Returns what makes the night fail. The mail is a task of its own."""
    outcome = steps.Outcome()
    record_end(books.warehouse, steps.RUN, steps.conclude(books, outcome, send=None))
    for note in outcome.notes:
        log.info("%s", note)
    for export in outcome.published:
        log.info("Published %s to APEL with %d jobs.", export.month, export.total.jobs)
    for remark in outcome.remarks:
        log.warning("%s", remark)
    return outcome.problems


def note_if_unfinished(books: Books) -> None:
    """For the last task, which follows whatever happened."""
    warehouse = Warehouse(books.config.warehouse)
    if (
        (attempt := read_attempt(warehouse, steps.RUN))
        and attempt.is_of_dag
        and not attempt.ended_date
    ):
        text, advice = (
            "The last run of the nightly DAG did not reach its end.",
            "See the logs of its tasks.",
        )
        record_end(warehouse, steps.RUN, [finding("failure", steps.RUN, text, advice)])
