"""Groups a block's lines into records, and notices those that a torn write may have merged."""

from bisect import bisect

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from condor_ledger.ads import torn
from condor_ledger.ads.blocks import Block
from condor_ledger.ads.fields import COPIED_FROM_MACHINE
from condor_ledger.ads.lines import Lines, Role

_MAX_CELLS = 2**23
_MAX_RECORDS = 2**15

Numbers = NDArray[np.int64]


def _per_record(lines: NDArray[np.integer], ends: Numbers) -> Numbers:
    """How many of these lines, in order, each record has."""
    return np.diff(np.searchsorted(lines, ends), prepend=0)


class Layout:
    """Which record each line belongs to, and which line has the last word on each name."""

    def __init__(self, block: Block, lines: Lines) -> None:
        self.lines = lines
        self.left_out = np.flatnonzero(lines.role != Role.ATTRIBUTE)
        self.ends: Numbers = (
            self.left_out[lines.role[self.left_out] == Role.BANNER] + 1
            if block.ends is None
            else np.searchsorted(lines.source_offsets, block.ends)
        )
        self.starts = np.append(0, self.ends[:-1])

    def is_too_wide(self) -> bool:
        records = len(self.ends)
        return records > _MAX_RECORDS or 1 < records > _MAX_CELLS / len(self.lines.names)

    def scatter(self) -> None:
        lines, records, width = self.lines, len(self.ends), len(self.lines.names)
        self.counts = self.ends - self.starts - _per_record(self.left_out, self.ends)
        malformed = self.left_out[lines.role[self.left_out] == Role.MALFORMED]
        self.is_suspect = _per_record(malformed, self.ends) > 0
        attributes = np.flatnonzero(lines.role[: self.ends[-1]] == Role.ATTRIBUTE)
        name = lines.name.take(attributes)
        cell = np.repeat(np.arange(records) * width, self.counts)
        cell += name
        self.cells = np.full((records, width), -1, np.int32)
        self.cells.ravel()[cell] = attributes

        # The schedd sorts names, so an ad that starts again from A follows a torn one.
        falls = np.flatnonzero(cell[1:] < cell[:-1]) + 1
        falls = falls[
            lines.spelling_rank(attributes[falls]) < lines.spelling_rank(attributes[falls - 1])
        ]
        is_nearly_sorted = _per_record(attributes[falls], self.ends) <= 3
        restarted = cell[falls[name[falls] < bisect(lines.names, "c")]] // width
        self.is_suspect[restarted] |= is_nearly_sorted[restarted]
        firsts = np.unique(name[(np.cumsum(self.counts) - self.counts)[self.counts > 0]])
        for glued in torn.glued_names(lines.spellings, [lines.names[n] for n in firsts[:20]]):
            self.is_suspect |= self.cells[:, lines.number_of.get(glued, 0)] >= 0
        if np.count_nonzero(self.cells >= 0) < len(cell):
            self._keep_last_of_repeats(cell, attributes, is_nearly_sorted)

    def _keep_last_of_repeats(
        self, cell: Numbers, attributes: Numbers, is_nearly_sorted: NDArray[np.bool_]
    ) -> None:
        np.maximum.at(self.cells.ravel(), cell, attributes.astype(np.int32))
        overruled = attributes[self.cells.ravel()[cell] != attributes]
        # Old versions repeat attributes all over an ad; a torn write repeats the ad's start.
        is_identity = np.array([name in torn.IDENTITY for name in self.lines.names])
        self.is_suspect |= (
            _per_record(overruled[is_identity[self.lines.name[overruled]]], self.ends) > 0
        )
        self.is_suspect |= (_per_record(overruled, self.ends) > 0) & is_nearly_sorted
        self.counts -= _per_record(overruled, self.ends)
        self.left_out = np.union1d(self.left_out, overruled)

    def machine_attributes(self) -> pa.Array:
        names = self.lines.names
        copied = self.cells[:, [n for n, x in enumerate(names) if COPIED_FROM_MACHINE.fullmatch(x)]]
        return self.lines.join(copied[copied >= 0], (copied >= 0).sum(axis=1))
