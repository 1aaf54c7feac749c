"""One sheet of an .xlsx workbook, with its cells as text."""

import io
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple
from xml.parsers import expat
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from condor_ledger.config.bounds import NESTING_DEPTH, TOO_DEEP
from condor_ledger.config.tables.cells import StoredDay, StoredMonth, StoredNumber, Uncalculated
from condor_ledger.config.tables.delimited import Record

_UNPACKED_BYTES = 64 * 2**20
_LONGEST_ELEMENT = 2**20
_MOST_ELEMENTS = 2_000_000
_MOST_CELLS = 2_000_000
# Spreadsheets keep this many digits of a number.
_DIGITS = 15
_LONGEST_FORMAT = 255
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")
_NEVER_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_ZEROS = re.compile(r"0[0 ./-]*")
_TEXT = r'(?:"[^"]*"|\\.)*'
_BETWEEN_TEXTS = re.compile(rf"({_TEXT})(.*?[0#]) *({_TEXT})")
# A format can show a number in another unit than that of its column.
_SCALE = re.compile(r" *(\u00a2|(ct|cents?|p|k|khs\d\d|mio|tsd)\b).*", re.I)


class Sheet(NamedTuple):
    name: str
    records: list[Record]


class WorkbookError(Exception):
    """Its text has the cause and the next step."""


def _too_large(limit: str) -> WorkbookError:
    return WorkbookError(f"{limit}. Copy the table's cells to a new workbook, or save it as CSV.")


class _Bounds:
    """Goes over the XML before the library builds its trees."""

    def __init__(self) -> None:
        self._elements = self._depth = self._offset = 0

    def check(self, xml: bytes) -> None:
        self._depth = self._offset = 0
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        self._parser.Parse(xml, True)

    def _start(self, *_: object) -> None:
        self._elements += 1
        self._depth += 1
        if self._depth > NESTING_DEPTH:
            raise _too_large(TOO_DEEP)
        if self._elements > _MOST_ELEMENTS:
            raise _too_large(f"it has more than the limit of {_MOST_ELEMENTS:,} XML elements")
        self._advance()

    def _end(self, *_: object) -> None:
        self._depth -= 1
        self._advance()

    def _advance(self) -> None:
        if self._parser.CurrentByteIndex - self._offset > _LONGEST_ELEMENT:
            raise _too_large(f"a value is longer than the limit of {_LONGEST_ELEMENT // 2**20} MB")
        self._offset = self._parser.CurrentByteIndex


def _require_bounded(archive: ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > _UNPACKED_BYTES:
        raise _too_large(f"it unpacks to more than the limit of {_UNPACKED_BYTES // 2**20} MB")
    bounds = _Bounds()
    for member in archive.infolist():
        if member.filename.endswith((".xml", ".rels")):
            bounds.check(archive.read(member))


def _chosen_sheet(book: Any, names: Sequence[str], other_names: Collection[str]) -> Any:
    by_name = {sheet.title.strip().lower(): sheet for sheet in book.worksheets}
    if named := [by_name[name] for name in names if name in by_name]:
        return named[0]
    first = next(sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    if first.title.strip().lower() in other_names:
        raise WorkbookError(
            f"it has no sheet {names[0]}, and its first sheet, {first.title}, is another table. "
            f"Name this table's sheet {names[0]}."
        )
    return first


@lru_cache
def _parts_of(number_format: str) -> list[str]:
    """The text before the digits, their layout, and the text after them."""
    parts = _BETWEEN_TEXTS.fullmatch(number_format.partition(";")[0])
    return [re.sub(r'["\\]', "", part) for part in parts.groups()] if parts else [""] * 3


def _number(value: float, number_format: str) -> str:
    exact = Decimal(f"{value:.{_DIGITS}g}")
    if "%" in re.sub(r'"[^"]*"|\\.', "", number_format):
        return f"{(exact * 100).normalize():f}%"
    digits = f"{exact:f}" if abs(exact) < 10**_DIGITS else f"{exact:E}"
    before, layout, after = _parts_of(number_format[:_LONGEST_FORMAT])
    if _SCALE.fullmatch(after):
        return f"{digits} {after.strip()}"
    return StoredNumber(digits, f"{before}{_as_shown(digits, layout)}{after}".strip())


def _as_shown(digits: str, layout: str) -> str:
    """A format such as 0000, 00-000 or 0.00 holds the zeros that an account lost as a number."""
    if not _ZEROS.fullmatch(layout) or not re.fullmatch(r"[\d.]+", digits):
        return digits
    whole, _, fraction = digits.partition(".")
    layout, _, decimals = layout.partition(".")
    shown = list(whole.zfill(layout.count("0")))
    for from_right, sign in enumerate(reversed(layout)):
        if sign != "0":
            shown.insert(len(shown) - from_right, sign)
    return f"{''.join(shown)}.{fraction.ljust(len(decimals), '0')}".rstrip(".")


def _text(cell: Any, source: Any, is_never_calculated: bool) -> str:
    """`source` is the same cell with its formula. Libraries store no result for one, or else 0."""
    value = cell.value
    if source.data_type == "f" and (
        (value is None and cell.data_type != "str") or (value == 0 and is_never_calculated)
    ):
        return Uncalculated(getattr(source.value, "text", source.value) or "=")
    if isinstance(value, date):
        text = value.isoformat(" ") if isinstance(value, datetime) else value.isoformat()
        shows_day = "d" in re.sub(
            r'"[^"]*"|\[.*?\]', "", cell.number_format[:_LONGEST_FORMAT].lower()
        )
        kind = StoredDay if shows_day or value.day > 1 else StoredMonth
        return kind(text.removesuffix(" 00:00:00"))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number(value, cell.number_format)
    return "" if value is None else str(value)


def _rows(values: Any, sources: Any, is_never_calculated: bool) -> Iterator[Record]:
    # Some programs state a size that is too small.
    values.reset_dimensions()
    sources.reset_dimensions()
    count = 0
    for line, pair in enumerate(zip(values.rows, sources.rows, strict=True), start=1):
        if (count := count + max(len(pair[0]), 1)) > _MOST_CELLS:
            raise _too_large(f"the sheet spans more than the limit of {_MOST_CELLS:,} cells")
        cells = [_text(*cell, is_never_calculated) for cell in zip(*pair, strict=True)]
        while cells and not cells[-1]:
            cells.pop()
        if "".join(cells).strip():
            yield Record(line, cells)


def _fill_merged(records: list[Record], xml: bytes) -> None:
    """A cell that is merged downwards holds for each of its rows."""
    by_line, count = {record.line: record.cells for record in records}, 0
    for area in _MERGED.findall(xml):
        column, top, _, bottom = (bound or 1 for bound in range_boundaries(area.decode()))
        if not (text := by_line.get(top, [])[column - 1 : column]):
            continue
        lines = range(top + 1, min(bottom, records[-1].line) + 1)
        if (count := count + len(lines) * column) > _MOST_CELLS:
            raise _too_large(f"the sheet merges more than the limit of {_MOST_CELLS:,} cells")
        for cells in filter(None, map(by_line.get, lines)):
            cells += [""] * (column - len(cells))
            cells[column - 1] = text[0]


def _read(data: bytes, names: Sequence[str], other_names: Collection[str]) -> Sheet:
    archive = ZipFile(io.BytesIO(data))
    _require_bounded(archive)
    is_never_calculated = bool(_NEVER_CALCULATED.search(archive.read("xl/workbook.xml")))
    books = (
        load_workbook(io.BytesIO(data), read_only=True, data_only=wants_values, keep_links=False)
        for wants_values in (True, False)
    )
    values, sources = (_chosen_sheet(book, names, other_names) for book in books)
    records = list(_rows(values, sources, is_never_calculated))
    # The library tells of merged cells only if it may load every cell of every sheet.
    with values._get_source() as xml:
        _fill_merged(records, xml.read())
    return Sheet(values.title, records)


def read_sheet(data: bytes, names: Sequence[str], other_names: Collection[str]) -> Sheet:
    """The sheet with one of `names`, or else the first, unless that has one of `other_names`."""
    try:
        # It warns of what it would lose in saving, such as drop-down lists.
        with warnings.catch_warnings(action="ignore"):
            return _read(data, names, other_names)
    except WorkbookError:
        raise
    except Exception as error:
        # A damaged workbook raises errors of any kind in the library.
        raise WorkbookError(
            "it is damaged, or is no .xlsx workbook. Save it as .xlsx or as CSV."
        ) from error
