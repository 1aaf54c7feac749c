"""Reverse a mistaken load, or set a damaged one aside. Its source is then read again.

Example: condor-ledger void import:3 --note "another site's history"
"""

import re
from contextlib import suppress
from typing import Annotated, Any

import duckdb
import pyarrow.compute as pc
import typer

from condor_ledger.books import Books
from condor_ledger.catalog.holes import all_holes, describe
from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.outcome import end_with
from condor_ledger.errors import LedgerError, UsageError
from condor_ledger.health.attempts import VERIFY, withdraw
from condor_ledger.ledger import damage
from condor_ledger.ledger.entries import append_entry, entry_journal, read_entries, set_aside_paths
from condor_ledger.ledger.index import read_index, read_stored
from condor_ledger.ledger.journal import Journal
from condor_ledger.ledger.loads import Load, Stream
from condor_ledger.pipeline import steps
from condor_ledger.storage.files import has_checksum
from condor_ledger.storage.manifest import read_manifest
from condor_ledger.storage.parquet import encode

_LOST_ENTRY = (
    "What it recorded no longer holds. If it closed a month, close that again. If it published one, "
    "export that again. If it erased a person or accepted a hole, do so again."
)


def _refusal(load_id: str) -> UsageError:
    return UsageError(
        f'There is no load {load_id!r}. List them with: condor-ledger sql "from loads"'
    )


def _existed(journal: Journal, number: int, last_built: int) -> bool:
    return 0 < number <= max([last_built, *journal.numbers()]) or bool(
        number and journal.files_of(number)
    )


def _void_sound_load(books: Books, load: Load, note: str, for_good: bool) -> None:
    if load.load_id in read_index(books.warehouse, read_manifest(books.warehouse)).voided:
        raise UsageError(f"The load {load.load_id} is voided already.")
    source = books.config.sources.get(load.source)
    if (
        source
        and source.delete_per_job_files
        and load.command == "run"
        and load.stored
        and not for_good
    ):
        raise UsageError(
            f"The per-job files of {load.load_id} were deleted, so its jobs may never be read again. "
            "To void it all the same, add --for-good."
        )
    append_entry(books.warehouse, "void", load.load_id, note)


def _jobs_by_name(
    books: Books, stream: Stream, number: int, paths: list[str] | None
) -> bytes | None:
    """Those that the damaged files can have held, if the last build knows. None stands for all files."""
    root, load_id = books.warehouse.root, stream.load_id(number)
    with suppress(LedgerError, duckdb.Error), books.queries() as queries:
        built, head = books.manifest, books.manifest.heads.get(str(stream))
        index = read_stored(books.warehouse, built, "file_index")
        voided = queries.column("stored.voided")
        if index is None or not head or head.number < number or load_id in voided:
            return None
        if not all(has_checksum(root / part.path, part.sha256) for part in built.parts()):
            return None
        is_gone = pc.field("load_id") == load_id if paths is None else pc.field("path").isin(paths)
        others = index.filter(
            (pc.field("stream") == str(stream)) & (pc.field("kind") == "job") & ~is_gone
        )
        sound = [
            file["path"]
            for file in others.select(["load_id", "path", "sha256"]).to_pylist()
            if file["load_id"] not in voided and has_checksum(root / file["path"], file["sha256"])
        ]
        queries.supply("damaged_files", index.filter(is_gone))
        queries.supply_files("sound_records", root, sound)
        return bytes(encode(queries.table("jobs_without_a_copy")))
    return None


def _set_aside(
    books: Books, stream: Stream, number: int, load: Load | None, paths: list[str], note: str
) -> None:
    """The entry comes first. After a kill, the same command finishes the rest."""
    warehouse, load_id = books.warehouse, stream.load_id(number)
    names = _jobs_by_name(books, stream, number, paths if load else None)
    files = [file for file in load.files if file.path in paths] if load else []
    voids = read_entries(warehouse, "void", subjects=[load_id])
    was_mistaken = (
        load and load.command == "import" and any("set_aside" not in e.details for e in voids)
    )
    # A build names no rejected record, so those always go by their number.
    unnamed = [f for f in files if f.kind == "reject" or (f.kind == "job" and names is None)]
    described: list[dict[str, Any]] = [
        file.model_dump(mode="json") for file in unnamed if not was_mistaken
    ]
    gone = set_aside_paths(voids).union(paths)
    details = {
        "set_aside": paths,
        "unnamed_files": described if load or names is not None else [{}],
        "keeps_the_rest": bool(load and any(file.path not in gone for file in load.files)),
    }
    warehouse.require_newest_format()
    append_entry(
        warehouse, "void", load_id, note, details, {damage.LOST_JOBS: names} if names else {}
    )
    if load:
        damage.move_aside(warehouse, (warehouse.root / path for path in paths))
    else:
        damage.replace_load_record(warehouse, stream, number)


def _void_load(books: Books, load_id: str, note: str, for_good: bool) -> list[str]:
    """Returns the files that were set aside."""
    warehouse = books.warehouse
    if not (parts := re.fullmatch(r"(.+):([0-9]{1,8})", load_id)):
        raise _refusal(load_id)
    stream, number = Stream.named(parts[1]), int(parts[2])
    journal, head = stream.journal(warehouse), read_manifest(warehouse).heads.get(parts[1])
    if not _existed(journal, number, head.number if head else 0):
        raise _refusal(load_id)
    with warehouse.lock("build"), warehouse.lock(f"load-{stream.folder_name}"):
        if load := damage.readable_load(warehouse, stream, number):
            gone = set_aside_paths(read_entries(warehouse, "void", subjects=[load_id]))
            damage.move_aside(
                warehouse, (warehouse.root / f.path for f in load.files if f.path in gone)
            )
            # A queue's listing is replaced by the next poll.
            files = (file for file in load.files if file.kind != "queue" and file.path not in gone)
            paths = [
                file.path
                for file in files
                if not has_checksum(warehouse.root / file.path, file.sha256)
            ]
        elif journal.path(number, ".pending").exists():
            raise _refusal(load_id)
        else:
            found = (journal.path(number), *journal.files_of(number))
            paths = [path.relative_to(warehouse.root).as_posix() for path in found]
        if load and not paths:
            _void_sound_load(books, load, note, for_good)
        else:
            _set_aside(books, stream, number, load, paths, note)
    return paths


def _void_entry(books: Books, number: int, note: str) -> list[str]:
    warehouse = books.warehouse
    journal = entry_journal(warehouse)
    with warehouse.lock("build"):
        with warehouse.lock("entries"):
            if not _existed(journal, number, read_manifest(warehouse).entry_count):
                raise UsageError(
                    f"There is no entry {number}. For what is damaged, run: condor-ledger verify"
                )
            if damage.is_sound_entry(warehouse, number):
                raise UsageError(
                    f"The entry {number} is sound, and only a damaged one can be voided."
                )
            found = (journal.path(number), *journal.files_of(number))
            warehouse.require_newest_format()
            damage.replace_entry(warehouse, number, note)
        paths = [path.relative_to(warehouse.root).as_posix() for path in found]
        append_entry(warehouse, "void", f"entry/{number}", note, {"set_aside": paths})
    return paths


def _add_consequences(books: Books, load_id: str, outcome: steps.Outcome) -> None:
    with books.queries() as queries:
        queries.supply_values("listed_loads", [load_id])
        dependents = queries.column("imports_that_skipped")
        lost = [hole for hole in all_holes(queries) if hole["hole_id"] == f"{load_id}:voided"]
    outcome.warnings += map(describe, lost)
    outcome.errors += [
        f"{other} skipped jobs because {load_id} held them. If that import was right, repeat it."
        for other in dependents
    ]


def command(
    load: Annotated[
        str,
        typer.Argument(
            metavar="LOAD", help="A load_id from the view loads, or what `verify` names."
        ),
    ],
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the record.")] = "",
    for_good: Annotated[
        bool, typer.Option("--for-good", help="Even if its files were deleted.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    entry = re.fullmatch(r"entry/([0-9]{1,8})", load)
    with working_on(config) as books:
        books.require_rules()
        paths = (
            _void_entry(books, int(entry[1]), note)
            if entry
            else _void_load(books, load, note, for_good)
        )
        withdraw(
            books.warehouse,
            VERIFY,
            lambda each: each.next_step.rstrip("'").endswith((f" {load}", f"'{load}")),
        )
        outcome = steps.build_and_tell(books)
        _add_consequences(books, load, outcome)
    if paths:
        what = (
            _LOST_ENTRY
            if entry
            else "Read its source again with `condor-ledger run`, or repeat its import."
        )
        outcome.notes.append(f"What was damaged is now in {books.warehouse.set_aside}. {what}")
    end_with(outcome)
