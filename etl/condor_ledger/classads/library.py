"""The compiled library, whose source is in scanner/ at the top of the checkout."""

import ctypes
from ctypes import POINTER, byref, c_bool, c_char_p, c_size_t, c_uint8, c_void_p
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from condor_ledger.errors import LedgerError

_TEXT = (c_char_p, c_size_t)
_ARGUMENTS = {
    "add_field": (*_TEXT, c_bool, c_bool),
    "add_hint": _TEXT,
    "begin": (c_void_p, c_size_t, c_void_p, c_size_t, *_TEXT, c_void_p, c_size_t),
    "run": (POINTER(c_void_p), POINTER(c_size_t)),
    "learn": (*_TEXT, c_uint8),
    "measure": (c_void_p, c_size_t),
    "copy": (c_void_p, c_size_t),
}


@cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(Path(__file__).with_name("scanner.bin")))
    except OSError as error:
        raise LedgerError(
            f"The compiled scanner cannot be loaded: {error}. Install condor-ledger again."
        ) from error
    loaded.survey.argtypes, loaded.survey.restype = [c_void_p, c_size_t, POINTER(c_bool)], c_size_t
    loaded.scanner_new.restype = c_void_p
    loaded.scanner_free.argtypes = [c_void_p]
    for name, arguments in _ARGUMENTS.items():
        function = getattr(loaded, f"scanner_{name}")
        function.argtypes, function.restype = [c_void_p, *arguments], c_bool
    return loaded


class Survey(NamedTuple):
    lines: int
    is_ascii: bool


def survey(data: bytes | memoryview) -> Survey:
    buffer, is_ascii = pa.py_buffer(data), c_bool()
    return Survey(library().survey(buffer.address, buffer.size, byref(is_ascii)), is_ascii.value)
