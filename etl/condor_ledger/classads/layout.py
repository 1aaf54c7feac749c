"""A block's records: where each starts, and which of its lines holds which attribute."""

import numpy as np
import pyarrow as pa

from condor_ledger.classads.arrays import Numbers, Positions
from condor_ledger.classads.blocks import Block
from condor_ledger.classads.fields import COPIED_FROM_MACHINE
from condor_ledger.classads.inspection import Inspection
from condor_ledger.classads.lines import Lines
from condor_ledger.classads.secrets import Scrubber
from condor_ledger.classads.shapes import Shapes

_MAX_CELLS = 2**23
_MAX_RECORDS = 2**15


class Layout:
    """Its lines are tidy, and their values hold no secret."""

    def __init__(self, block: Block, scrubber: Scrubber) -> None:
        self._block, self._scrubber = block, scrubber
        lines = Lines(block.data)
        # Tidying and scrubbing keep every line, but move it.
        self.source_offsets = lines.offsets
        inspection = self._inspect(lines) if lines.is_utf8() else None
        if not (inspection and inspection.is_tidy and self.shapes.is_tidy):
            inspection = self._inspect(lines := lines.tidied())
        self.lines, cut = inspection.findings()
        if len(cut):
            self.shapes: Shapes = Shapes(lines, self.ends, scrubber, cut)

    def _inspect(self, lines: Lines) -> Inspection:
        if self._block.ends is None:
            # What follows the last banner is a record too, so that no line goes unseen.
            self.ends: Numbers = np.union1d(lines.banners() + 1, [len(lines)])
        else:
            self.ends = np.searchsorted(self.source_offsets, self._block.ends)
        self.starts = np.append(0, self.ends[:-1])
        self.shapes = Shapes(lines, self.ends, self._scrubber)
        return Inspection(lines, self.shapes)

    def is_too_wide(self) -> bool:
        records = len(self.ends)
        return records > _MAX_RECORDS or 1 < records > _MAX_CELLS / len(self.shapes.names)

    def scatter(self) -> None:
        self.shapes.scatter()
        self.counts = self.shapes.counts[self.shapes.of_record]
        self.is_suspect = self.shapes.is_suspect[self.shapes.of_record]

    def lines_of(self, names: list[int]) -> Positions:
        """For each record, the lines of these names; negative where it has none."""
        lines: Positions = self.shapes.cells[:, names].take(self.shapes.of_record, axis=0)
        lines += self.starts.astype(np.int32)[:, np.newaxis]
        return lines

    def texts(self) -> pa.Array:
        return self.lines.join_without(self.shapes.left_out(), self.ends)

    def machine_attributes(self) -> pa.Array:
        names = self.shapes.names
        copied = [n for n, name in enumerate(names) if COPIED_FROM_MACHINE.fullmatch(name)]
        return self.lines.join(self.lines_of(copied))
