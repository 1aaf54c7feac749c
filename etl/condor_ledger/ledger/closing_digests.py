"""A closing's digest: the SHA-256 of the list of checksums of its audit files.

Those files hold its lines without any person, and the digest of the closing before it. Their bytes
must stay the same in every later version, or the reports that were sent could not be confirmed.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import pyarrow as pa

from condor_ledger.config.model import Limits
from condor_ledger.ledger import closings
from condor_ledger.ledger.entries import Entry, read_entries
from condor_ledger.sqlmodels.graph import QUERIES
from condor_ledger.sqlmodels.session import Session
from condor_ledger.storage import database
from condor_ledger.storage.warehouse import Warehouse

CHECKSUMS, CHAIN = "SHA256SUMS", "chain.txt"
# For each file NAME.csv, the attachment that the model audit_NAME reads as frozen_NAME.
_ATTACHMENTS = {
    "jobs": closings.JOB_LINES,
    "adjustments": closings.ADJUSTMENT_LINES,
    "charges": "closed_charge_lines.parquet",
    "corrections": "booked_corrections.parquet",
}
# Hands a file's pieces on, and may write them on the way.
Keep = Callable[[str, Iterable[bytes]], Iterable[bytes]]


@contextmanager
def frozen_lines(warehouse: Warehouse, limits: Limits, entry: Entry) -> Iterator[Session]:
    with Session(QUERIES, database.Engine.borrow(limits, warehouse.spill_folder)) as session:
        for name, attachment in _ATTACHMENTS.items():
            held = [attachment] if attachment in entry.attachments else []
            paths = [entry.checked_path(warehouse, each) for each in held]
            session.supply_files(f"frozen_{name}", warehouse.root, paths)
        yield session


def supply_lines(session: Session, tables: Mapping[str, pa.Table]) -> None:
    """For a closing that is not yet entered. `tables` are its attachments."""
    for name, attachment in _ATTACHMENTS.items():
        columns = QUERIES.inputs[f"frozen_{name}"].types
        session.supply(f"frozen_{name}", tables[attachment].select(list(columns)))


def _csv(session: Session, name: str) -> Iterator[bytes]:
    cells = session.query(f"audit_{name}")
    yield (",".join(session.connection.sql(cells).columns) + "\n").encode()
    lines = f"select concat_ws(',', *columns(*)) || chr(10) as line from ({cells}) order by line"
    for batch in session.connection.sql(lines).to_arrow_reader(100_000):
        yield "".join(batch["line"].to_pylist()).encode()


def digest_of_lines(
    session: Session, month: str, previous: str, keep: Keep = lambda _, pieces: pieces
) -> str:
    def checksum(name: str, pieces: Iterable[bytes]) -> str:
        digest = hashlib.sha256()
        for piece in keep(name, pieces):
            digest.update(piece)
        return digest.hexdigest()

    files = {f"{name}.csv": _csv(session, name) for name in _ATTACHMENTS}
    files[CHAIN] = iter([f"month {month}\nprevious {previous or 'none'}\n".encode()])
    listed = "".join(f"{checksum(name, pieces)}  {name}\n" for name, pieces in files.items())
    return checksum(CHECKSUMS, [listed.encode()])


def seals_by_month(warehouse: Warehouse) -> dict[str, Entry]:
    """For each closed month, the entry with its digest: its closing, or a later seal of an older one."""
    entries = read_entries(warehouse, "close", "seal")
    closed = {entry.subject for entry in closings.closings_in(entries)}
    return {e.subject: e for e in entries if "digest" in e.details and e.subject in closed}
