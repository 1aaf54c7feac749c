"""The way on from a damaged record or file of which there is no backup: it is set aside.

The void's entry lists what went, and says which jobs those files held. The last build can name
them. Without it, the load's record still gives their number and their days.
"""

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from condor_ledger.errors import DamageError
from condor_ledger.ledger.entries import Entry, entry_journal, read_entries, read_entry
from condor_ledger.ledger.erasures import altered_records
from condor_ledger.ledger.index import read_load
from condor_ledger.ledger.journal import Journal, record_bytes
from condor_ledger.ledger.loads import Load, Stream
from condor_ledger.storage.files import has_checksum, make_folder, sync, write_durably
from condor_ledger.storage.memos import MEMOS
from condor_ledger.storage.warehouse import Warehouse

LOST_JOBS = "lost-jobs.parquet"
# The kinds of file without which a job, or the knowledge that one is missing, is gone.
KINDS_OF_JOBS = ("job", "reject", "departure")


def inputs_of(warehouse: Warehouse, entries: Iterable[Entry]) -> dict[str, Any]:
    """The rows of set_aside_jobs and set_aside_files."""
    named, unnamed = [], []
    for entry in (each for each in entries if "set_aside" in each.details):
        if LOST_JOBS in entry.attachments:
            jobs = pq.read_table(pa.BufferReader(entry.read_attachment(warehouse, LOST_JOBS)))
            named.append(jobs.append_column("load_id", pa.repeat(entry.subject, len(jobs))))
        stream, _, number = entry.subject.rpartition(":")
        for file in entry.details.get("unnamed_files", ()):
            days = {n: [*map(date.fromisoformat, file.get(n, ()))] for n in ("days", "born_days")}
            unnamed.append(
                {n: file.get(n) for n in ("rows", "schedds", "opening_date", "last_record_date")}
                | days
                | {"load_id": entry.subject, "stream": stream, "number": int(number)}
            )
    return {"set_aside_jobs": pa.concat_tables(named) if named else [], "set_aside_files": unnamed}


def _alteration(warehouse: Warehouse, record: Path) -> bool | None:
    """None if it is as its last erasure left it, or that cannot be told."""
    with suppress(DamageError):
        altered = altered_records(warehouse, read_entries(warehouse, "erase", "void"))
        return altered.get(record.relative_to(warehouse.root).as_posix())
    return None


def readable_load(warehouse: Warehouse, stream: Stream, number: int) -> Load | None:
    """One from before an erasure counts, since a build erases it again."""
    try:
        load = read_load(warehouse, stream, number)
    except DamageError:
        return None
    return None if _alteration(warehouse, stream.journal(warehouse).path(number)) is False else load


def move_aside(warehouse: Warehouse, paths: Iterable[Path]) -> None:
    for path in (path for path in paths if path.exists()):
        target = warehouse.set_aside / path.relative_to(warehouse.ledger)
        make_folder(target.parent)
        os.replace(path, target)
        sync(path.parent)


def _replace_record(
    warehouse: Warehouse, journal: Journal, number: int, body: dict[str, Any]
) -> None:
    """The files go first, so that a kill leaves the damage to be found again."""
    move_aside(warehouse, journal.files_of(number))
    if (path := journal.path(number)).exists():
        target = warehouse.set_aside / path.relative_to(warehouse.ledger)
        write_durably(target, path.read_bytes())
    write_durably(path, record_bytes(body))
    shutil.rmtree(warehouse.root / MEMOS, ignore_errors=True)


def replace_load_record(warehouse: Warehouse, stream: Stream, number: int) -> None:
    """In its place stands a load that read nothing, from where the one before it stopped."""
    earlier, later = (readable_load(warehouse, stream, n) for n in (number - 1, number + 1))
    now = later.started_date if later else time.time()
    load = Load(
        source=stream.source,
        schedd=stream.schedd,
        number=number,
        command=like.command if (like := earlier or later) else "run",
        source_kind=like.source_kind if like else "batch",
        routes_to=like.routes_to if like else [],
        router=like.router if like else None,
        started_date=now,
        finished_date=now,
        errors=["Its record was damaged, and was set aside."],
        cursors=earlier.cursors if earlier else {},
        rewound_for=earlier.rewound_for if earlier else [],
    )
    _replace_record(warehouse, stream.journal(warehouse), number, load.model_dump(mode="json"))


def is_sound_entry(warehouse: Warehouse, number: int) -> bool:
    try:
        attachments = read_entry(warehouse, number).attachments.values()
    except DamageError:
        return False
    if _alteration(warehouse, entry_journal(warehouse).path(number)) is not None:
        return False
    return all(has_checksum(warehouse.root / each.path, each.sha256) for each in attachments)


def replace_entry(warehouse: Warehouse, number: int, note: str) -> None:
    """In its place stands an entry that does nothing."""
    entry = Entry(
        number=number,
        kind="lost",
        subject=f"entry/{number}",
        note=note,
        entered_date=time.time(),
        details={},
        attachments={},
    )
    _replace_record(warehouse, entry_journal(warehouse), number, entry.model_dump(mode="json"))
