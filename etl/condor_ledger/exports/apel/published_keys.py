"""What has been published for a month, kept as entries of the ledger.

A publication makes two entries. The first holds the keys, and is committed before any message can
be sent. The second says that all were handed over. So the ledger may know of a key that the server
never got, which the next export sends, but the server never holds a key that the ledger forgot.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.exports.month import Month
from condor_ledger.ledger.entries import append_entry, read_entries

_ATTACHMENT = "apel-keys.parquet"
# A publication stores only the keys that it adds, changes or withdraws.
_KEYS = pa.schema(
    dict.fromkeys(("section", "key", "zeroed_text", "submit_host", "vo"), pa.string())
    | {"digest": pa.uint32(), "jobs": pa.int64(), "hepspec_hours": pa.float64()}
    | {"is_withdrawn": pa.bool_()}
)


class PublishedKeys:
    def __init__(self, month: Month, queries: QuerySession) -> None:
        """Supplies the keys of every publication of the month to the models."""
        self._month = month
        self._queries = queries
        entries = [e for e in read_entries(month.warehouse, "publish") if e.subject == month.name]
        self._completed = {entry.details.get("completes") for entry in entries}
        self.publications = [entry for entry in entries if _ATTACHMENT in entry.attachments]
        self._buffer = pa.BufferOutputStream()
        self._writer = pq.ParquetWriter(self._buffer, _KEYS, compression="zstd")
        root = month.warehouse.root
        rows, paths = [], []
        for entry in self.publications:
            path = entry.checked_path(month.warehouse, _ATTACHMENT)
            is_complete = entry.number in self._completed
            rows.append(
                {
                    "publication": entry.number,
                    "file_name": Path(path).name,
                    "is_complete": is_complete,
                }
            )
            paths.append(path)
        queries.supply("publications", rows)
        queries.supply_files("published_keys", root, paths)

    @property
    def was_interrupted(self) -> bool:
        return bool(self.publications) and self.publications[-1].number not in self._completed

    def note_changes(self) -> None:
        """Take the present section's changes into the coming publication."""
        self._writer.write_table(self._queries.table("apel_changed_keys").cast(_KEYS))

    @contextmanager
    def publishing(self, details: Mapping[str, Any]) -> Iterator[None]:
        """Remember the noted keys, and once the block succeeds, that they were handed over."""
        warehouse, name = self._month.warehouse, self._month.name
        self._writer.close()
        keys = {_ATTACHMENT: self._buffer.getvalue().to_pybytes()}
        entry = append_entry(warehouse, "publish", name, details=details, attachments=keys)
        yield
        append_entry(warehouse, "publish", name, details={"completes": entry.number})
