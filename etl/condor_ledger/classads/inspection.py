"""What a block needs around its scan: valid UTF-8 before it, and a look at doubtful values after."""

from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.classads.blocks import Block
from condor_ledger.classads.scanner import Scan
from condor_ledger.classads.secrets import scrub_values
from condor_ledger.classads.syntax import WELL_FORMED_VALUE
from condor_ledger.text import decode


def in_utf8(block: Block) -> Block:
    if block.is_known_as_ascii:
        return block
    bounds = pa.py_buffer(np.array([0, len(block.data)], np.int64))
    try:
        buffers = [None, bounds, pa.py_buffer(block.data)]
        pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except pa.ArrowInvalid:
        spans = pairwise([0, *(block.ends or [len(block.data)])])
        texts = [decode(bytes(block.data[start:end])).encode() for start, end in spans]
        ends = block.ends and list(accumulate(map(len, texts)))
        return replace(block, data=b"".join(texts), ends=ends)
    return block


class Inspection:
    """Each distinct value is looked at once."""

    def __init__(self, scan: Scan) -> None:
        self._outputs = scan.outputs
        encoded = scan.outputs["doubtful_value"].dictionary_encode()
        self._values, self._value_of = encoded.dictionary, encoded.indices

    def records_with_cut_values(self) -> list[int]:
        is_unsure = pc.or_(
            pc.match_substring_regex(self._values, ' = |^"$'),
            pc.and_not(pc.starts_with(self._values, '"'), pc.ends_with(self._values, '"')),
        )
        if not is_unsure.true_count:
            return []
        unsure = pc.if_else(is_unsure, self._values, None)
        is_cut = pc.invert(pc.match_substring_regex(unsure, WELL_FORMED_VALUE))
        return list(
            self._outputs["doubtful_record"].filter(is_cut.take(self._value_of)).to_pylist()
        )

    def without_secrets(self, block: Block) -> Block | None:
        """The same lines with other values, or None if no value holds a secret."""
        scrubbed = scrub_values(self._values)
        rows = pc.indices_nonzero(pc.not_equal(scrubbed, self._values).take(self._value_of))
        if not len(rows):
            return None
        starts = self._outputs["doubtful_offset"].take(rows).to_numpy()
        sizes = pc.binary_length(self._outputs["doubtful_value"].take(rows)).to_numpy()
        patches = scrubbed.take(self._value_of.take(rows)).cast(pa.binary()).to_pylist()
        pieces, copied = [], 0
        for start, size, patch in zip(starts.tolist(), sizes.tolist(), patches, strict=True):
            pieces += [block.data[copied:start], patch]
            copied = start + size
        growth = np.append(0, np.cumsum(np.array(list(map(len, patches))) - sizes))
        ends = block.ends and (block.ends + growth[np.searchsorted(starts, block.ends)]).tolist()
        return replace(block, data=b"".join([*pieces, block.data[copied:]]), ends=ends)
