"""One reading of a schedd's queue."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.classads.fields import QUEUE_FIELDS
from condor_ledger.classads.secrets import Scrubber
from condor_ledger.config.model import Config, Source
from condor_ledger.errors import SourceError
from condor_ledger.ledger.kinds import KINDS
from condor_ledger.ledger.loads import Load, QueueReading
from condor_ledger.ledger.polls import add_file, is_intact
from condor_ledger.ledger.reader import scan_records
from condor_ledger.resources import constant
from condor_ledger.sources.polls.listings import Listing, listing_of, numbered, read_listing
from condor_ledger.sources.remote.queries import ask
from condor_ledger.sqlmodels.graph import BUILD, LOAD
from condor_ledger.sqlmodels.session import Session
from condor_ledger.storage import database
from condor_ledger.storage.warehouse import Warehouse

_WRITE_IT = "Write it with: condor_q -allusers -long > NEW && mv NEW"


def copied_attributes(config: Config) -> list[str]:
    """Each score and site that the rules read, as a schedd may have copied it into a job."""
    with Session.of(BUILD, config.limits) as session:
        session.supply_row("settings", cpu_model_attribute=config.benchmarks.cpu_model_attribute)
        names = [{"attribute": name} for name in config.benchmarks.score_attributes]
        session.supply("site_score_attributes", names)
        return session.column("copied_attributes")


def asked_attributes(config: Config) -> list[str]:
    return [*(field.attribute for field in QUEUE_FIELDS), *copied_attributes(config)]


def _ask_schedd(config: Config, source: Source, schedd: str | None) -> Listing:
    answer = ask(source, "queue", schedd, attributes=asked_attributes(config))
    listing = listing_of(answer.ads, schedd or "", QUEUE_FIELDS, Scrubber(config.drop_attributes))
    listing.daemon = answer.result
    # Every attribute that matters was asked for, so the absence of one means what it does in a whole ad.
    whole = pa.repeat(
        pa.scalar(constant("fewest_attributes_of_whole_ad"), pa.int32()), len(listing.ads)
    )
    listing.ads = _with_columns(listing.ads, {"attribute_count": whole})
    return listing


def _read_file(config: Config, path: Path) -> Listing:
    listing, is_cut = read_listing(path, QUEUE_FIELDS, Scrubber(config.drop_attributes))
    if is_cut:
        raise SourceError(f"{path} is cut short, so the last reading stands. {_WRITE_IT} {path}")
    return listing


def _with_columns(table: pa.Table, columns: dict[str, Any]) -> pa.Table:
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def _stored_form(kind: str, rows: pa.Table) -> pa.Table:
    """A column without any value is left out, and reads as NULL."""
    names = [name for name in KINDS[kind].columns() if name in rows.column_names]
    dates = ("record_date", "born_date")
    return rows.select([n for n in names if n in dates or rows[n].null_count < len(rows)])


def _earlier_jobs(warehouse: Warehouse, load: Load) -> pa.Table:
    file = load.cursors.get("queue", {}).get("file")
    if file and not is_intact(warehouse, file):
        load.warnings.append(
            f"{warehouse.root / file['path']} is lost, so jobs that left the queue since then "
            "are not looked for in the history."
        )
        file = None
    with database.shared_cursor() as cursor:
        return database.table(cursor, scan_records(warehouse, ["queue"], [file] if file else []))


def _is_new(path: Path, listing: Listing, seen_date: int | None, load: Load) -> bool:
    """Whether a file is a later reading than the last. Says so if it is stale."""
    cursor, now = load.cursors.setdefault("queue", {}), time.time()
    if seen_date is None:
        if cursor.get("file", {}).get("rows"):
            load.warnings.append(
                f"{path} is empty. That can mean that condor_q failed, so its jobs count as "
                "queued until they reach the history, or the file lists other jobs."
            )
        return True
    previous, digest = cursor.get("seen_date", 0), pc.sum(listing.ads["ad_hash"]).as_py()
    is_older = seen_date < previous <= now + constant("date_tolerance_seconds")
    is_same = (seen_date, digest) == (previous, cursor.get("digest"))
    if is_older or (is_same and now - seen_date > constant("overdue_seconds")):
        listed_at = f"{datetime.fromtimestamp(seen_date, UTC):%Y-%m-%d %H:%M} UTC"
        load.warnings.append(
            f"{path} is stale: it shows the queue at {listed_at}. The last reading stands. "
            "Check the timer that writes it."
        )
    if not (is_older or is_same):
        cursor |= {"seen_date": seen_date, "digest": digest}
    return not (is_older or is_same)


def read_queue(config: Config, source: Source, warehouse: Warehouse, load: Load) -> None:
    """Fill `load`. It raises before it writes a file, so a failed listing changes nothing."""
    path = source.queue if isinstance(source.queue, Path) else None
    load.inputs.append(f"queue: {path or load.schedd or 'the schedd of this machine'}")
    listing = _read_file(config, path) if path else _ask_schedd(config, source, load.schedd)
    daemon = listing.daemon or {}
    started_date = daemon.get("daemon_start_date")
    with Session.of(LOAD, config.limits) as session:
        session.supply_row(
            "listing", written_date=listing.written_date, daemon_start_date=started_date
        )
        session.supply("listed_jobs", numbered(listing.ads, LOAD.inputs["listed_jobs"].types))
        (totals,) = session.rows("listing_totals")
        if totals.pop("nameless_jobs"):
            raise SourceError(
                f"{path or load.schedd} lists a job without a readable id, so the last reading "
                "stands." + f" {_WRITE_IT} {path}" * bool(path)
            )
        load.records_read = load.not_final = len(listing.ads)
        if path and not _is_new(path, listing, totals["seen_date"], load):
            return
        earlier = _earlier_jobs(warehouse, load)
        session.supply("earlier_jobs", numbered(earlier, LOAD.inputs["earlier_jobs"].types))
        seen = session.table("queue_rows")
        departed = earlier.take(session.table("departed_rows")["position"])

    if len(departed):
        left = {"moved_by": pa.repeat(load.load_id, len(departed))}
        left["left_daemon_date"] = pa.repeat(pa.scalar(started_date, pa.int64()), len(departed))
        add_file(
            warehouse, load, "departure", _stored_form("departure", _with_columns(departed, left))
        )
    columns = dict(zip(seen.column_names, seen.columns, strict=True))
    columns["load_id"] = pa.repeat(load.load_id, len(seen))
    listed = _with_columns(listing.ads.take(seen["position"]), columns)
    file = add_file(warehouse, load, "queue", _stored_form("queue", listed))
    load.cursors.setdefault("queue", {})["file"] = file.model_dump(
        include={"path", "kind", "sha256", "rows"}
    )
    totals["seen_date"] = totals["seen_date"] or listing.written_date
    if name := daemon.get("name"):
        totals["schedds"] = [name.lower()]
    load.queue = QueueReading.model_validate(
        daemon | totals | {"is_ce": source.kind == "ce", "is_asked": not path}
    )
