"""Records from `-json` and `-jsonl` output. A damaged record costs only itself."""

import json
import re
from collections.abc import Iterator
from typing import Any

from condor_ledger.classads import limits
from condor_ledger.classads.blocks import BLOCK_BYTES, Readable, Record, oversized
from condor_ledger.classads.formats.old_syntax import Expression, ad_text
from condor_ledger.classads.formats.streams import text_chunks

_BETWEEN_RECORDS = re.compile(r"(?:[\s\[\],\ufeff]|-- [^\n]*\n)*+")
_NEXT_RECORD = re.compile(r'\n[ \t]{0,4}(?=\{\s*")|\}\s*,\s*(?=\{\s*")')
_CUT_SHORT = "the JSON ends before its closing bracket, so later jobs are missing; export it again"


def _with_expressions(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {
        name: Expression(value[6:-2])
        if isinstance(value, str) and value.startswith("/Expr(") and value.endswith(")/")
        else value
        for name, value in pairs
    }


_DECODER = json.JSONDecoder(object_pairs_hook=_with_expressions, strict=False)


class _Window:
    """The text from `position` on: always more than a record may take, until the file ends."""

    def __init__(self, stream: Readable) -> None:
        self._chunks = text_chunks(stream, BLOCK_BYTES)
        self.text = ""
        self.position = 0
        self.line = 1
        self.is_last = False

    def take(self, end: int) -> str:
        taken = self.text[self.position : end]
        self.line += taken.count("\n")
        self.position = end
        while not self.is_last and len(self.text) - self.position <= limits.RECORD_BYTES:
            chunk = next(self._chunks, "")
            self.is_last = not chunk
            self.text = self.text[self.position :] + chunk
            self.position = 0
        return taken

    def value(self) -> tuple[Any, int]:
        """The next value and its end. An error counts the lines before it, so it gets a slice."""
        size = 2**15
        while True:
            piece = self.text[self.position : self.position + size]
            try:
                value, length = _DECODER.raw_decode(piece)
                return value, self.position + length
            except json.JSONDecodeError as error:
                may_go_on = error.pos > size - 64 or error.msg.startswith("Unterminated")
                if len(piece) < size or not may_go_on:
                    raise
            size *= 8

    def take_damaged(self) -> str:
        """Move on to the next record, and return the start of what lay before it."""
        head = ""
        while True:
            found = _NEXT_RECORD.search(self.text, self.position + (not head))
            is_done = bool(found) or self.is_last
            taken = self.take(found.end() if found else len(self.text) - (0 if is_done else 64))
            head = head or taken
            if is_done:
                return head


def json_records(stream: Readable, name: str) -> Iterator[Record]:
    window = _Window(stream)
    window.take(0)
    open_arrays = 0
    while window.position < len(window.text):
        between = _BETWEEN_RECORDS.match(window.text, window.position)
        if between and between.end() > window.position:
            skipped = window.take(between.end())
            open_arrays += skipped.count("[") - skipped.count("]")
            continue
        place = f"{name}, line {window.line}"
        try:
            ad, end = window.value()
            if not isinstance(ad, dict):
                raise ValueError("not an object")
            record = Record(ad_text(ad), place)
        except (ValueError, RecursionError) as error:
            yield _damaged(window.take_damaged(), place, error)
            if window.position == len(window.text):
                return
        else:
            window.take(end)
            yield record
    if open_arrays > 0:
        yield Record(b"[", f"{name}, line {window.line}", _CUT_SHORT)


def _damaged(text: str, place: str, error: Exception) -> Record:
    data = text.encode("utf-8", "replace")
    if len(data) > limits.RECORD_BYTES:
        return oversized(data, place)
    if isinstance(error, RecursionError):
        return Record(data, place, limits.TOO_DEEP)
    if text.startswith("*** Warning"):
        return Record(data, place, limits.LOST_BY_CONDOR)
    return Record(data, place, f"the record is not valid JSON: {getattr(error, 'msg', error)}")
