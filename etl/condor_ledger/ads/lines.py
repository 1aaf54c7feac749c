"""A block's lines as arrays over its bytes: each one's name, role and value, with nothing copied."""

import re
from enum import IntEnum
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from condor_ledger.ads.secrets import Scrubber, scrub_values
from condor_ledger.text import decode

ATTRIBUTE_NAME = re.compile(r"[A-Za-z_][\w.]*|'[^']+'")
# Outside strings and nested ads, an equals sign can only be part of a comparison.
WELL_FORMED_VALUE = r'^(?:"(?:[^"]|\\")*"|\[.*\]|[^"=[]|[=!<>]=|=[?!]=)*$'
_SHORTEST_SECRET_BYTES = 12
# Small enough for the comparisons of one scan to stay in the processor's cache.
_SCAN_BYTES = 2**18
_NEWLINE, _EQUALS, _SPACE, _QUOTE = b'\n= "'

Positions = NDArray[np.int32]


class Role(IntEnum):
    ATTRIBUTE = 0
    BANNER = 1
    IGNORED = 2
    MALFORMED = 3


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role:
    """What a line is, judged by the text before its first equals sign."""
    if name.startswith("***"):
        return Role.MALFORMED if name.startswith("*** Warning") else Role.BANNER
    if name.startswith(("#", "-- ")):
        return Role.IGNORED
    return Role.ATTRIBUTE if ATTRIBUTE_NAME.fullmatch(name) else Role.MALFORMED


def flags_of(mask: pa.Array) -> NDArray[np.bool_]:
    return np.asarray(mask.to_numpy(zero_copy_only=False), dtype=np.bool_)


def offsets_of(strings: pa.Array) -> Positions:
    return np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1, strings.offset * 4)


def strings_over(data: pa.Buffer | None, offsets: Positions) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), data or pa.py_buffer(b"")]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def _interleaved(starts: Positions, ends: Positions) -> Positions:
    """Offsets whose even strings are these stretches, and whose odd ones lie between them."""
    offsets = np.zeros(max(2 * len(starts), 1), np.int32)
    if len(starts):
        offsets[0::2], offsets[1::2] = starts, ends
    return offsets


def _separators(octets: NDArray[np.uint8]) -> Positions:
    """Where each line end and each equals sign stands."""
    found = [np.empty(0, np.int32)]
    for start in range(0, len(octets), _SCAN_BYTES):
        piece = octets[start : start + _SCAN_BYTES]
        is_separator = piece == _NEWLINE
        is_separator |= piece == _EQUALS
        found.append(np.add(is_separator.nonzero()[0], start, dtype=np.int32, casting="unsafe"))
    return np.concatenate(found)


def _tidied(lines: pa.Array) -> pa.Array:
    """The same lines as the schedd would write them: UTF-8, `Name = value`, and a bare newline."""
    encoded = lines.view(pa.binary()).dictionary_encode()
    text = encoded.dictionary.view(pa.string())
    is_other = pc.invert(pc.string_is_ascii(text))
    # A byte order mark can stand before any line of files that were joined with cat.
    others = [decode(x).lstrip("\ufeff") for x in encoded.dictionary.filter(is_other).to_pylist()]
    text = pc.replace_with_mask(text, is_other, pa.array(others, pa.string()))
    halves = pc.split_pattern(text, "=", max_splits=1)
    trimmed = pa.ListArray.from_arrays(halves.offsets, pc.ascii_trim_whitespace(halves.values))
    return pc.binary_join_element_wise(pc.binary_join(trimmed, " = "), "\n", "").take(
        encoded.indices
    )


def _bytes_of(strings: pa.Array) -> memoryview:
    return memoryview(strings.buffers()[2])[: offsets_of(strings)[-1]]


class Lines:
    """The arrays have one item for each line. Values hold no secret."""

    def __init__(self, data: bytes | memoryview, scrubber: Scrubber) -> None:
        self._scrubber = scrubber
        self._locate(data)
        # Tidying and scrubbing keep every line, but move it.
        self.source_offsets = self.offsets
        if not self._name_lines():
            self._locate(_bytes_of(_tidied(self.texts)))
            self._name_lines()
        if (scrubbed := self._inspect_values()) is not None:
            self._locate(_bytes_of(scrubbed))

    def _locate(self, data: bytes | memoryview) -> None:
        self._buffer = pa.py_buffer(data)
        self._octets = np.frombuffer(data, np.uint8)
        separators = _separators(self._octets)
        line_ends = np.flatnonzero(self._octets.take(separators) == _NEWLINE)
        firsts = np.zeros(len(line_ends), np.intp)
        np.add(line_ends[:-1], 1, out=firsts[1:])
        self._equals_signs = line_ends - firsts
        self._ends: Positions = separators.take(line_ends)
        self._name_ends: Positions = separators.take(firsts)
        self.offsets = np.zeros(len(line_ends) + 1, np.int32)
        np.add(self._ends, 1, out=self.offsets[1:])
        self.texts = strings_over(self._buffer, self.offsets)
        self._value_starts: Positions = np.minimum(self._name_ends + 2, self._ends)
        self._values = strings_over(self._buffer, _interleaved(self._value_starts, self._ends))
        self.first_octets = self._octets.take(self._value_starts)

    def _name_lines(self) -> bool:
        """Give each line its name and role. False if the text needs tidying first."""
        try:
            strings_over(self._buffer, self.offsets[[0, -1]]).validate(full=True)
        except pa.ArrowInvalid:
            return False
        offsets = _interleaved(self.offsets[:-1], self._name_ends)
        # Every second string is the rest of a line, and is passed over as null.
        is_name = np.full(len(offsets) // 8 + 1, 0b01010101, np.uint8)
        buffers = [pa.py_buffer(is_name), pa.py_buffer(offsets), self._buffer]
        spelled = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers).dictionary_encode()
        spelling = np.frombuffer(spelled.indices.buffers()[1] or b"", np.int32, len(spelled))[::2]
        self._spelling = spelling.astype(np.intp)

        written = spelled.dictionary.to_pylist()
        spellings = [name.strip().lstrip("\ufeff") for name in written]
        self.spellings = spellings
        roles = [role_of(name) if name else Role.IGNORED for name in spellings]
        pairs = list(zip(spellings, roles, strict=True))
        lowered = [name.lower() if role == Role.ATTRIBUTE else "" for name, role in pairs]
        # Sorted, so that a fall in the number shows where a sorted ad starts again.
        self.names = sorted({"", *lowered})
        self.number_of = {name: number for number, name in enumerate(self.names)}
        self.name = np.array([self.number_of[n] for n in lowered], np.int32).take(self._spelling)
        self._spelling_rank = np.argsort(np.argsort(np.array(spellings, object)))
        self._is_dropped = np.array(
            [bool(n) and self._scrubber.drops(n) for n in lowered], np.bool_
        )
        self.role = np.array(roles, np.int8).take(self._spelling)
        if "" in spellings:
            is_nameless = np.array([not name for name in spellings]).take(self._spelling)
            self.role[is_nameless & (self._equals_signs > 0)] = Role.MALFORMED

        self._last_octets = self._octets.take(self._ends - 1)
        is_spaced = self._octets.take(self._value_starts - 1) == _SPACE
        is_spaced &= (self.first_octets > _SPACE) & (self._last_octets > _SPACE)
        return bool((is_spaced | (self.role != Role.ATTRIBUTE)).all()) and all(
            text == f"{name} " or not name
            for text, (name, role) in zip(written, pairs, strict=True)
            if role == Role.ATTRIBUTE
        )

    def _inspect_values(self) -> pa.Array | None:
        """Mark cut values and dropped attributes. Returns new lines if a value held a secret."""
        is_attribute = self.role == Role.ATTRIBUTE
        size = self._ends - self._value_starts
        is_dropped = self._is_dropped.take(self._spelling)
        is_doubtful = (self.first_octets == _QUOTE) & ((self._last_octets != _QUOTE) | (size == 1))
        is_wordy = (size >= _SHORTEST_SECRET_BYTES) & (self.first_octets - ord("0") > 9)
        chosen = np.flatnonzero(is_attribute & (is_doubtful | is_wordy | (self._equals_signs > 1)))
        encoded = self.values(chosen).dictionary_encode()
        distinct, entry = encoded.dictionary, encoded.indices.to_numpy()

        is_unsure = flags_of(pc.match_substring(distinct, " = ")).copy()
        is_unsure[entry[is_doubtful[chosen]]] = True
        is_cut = is_unsure.copy()
        is_cut[is_unsure] = ~flags_of(
            pc.match_substring_regex(distinct.filter(is_unsure), WELL_FORMED_VALUE)
        )
        self.role[is_dropped] = Role.IGNORED
        self.role[chosen[is_cut[entry]]] = Role.MALFORMED
        self.role[is_attribute & (size == 0) & ~is_dropped] = Role.MALFORMED

        scrubbed = scrub_values(distinct)
        if scrubbed is distinct:
            return None
        is_changed = flags_of(pc.not_equal(scrubbed, distinct))[entry] & ~is_dropped[chosen]
        changed = chosen[is_changed]
        if not len(changed):
            return None
        heads = _interleaved(self.offsets[changed], self._value_starts[changed])
        names = strings_over(self._buffer, heads).take(np.arange(0, len(heads), 2))
        patches = pc.binary_join_element_wise(names, scrubbed.take(entry[is_changed]), "\n", "")
        is_patched = np.zeros(len(self.texts), np.bool_)
        is_patched[changed] = True
        return pc.replace_with_mask(self.texts, pa.array(is_patched), patches)

    def spelling_rank(self, lines: NDArray[np.integer]) -> NDArray[np.intp]:
        """Each line's place in an order that regards case, as some versions' does."""
        return np.asarray(self._spelling_rank[self._spelling[lines]], np.intp)

    def values(self, lines: NDArray[np.integer]) -> pa.Array:
        """The values of these lines; null for -1."""
        is_absent = lines < 0
        indices = pa.array(lines * 2, mask=is_absent if is_absent.any() else None)
        return pc.take(self._values, indices, boundscheck=False)

    def join(self, lines: NDArray[np.integer], counts: NDArray[np.integer]) -> pa.Array:
        """One text per record, from each record's next `counts[i]` of these lines."""
        taken = pc.take(self.texts, lines, boundscheck=False)
        return strings_over(taken.buffers()[2], offsets_of(taken)[np.append(0, np.cumsum(counts))])

    def join_without(self, left_out: NDArray[np.integer], ends: NDArray[np.integer]) -> pa.Array:
        """One text per record, given where each ends. Copies runs of lines, which is quicker."""
        starts = self.offsets[np.append(0, left_out + 1)]
        stops = self.offsets[np.append(left_out, len(self.texts))]
        runs = strings_over(self._buffer, _interleaved(starts, stops))
        taken = pc.take(runs, np.arange(0, len(runs), 2), boundscheck=False)
        skipped = np.append(0, np.cumsum(starts[1:] - stops[:-1]))
        offsets = np.append(0, self.offsets[ends] - skipped[np.searchsorted(left_out, ends)])
        return strings_over(taken.buffers()[2], offsets.astype(np.int32))
