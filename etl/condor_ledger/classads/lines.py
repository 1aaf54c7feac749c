"""A block's lines as arrays over its bytes: where each one's head and value lie, with no copy.

A head is `Name = `: all up to the first equals sign and one byte more, or else the whole line.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from condor_ledger.classads import arrays
from condor_ledger.classads.arrays import Numbers, Positions
from condor_ledger.classads.syntax import Role, read_head
from condor_ledger.text import decode

# Small enough for the comparisons of one scan to stay in the processor's cache.
_SCAN_BYTES = 2**18
_WORD_BITS = 64
_ALL_BITS = ~np.uint64(0)
_NEWLINE, _EQUALS, _STAR = b"\n=*"

Octets = NDArray[np.uint8]


def _scan(octets: Octets) -> tuple[Octets, Octets, bool]:
    """Bitmaps of the line ends and of the equals signs, and whether all is ASCII."""
    is_ascii = True
    bitmaps = np.zeros((2, (len(octets) // _WORD_BITS + 2) * 8), np.uint8)
    for start in range(0, len(octets), _SCAN_BYTES):
        piece = octets[start : start + _SCAN_BYTES]
        for bitmap, wanted in zip(bitmaps, (_NEWLINE, _EQUALS), strict=True):
            packed = np.packbits(piece == wanted, bitorder="little")
            bitmap[start // 8 : start // 8 + len(packed)] = packed
        is_ascii &= bool(piece.max() < 128)
    return bitmaps[0], bitmaps[1], is_ascii


def _set_bits(bitmap: Octets) -> Positions:
    found = (bitmap != 0).nonzero()[0]
    bits = bitmap.take(found)
    below = bits - 1
    if (bits & below).any():
        return np.unpackbits(bitmap, bitorder="little").view(bool).nonzero()[0].astype(np.int32)
    positions: Positions = np.left_shift(found, 3, dtype=np.int32, casting="unsafe")
    positions += np.bitwise_count(below)
    return positions


class Lines:
    """The arrays have one item for each line."""

    def __init__(self, data: bytes | memoryview) -> None:
        self._buffer = pa.py_buffer(data)
        self.octets = np.frombuffer(data, np.uint8)
        newlines, equals_signs, self._is_ascii = _scan(self.octets)
        self.ends = _set_bits(newlines)
        self.offsets = np.zeros(len(self.ends) + 1, np.int32)
        np.add(self.ends, 1, out=self.offsets[1:])
        self.texts = arrays.strings_over(self._buffer, self.offsets)
        self.value_starts = self._head_ends(equals_signs)
        self.value_sizes: Positions = self.ends - self.value_starts
        self.first_octets = self.octets.take(self.value_starts, mode="clip")
        # Three strings for each line: its head, its value and its end.
        thirds = np.empty(3 * len(self.ends) + 1, np.int32)
        thirds[0::3], thirds[1::3] = self.offsets, self.value_starts
        thirds[2::3] = np.maximum(self.ends, self.value_starts)
        self._thirds = arrays.strings_over(self._buffer, thirds)

    def _head_ends(self, equals_signs: Octets) -> Positions:
        """Also notes the lines that may have an equals sign in their value."""
        starts = self.offsets[:-1]
        sizes = self.ends - starts
        # The bits of each line's first 64 bytes. NumPy makes 0 of a shift by 64.
        words, word = equals_signs.view("<u8"), np.right_shift(starts, 6, dtype=np.intp)
        skipped = starts.astype(np.uint8) & 63
        window = words.take(word)
        window >>= skipped
        window |= words[1:].take(word) << (_WORD_BITS - skipped)
        window &= ~(_ALL_BITS << np.minimum(sizes, _WORD_BITS).astype(np.uint8))
        signs, is_long = np.bitwise_count(window), sizes > _WORD_BITS
        self.may_have_more_equals = (signs > 1) | is_long
        # That leaves the bits up to the first sign, or all 64.
        window ^= window - np.uint64(1)
        head_sizes = np.minimum(np.bitwise_count(window), sizes, dtype=np.int32)
        far = np.flatnonzero((signs == 0) & is_long)
        if len(far):
            found = pc.find_substring(self.texts.view(pa.binary()).take(far), "=").to_numpy()
            head_sizes[far] = np.where(found < 0, sizes[far], found + 1)
        head_sizes += starts
        head_sizes += 1
        return np.asarray(head_sizes, np.int32)

    def __len__(self) -> int:
        return len(self.ends)

    def is_utf8(self) -> bool:
        try:
            if not self._is_ascii:
                arrays.strings_over(self._buffer, self.offsets[[0, -1]]).validate(full=True)
        except pa.ArrowInvalid:
            return False
        return True

    def tidied(self) -> "Lines":
        """The same lines as the schedd would write them: UTF-8, `Name = value`, a bare newline."""
        encoded = self.texts.view(pa.binary()).dictionary_encode()
        text = encoded.dictionary.view(pa.string())
        is_other = pc.invert(pc.string_is_ascii(text))
        # A byte order mark can stand before any line of files that were joined with cat.
        raw = encoded.dictionary.filter(is_other).to_pylist()
        others = [decode(line).lstrip("\ufeff") for line in raw]
        text = pc.replace_with_mask(text, is_other, pa.array(others, pa.string()))
        halves = pc.split_pattern(text, "=", max_splits=1)
        trimmed = pa.ListArray.from_arrays(halves.offsets, pc.ascii_trim_whitespace(halves.values))
        whole = pc.binary_join_element_wise(pc.binary_join(trimmed, " = "), "\n", "")
        return Lines(arrays.bytes_of(whole.take(encoded.indices)))

    def with_values(self, lines: Numbers, values: pa.Array) -> "Lines":
        """The same lines, with other values in some."""
        is_patched = np.zeros(len(self), np.bool_)
        is_patched[lines] = True
        patches = pc.binary_join_element_wise(self.heads(lines).view(pa.string()), values, "\n", "")
        patched = pc.replace_with_mask(self.texts, pa.array(is_patched), patches)
        return Lines(arrays.bytes_of(patched))

    def banners(self) -> Numbers:
        # As signed bytes, spaces and a byte order mark also come before the star.
        early = np.flatnonzero(self.octets.take(self.offsets[:-1]).view(np.int8) <= _STAR)
        heads = self.heads(early).dictionary_encode()
        is_banner = [read_head(head)[1] == Role.BANNER for head in heads.dictionary.to_pylist()]
        return early.compress(np.array(is_banner, np.bool_)[heads.indices.to_numpy()])

    def heads(self, lines: Numbers | None = None) -> pa.Array:
        """As bytes, since a head can end in the middle of a letter."""
        thirds = np.arange(0, 3 * len(self), 3, dtype=np.int32) if lines is None else lines * 3
        return arrays.picked(self._thirds, thirds).view(pa.binary())

    def values(self, lines: Numbers) -> pa.Array:
        """The values of these lines; null for a negative number."""
        lines = lines.ravel()
        return arrays.picked(self._thirds, lines * 3 + 1, lines >= 0)

    def join(self, lines: Numbers) -> pa.Array:
        """One text for each row of line numbers, of which the negative ones are passed over."""
        is_present = lines >= 0
        taken = arrays.picked(self.texts, lines[is_present])
        return arrays.joined(taken, np.cumsum(is_present.sum(axis=1)))

    def join_without(self, left_out: Numbers, ends: Numbers) -> pa.Array:
        """One text per record, given where each ends. Copies runs of lines, which is quicker."""
        starts = self.offsets[np.append(0, left_out + 1)]
        stops = self.offsets[np.append(left_out, len(self))]
        taken = arrays.byte_ranges(self._buffer, starts, stops)
        skipped = np.append(0, np.cumsum(starts[1:] - stops[:-1]))
        offsets = np.append(0, self.offsets[ends] - skipped[np.searchsorted(left_out, ends)])
        return arrays.strings_over(taken.buffers()[2], offsets.astype(np.int32))
