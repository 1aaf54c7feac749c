"""Records from `-json` and `-jsonl` output, and from dumps of Elasticsearch and OpenSearch.

A damaged record costs only itself.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from condor_ledger.classads import limits
from condor_ledger.classads.blocks import BLOCK_BYTES, Readable, Record, oversized
from condor_ledger.classads.formats.documents import UnreadableValue, ad_of, is_document
from condor_ledger.classads.formats.old_syntax import Expression, ad_text
from condor_ledger.classads.formats.streams import text_chunks

_BETWEEN_RECORDS = re.compile(r"(?:[\s\[\],\ufeff]|-- [^\n]*\n)*+")
_BETWEEN_HITS = re.compile(r"[\s,]*+")
# A search's response can outgrow a record, so its hits are read one by one.
_BEFORE_HITS = re.compile(
    r"""\{\s*"(?=(?:_scroll_id|_shards|hits|pit_id|took)")(?s:.{0,65536}?)(?<=")hits"\s*:\s*\["""
)
_NEXT_RECORD = re.compile(r'\n[ \t]{0,4}(?=\{\s*")|\}\s*,\s*(?=\{\s*")')
_CUT_SHORT = "the JSON ends before its closing bracket, so later jobs are missing; export it again"


_PARTIAL_SEARCH = "the search timed out or lost a shard, so jobs are missing; export it again"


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

    def value(self, beginning: str = "") -> tuple[Any, int]:
        """The next value and its end. An error counts the lines before it, so it gets a slice."""
        size = 2**15 + len(beginning)
        while True:
            piece = beginning + self.text[self.position : self.position + size - len(beginning)]
            try:
                value, length = _DECODER.raw_decode(piece)
                return value, self.position + length - len(beginning)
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


def _records_of(found: Any, place: str) -> list[Record]:
    if not isinstance(found, dict):
        raise ValueError("not an object")
    if isinstance(source := found.get("_source"), dict):
        return [Record(ad_text(ad_of(source)), place)]
    # A search that asks for fields gets each as a list.
    if "_index" in found and isinstance(fields := found.get("fields"), dict):
        values = {
            name.removesuffix(".keyword"): each[0]
            for name, each in fields.items()
            if isinstance(each, list) and each
        }
        return [Record(ad_text(ad_of(values)), place)]
    # In the body of a bulk request, such a line comes before each document.
    if found.keys() in ({"index"}, {"create"}):
        return []
    return [Record(ad_text(ad_of(found) if is_document(found) else found), place)]


def _faults_of_search(response: dict[str, Any], place: str) -> list[Record]:
    shards = response.get("_shards")
    is_partial = response.get("timed_out") or (isinstance(shards, dict) and shards.get("failed"))
    return [Record(b"{", place, _PARTIAL_SEARCH)] if is_partial else []


def json_records(stream: Readable, name: str) -> Iterator[Record]:
    window = _Window(stream)
    window.take(0)
    open_arrays, before_hits = 0, ""
    while window.position < len(window.text):
        separators = _BETWEEN_HITS if before_hits else _BETWEEN_RECORDS
        between = separators.match(window.text, window.position)
        if between and between.end() > window.position:
            skipped = window.take(between.end())
            open_arrays += skipped.count("[") - skipped.count("]")
            continue
        place = f"{name}, line {window.line}"
        if response := _BEFORE_HITS.match(window.text, window.position):
            yield from [Record(b"[", place, _CUT_SHORT)] * bool(before_hits)
            before_hits = window.take(response.end())
            continue
        try:
            if window.text[window.position] == "]":
                beginning, before_hits = before_hits, ""
                found, end = window.value(beginning)
                records = _faults_of_search(found, place)
            else:
                found, end = window.value()
                records = _records_of(found, place)
        except UnreadableValue as error:
            yield Record(window.take(end).encode("utf-8", "replace"), place, str(error))
        except (ValueError, OverflowError, RecursionError) as error:
            yield _damaged(window.take_damaged(), place, error)
            if window.position == len(window.text):
                return
        else:
            window.take(end)
            yield from records
    if open_arrays > 0 or before_hits:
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
