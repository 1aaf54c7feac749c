"""Which records a stream has stored already. Only the days in question are ever read."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from condor_ledger.ledger.format_1 import hashes_by_kind
from condor_ledger.ledger.kinds import KINDS
from condor_ledger.ledger.reader import read_records
from condor_ledger.storage.files import require_checksum
from condor_ledger.storage.warehouse import Warehouse

Hashes = NDArray[np.uint64]
_SECONDS_PER_DAY = 86_400


def _by_day(records: pa.Table) -> list[tuple[int, NDArray[np.intp], Hashes]]:
    """For each day: its rows and their hashes."""
    dates = records["record_date"].to_numpy()
    days = dates // _SECONDS_PER_DAY
    order = np.argsort(days, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(days[order])) + 1)
    hashes = hashes_by_kind(records)
    return [(int(days[rows[0]]), rows, hashes[rows]) for rows in groups if len(rows)]


class KnownRecords:
    """Equal texts have equal dates, so a record is compared with those of its own day alone."""

    def __init__(self, warehouse: Warehouse, files: pa.Table) -> None:
        self._warehouse = warehouse
        counted = [name for name, kind in KINDS.items() if kind.is_counted]
        self._files = files.filter(pc.is_in(files["kind"], pa.array(counted)))
        self._file_days = pc.list_flatten(self._files["days"]).cast(pa.int32()).to_numpy()
        self._file_of_day = pc.list_parent_indices(self._files["days"]).to_numpy()
        self._is_read = np.zeros(len(self._files), np.bool_)
        self._sorted_hashes: dict[int, Hashes] = defaultdict(lambda: np.empty(0, np.uint64))

    def admit(self, records: pa.Table) -> NDArray[np.bool_]:
        """Which of these records are new. From now on they are known."""
        groups = _by_day(records)
        self._read_days([day for day, _, _ in groups])
        is_new = np.zeros(len(records), np.bool_)
        for day, rows, hashes in groups:
            distinct, firsts = np.unique(hashes, return_index=True)
            known = self._sorted_hashes[day]
            is_unseen = np.searchsorted(known, distinct) == np.searchsorted(
                known, distinct, "right"
            )
            is_new[rows[firsts[is_unseen]]] = True
            self._remember(day, distinct[is_unseen])
        return is_new

    def _remember(self, day: int, hashes: Hashes) -> None:
        merged = np.concatenate([self._sorted_hashes[day], hashes])
        self._sorted_hashes[day] = np.sort(merged, kind="stable")

    def _read_days(self, days: list[int]) -> None:
        needed = np.unique(self._file_of_day[np.isin(self._file_days, days)])
        for number in needed[~self._is_read[needed]].tolist():
            (file,) = self._files.select(["path", "kind", "sha256"]).slice(number, 1).to_pylist()
            require_checksum(self._warehouse.root / file["path"], file["sha256"])
            for stored in read_records(self._warehouse, file, ["kind", "record_date", "ad_hash"]):
                for day, _, hashes in _by_day(stored):
                    self._remember(day, np.sort(hashes))
        self._is_read[needed] = True
