"""Has the compiled scanner read a block, and takes its columns into Arrow."""

import ctypes
import weakref
from collections.abc import Sequence
from ctypes import byref, c_size_t, c_void_p
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from condor_ledger.classads.blocks import Block
from condor_ledger.classads.fields import COPIED_FROM_MACHINE, Field
from condor_ledger.classads.library import library
from condor_ledger.classads.secrets import SECRET_HINTS, Scrubber
from condor_ledger.classads.syntax import Role, role_of
from condor_ledger.text import decode

_OUTPUTS = {
    # One row for each record. Lines and offsets count from the start of the block.
    "ad": pa.string(),
    "machine_attributes": pa.string(),
    "attribute_count": pa.int32(),
    "first_name": pa.string(),
    "first_line": pa.int64(),
    "end_offset": pa.int64(),
    "is_suspect": pa.uint8(),
    "follows_odd_banner": pa.uint8(),
    "banner_type": pa.string(),
    "banner_cluster_id": pa.float64(),
    "banner_proc_id": pa.float64(),
    # One row for each value of a field that is no literal, with the lines that it refers to.
    # Those are null if there are too many.
    "expression_record": pa.int64(),
    "expression_field": pa.int64(),
    "expression_ad": pa.string(),
    # One row for each value that may be cut short or hold a secret.
    "doubtful_record": pa.int64(),
    "doubtful_offset": pa.int64(),
    "doubtful_value": pa.string(),
    # One row for each spelling of an attribute's name.
    "name": pa.string(),
}


class Scan(NamedTuple):
    outputs: dict[str, pa.Array]
    # The literal values of each field.
    fields: list[pa.Array]


class Scanner:
    """For one thread at a time. It keeps its memory, and the names that it has met."""

    def __init__(self, fields: Sequence[Field], scrubber: Scrubber) -> None:
        self._scrubber = scrubber
        self._types = [*_OUTPUTS.values(), *(field.type for field in fields)]
        self.name_bytes = 0
        if not (handle := library().scanner_new()):
            raise MemoryError
        self._handle = handle
        # At exit, another thread may still be scanning.
        weakref.finalize(self, library().scanner_free, handle).atexit = False
        for field in fields:
            name = field.attribute.encode()
            self._call("add_field", name, len(name), field.kind == "number", field.is_evaluated)
        for hint in SECRET_HINTS:
            self._call("add_hint", hint.encode(), len(hint))

    def _call(self, function: str, *arguments: object) -> None:
        if not getattr(library(), f"scanner_{function}")(self._handle, *arguments):
            raise MemoryError

    def scan(self, block: Block) -> Scan:
        """The block must be UTF-8. A scan stops before its end if the columns grow too large."""
        data, banner = pa.py_buffer(block.data), block.previous_banner
        ends = np.array(block.ends or (), np.int64)
        ends_address = None if block.ends is None else ends.ctypes.data
        # Tidying turns `a=1` and its line end into half as much again.
        ads = pa.allocate_buffer(data.size * 3 // 2 + 1)
        given = (data.address, data.size, ends_address, len(ends), banner, len(banner))
        self._call("begin", *given, ads.address, ads.size)
        address, size = c_void_p(), c_size_t()
        while True:
            self._call("run", byref(address), byref(size))
            if address.value is None:
                return self._columns(ads)
            name = ctypes.string_at(address, size.value)
            self._call("learn", name, len(name), self._role(decode(name).strip()))
            self.name_bytes += len(name) + 200

    def _role(self, name: str) -> Role:
        role = role_of(name) if name else Role.IGNORED
        if role != Role.ATTRIBUTE:
            return role
        if self._scrubber.drops(name.lower()):
            return Role.DROPPED
        return Role.COPIED_FROM_MACHINE if COPIED_FROM_MACHINE.fullmatch(name.lower()) else role

    def _columns(self, ads: pa.Buffer) -> Scan:
        measured = np.empty((len(self._types), 4), np.uintp)
        self._call("measure", measured.ctypes.data, len(measured))
        sizes = measured[:, 1:].astype(np.int64).ravel()
        bounds = np.append(0, np.cumsum((sizes + 7) // 8 * 8)).tolist()
        memory = pa.allocate_buffer(bounds[-1])
        self._call("copy", memory.address, memory.size)
        buffers = map(memory.slice, bounds, sizes.tolist())
        columns: list[pa.Array] = []
        for kind, rows in zip(self._types, measured[:, 0].tolist(), strict=True):
            validity, offsets, values = next(buffers), next(buffers), next(buffers)
            values = values if columns else ads
            layout = [validity, offsets, values] if kind.num_buffers == 3 else [validity, values]
            columns.append(pa.Array.from_buffers(kind, rows, layout))
        return Scan(dict(zip(_OUTPUTS, columns, strict=False)), columns[len(_OUTPUTS) :])
