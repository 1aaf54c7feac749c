"""What has been published for a month, and what the coming publication changes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.exports.month import Month
from condor_ledger.ledger.entries import append_entry
from condor_ledger.ledger.publications import (
    JOBS,
    KEYS,
    Publication,
    latest_by_month,
    publications_of,
)
from condor_ledger.ledger.sent_copies import SentCopies
from condor_ledger.storage.memos import digest_of
from condor_ledger.transform.publications import apel_rules, publication_files, publication_rows

_WORK = {"jobs": pa.int64(), "hepspec_hours": pa.float64(), "is_withdrawn": pa.bool_()}
_SCHEMAS = {
    KEYS: pa.schema(
        dict.fromkeys(("section", "key", "zeroed_text", "submit_host", "vo"), pa.string())
        | {"digest": pa.uint32()}
        | _WORK
    ),
    JOBS: pa.schema(
        {"month": pa.string(), "day": pa.date32()}
        | dict.fromkeys(("global_job_id", "submit_host", "vo"), pa.string())
        | _WORK
    ),
}


def jobs_digest(month: Month) -> str:
    """It stays the same for as long as the month's jobs and runs do."""
    days = (month.manifest.days[name] for name in month.totals_by_day)
    tables = ("jobs", "job_runs")
    return digest_of([day.parts[n].sha256 for day in days for n in tables if n in day.parts])


def apel_queries(
    month: Month, publications: Sequence[Publication], first_day: date | None = None
) -> QuerySession:
    """A session on these publications and today's settings, whatever the last build knew."""
    for each in publications:
        for name in each.entry.attachments:
            each.entry.checked_path(month.warehouse, name)
    listed = publication_rows(publications)
    files = {"published_files": publication_files(listed)}
    queries = replace(month, manifest=month.manifest.model_copy(update=files)).queries()
    tables = apel_rules(month.config, month.warehouse, first_day) | {"publications": listed}
    for name, rows in tables.items():
        queries.supply(f"stored.{name}", rows)
    return queries


class PublishedKeys:
    """Owns the export's session."""

    def __init__(self, month: Month) -> None:
        self._month = month
        latest = latest_by_month(month.warehouse)
        self.latest = latest.get(month.name)
        # A month whose jobs are as they were published cannot count one that is now in this month.
        relevant = {month.name} | {
            name
            for name, last in latest.items()
            if last.entry.details.get("jobs_digest") != jobs_digest(replace(month, name=name))
            or not last.is_complete
        }
        chosen = publications_of(month.warehouse, relevant)
        self.queries = apel_queries(month, chosen, month.days()[0])
        # No zero is repeated from before this publication, which forgot the old keys.
        own = (each.entry for each in chosen if each.month == month.name)
        forgetting = (entry.number for entry in own if entry.details["old_keys"] == "forget")
        self.last_forgetting = max(forgetting, default=0)
        self._buffers = {name: pa.BufferOutputStream() for name in _SCHEMAS}
        self._writers = {
            name: pq.ParquetWriter(self._buffers[name], schema, compression="zstd")
            for name, schema in _SCHEMAS.items()
        }

    @property
    def was_interrupted(self) -> bool:
        return self.latest is not None and not self.latest.is_complete

    def _note(self, name: str, model: str) -> None:
        self._writers[name].write_table(self.queries.table(model).cast(_SCHEMAS[name]))

    def note_changes(self) -> None:
        """Take the present section's changes into the coming publication."""
        self._note(KEYS, "apel_changed_keys")

    def note_jobs(self) -> None:
        """The same for the present day's jobs."""
        self._note(JOBS, "apel_changed_jobs")

    @contextmanager
    def publishing(self, details: Mapping[str, Any]) -> Iterator[None]:
        """Remember the noted keys, and once the block succeeds, that they were handed over."""
        warehouse, name = self._month.warehouse, self._month.name
        for writer in self._writers.values():
            writer.close()
        files = {name: buffer.getvalue().to_pybytes() for name, buffer in self._buffers.items()}
        details = {**details, "jobs_digest": jobs_digest(self._month)}
        details["loads"] = self._month.manifest.last_loads
        entry = append_entry(warehouse, "publish", name, details=details, attachments=files)
        SentCopies(self._month.config, warehouse).keep()
        yield
        append_entry(warehouse, "publish", name, details={"completes": entry.number})
