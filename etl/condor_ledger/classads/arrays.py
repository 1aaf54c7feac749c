"""Moves between Arrow's and NumPy's views of the same memory."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Positions = NDArray[np.int32]
Numbers = NDArray[np.integer]


def flags_of(mask: pa.Array) -> Flags:
    return np.asarray(mask.to_numpy(zero_copy_only=False), dtype=np.bool_)


def offsets_of(strings: pa.Array) -> Positions:
    return np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1, strings.offset * 4)


def bytes_of(strings: pa.Array) -> memoryview:
    return memoryview(strings.buffers()[2] or b"")[: offsets_of(strings)[-1]]


def strings_over(data: pa.Buffer | None, offsets: Positions) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), data or pa.py_buffer(b"")]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def byte_ranges(data: pa.Buffer, starts: Numbers, ends: Numbers) -> pa.Array:
    """A copy of these byte ranges of the data, which must be in order."""
    offsets = np.zeros(max(2 * len(starts), 1), np.int32)
    if len(starts):
        offsets[0::2], offsets[1::2] = starts, ends
    return picked(strings_over(data, offsets), np.arange(0, 2 * len(starts), 2, dtype=np.int32))


def picked(values: pa.Array, indices: Numbers, is_present: Flags | None = None) -> pa.Array:
    """The values at indices that are known to exist; null where one is not present."""
    validity = None
    if is_present is not None and not is_present.all():
        validity = pa.py_buffer(np.packbits(is_present, bitorder="little"))
    buffers = [validity, pa.py_buffer(np.ascontiguousarray(indices, np.int32))]
    chosen = pa.Array.from_buffers(pa.int32(), len(indices), buffers)
    return pc.take(values, chosen, boundscheck=False)


def joined(strings: pa.Array, ends: Numbers) -> pa.Array:
    """The strings up to each of `ends`, as one. Nothing is copied."""
    return strings_over(strings.buffers()[2], offsets_of(strings).take(np.append(0, ends)))


def ranges(starts: Numbers, counts: Numbers) -> Positions:
    """`counts[i]` numbers from each of `starts`, one range after the other."""
    shifts = (starts - (np.cumsum(counts) - counts)).astype(np.int32)
    numbers: Positions = np.repeat(shifts, counts)
    numbers += np.arange(len(numbers), dtype=np.int32)
    return numbers


def count_up_to(numbers: Numbers, ends: Numbers) -> NDArray[np.intp]:
    """How many of these sorted numbers lie between each end and the one before it."""
    return np.diff(np.searchsorted(numbers, ends.astype(numbers.dtype)), prepend=0)
