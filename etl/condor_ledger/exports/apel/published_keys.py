"""What has been published for a month, kept as entries of the ledger.

A publication makes two entries. The first holds the keys, and is committed before any message can
be sent. The second says that all were handed over. So the ledger may know of a key that the server
never got, which the next export sends, but the server never holds a key that the ledger forgot.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from condor_ledger.errors import DamageError
from condor_ledger.exports.month import Month
from condor_ledger.ledger.entries import Entry, append_entry, read_entries
from condor_ledger.storage import database
from condor_ledger.storage.files import sha256_of

_ATTACHMENT = "apel-keys.parquet"
# A publication stores only the keys that it adds, changes or withdraws.
_KEYS = pa.schema(
    dict.fromkeys(("section", "key", "zeroed_text", "submit_host", "vo"), pa.string())
    | {"digest": pa.uint32(), "jobs": pa.int64(), "hepspec_hours": pa.float64()}
    | {"is_withdrawn": pa.bool_()}
)
_CHANGED_KEYS = """
    select
        section, key, zeroed_text, submit_host, vo, digest, jobs, hepspec_hours,
        change = 'old' as is_withdrawn
    from changes
    where change != 'unchanged'
    order by key
"""


class PublishedKeys:
    def __init__(self, month: Month, connection: database.Connection) -> None:
        """Creates the view `remembered`, with the keys of every publication of the month."""
        self._month = month
        self._connection = connection
        entries = [e for e in read_entries(month.warehouse, "publish") if e.subject == month.name]
        self._completed = {entry.details.get("completes") for entry in entries}
        self.publications = [entry for entry in entries if _ATTACHMENT in entry.attachments]
        self._buffer = pa.BufferOutputStream()
        self._writer = pq.ParquetWriter(self._buffer, _KEYS, compression="zstd")
        database.store(connection, "no_keys", _KEYS.empty_table())
        parts = ["select *, 0 as publication, true as is_complete from no_keys"]
        parts += [self._scan(entry) for entry in self.publications]
        database.run(connection, f"create view remembered as {' union all '.join(parts)}")

    def _scan(self, entry: Entry) -> str:
        root, attachment = self._month.warehouse.root, entry.attachments[_ATTACHMENT]
        path = root / attachment.path
        if not path.is_file() or sha256_of(path) != attachment.sha256:
            raise DamageError(f"{path} is missing or was changed")
        scan = database.parquet_scan(root, [attachment.path])
        return f"select *, {entry.number}, {entry.number in self._completed} from {scan}"

    @property
    def was_interrupted(self) -> bool:
        return bool(self.publications) and self.publications[-1].number not in self._completed

    def sections(self) -> set[str]:
        return set(database.column(self._connection, "select distinct section from remembered"))

    def note_changes(self) -> None:
        """Take the table `changes` into the coming publication."""
        self._writer.write_table(database.table(self._connection, _CHANGED_KEYS).cast(_KEYS))

    @contextmanager
    def publishing(self, details: Mapping[str, Any]) -> Iterator[None]:
        """Remember the noted keys, and once the block succeeds, that they were handed over."""
        warehouse, name = self._month.warehouse, self._month.name
        self._writer.close()
        keys = {_ATTACHMENT: self._buffer.getvalue().to_pybytes()}
        entry = append_entry(warehouse, "publish", name, details=details, attachments=keys)
        yield
        append_entry(warehouse, "publish", name, details={"completes": entry.number})
