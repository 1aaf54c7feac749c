"""A block's lines, dictionary-encoded. Most lines repeat, so each distinct one is split once."""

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


def offsets_of(strings: pa.Array) -> NDArray[np.int32]:
    return np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1, strings.offset * 4)


def _as_text(lines: pa.Array) -> pa.Array:
    text = lines.view(pa.string())
    is_other = pc.invert(pc.string_is_ascii(text))
    if not is_other.true_count:
        return text
    # A byte order mark can stand before any line of files that were joined with cat.
    decoded = [decode(line).lstrip("\ufeff") for line in lines.filter(is_other).to_pylist()]
    return pc.replace_with_mask(text, is_other, pa.array(decoded, pa.string()))


class Lines:
    """`entry` maps each line to its distinct entry; the other arrays have one item per entry."""

    def __init__(self, data: bytes | memoryview, scrubber: Scrubber) -> None:
        line_ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        self.offsets = np.zeros(len(line_ends) + 1, np.int32)
        np.add(line_ends, 1, out=self.offsets[1:], casting="unsafe")
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(data)]
        encoded = pa.Array.from_buffers(pa.binary(), len(line_ends), buffers).dictionary_encode()
        self.entry: NDArray[np.int32] = encoded.indices.to_numpy()
        self.trimmed = pc.ascii_trim_whitespace(_as_text(encoded.dictionary))
        self._split(scrubber)

    def _split(self, scrubber: Scrubber) -> None:
        halves = pc.split_pattern(self.trimmed, "=", max_splits=1)
        starts = halves.offsets.to_numpy()
        has_value = np.diff(starts) == 2
        spelled = halves.values.take(starts[:-1]).dictionary_encode()
        spelling = spelled.indices.to_numpy()
        values = pc.ascii_ltrim_whitespace(halves.values.take(starts[1:] - 1))

        spellings = [name.rstrip() for name in spelled.dictionary.to_pylist()]
        roles = np.array([role_of(name) for name in spellings], np.int8)
        lowered = [
            name.lower() if role == Role.ATTRIBUTE else ""
            for name, role in zip(spellings, roles.tolist(), strict=True)
        ]
        # Sorted, so that a fall in the number shows where a sorted ad starts again.
        self.names = sorted(set(lowered))
        self.number_of = {name: number for number, name in enumerate(self.names)}
        self.name = np.array([self.number_of[name] for name in lowered], np.int32)[spelling]
        # Some versions sort with regard to case.
        self.spelling_rank = np.argsort(np.argsort(np.array(spellings, object)))[spelling]

        value_bytes = np.diff(offsets_of(values))
        self.role = roles[spelling]
        self.role[(self.role == Role.ATTRIBUTE) & ~(has_value & (value_bytes > 0))] = Role.MALFORMED
        self.role[np.diff(offsets_of(self.trimmed)) == 0] = Role.IGNORED
        self.is_quoted = flags_of(pc.starts_with(values, '"'))
        is_doubtful = self.is_quoted & ~flags_of(pc.ends_with(values, '"'))
        is_doubtful |= flags_of(pc.match_substring(values, " = "))
        doubtful = np.flatnonzero(is_doubtful & (self.role == Role.ATTRIBUTE))
        is_well_formed = flags_of(
            pc.match_substring_regex(values.take(doubtful), WELL_FORMED_VALUE)
        )
        self.role[doubtful[~is_well_formed]] = Role.MALFORMED
        is_dropped = np.array([scrubber.drops(name) for name in self.names])[self.name]
        self.role[is_dropped & (self.role == Role.ATTRIBUTE)] = Role.IGNORED

        may_hold_secret = (self.role == Role.ATTRIBUTE) & (value_bytes >= _SHORTEST_SECRET_BYTES)
        long_values = values.filter(may_hold_secret)
        scrubbed = scrub_values(long_values)
        if scrubbed is not long_values:
            values = pc.replace_with_mask(values, pa.array(may_hold_secret), scrubbed)
        self.values = values
        prefixes = pa.array([f"{name} = " for name in spellings], pa.string()).take(spelling)
        self.canonical = pc.binary_join_element_wise(prefixes, values, "\n", "")

    def join(self, entries: NDArray[np.int32], counts: NDArray[np.int64]) -> pa.Array:
        """One text per record, from each record's next `counts[i]` entries."""
        taken = pc.take(self.canonical, entries, boundscheck=False)
        offsets = offsets_of(taken)[np.concatenate([[0], np.cumsum(counts)])]
        buffers = [None, pa.py_buffer(offsets), taken.buffers()[2] or pa.py_buffer(b"")]
        return pa.Array.from_buffers(pa.string(), len(counts), buffers)
