"""Reads a small table as a spreadsheet saves it, and refuses what could be read two ways."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import combinations
from pathlib import Path
from typing import NoReturn

from condor_ledger.config.loading import read_text
from condor_ledger.errors import UsageError
from condor_ledger.text import suggestion

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 30
_NOTHING = {"", "-", "n/a", "na", "null", "none", "nan"}
# Other names for a column, which must not be passed over as notes.
_SYNONYMS = {
    "cores": r"n?(um_?)?(cpus?|threads|slots|cores?)|total_?cpus",
    "valid_from": r"start|begin|since|(start|from)_?date",
    "valid_to": r"end|until|expires|(end|to)_?date|valid_?until",
    "type": r"benchmark",
}
_MIDNIGHT = re.compile(r"[ T]+(00?:00(:00(\.0+)?)?|12:00(:00)? ?AM)(Z|\+00:?00| UTC)?$", re.I)
_DATE_FORMATS = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: Mapping[str, str]
    # The decimal mark that the table's other numbers show, if they show one.
    decimal_mark: str | None = None
    delimiter: str = ","

    def refuse(self, cause: str) -> NoReturn:
        raise UsageError(f"{self.path}, line {self.line}: {cause}")

    def text(self, column: str) -> str | None:
        cell = self.cells.get(column, "")
        return None if cell.lower() in _NOTHING else cell

    def required(self, column: str) -> str:
        return self.text(column) or self.refuse(f"{column} is empty. Fill it in or delete the row.")

    def number(self, column: str, *, may_be_zero: bool = False) -> float | None:
        if (cell := self.text(column)) is None:
            return None
        digits = re.sub(r"(?<=\d)[ '\u2019](?=\d{3}\b)", "", cell)
        mark = _decimal_mark(digits) or self.decimal_mark
        if mark is None and self.delimiter == "," and "," not in digits:
            mark = "."
        if mark is None and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
            self.refuse(
                f"{column} {cell!r} can be read two ways. Write {re.sub('[.,]', '', digits)} "
                f"or {digits.replace(',', '.')}0."
            )
        point = re.escape(mark or ".")
        group = "[.]" if mark == "," else ","
        if not re.fullmatch(
            rf"[+-]?(\d*|\d{{1,3}}({group}\d{{3}})+)({point}\d*)?(?<=[\d.,])([eE][+-]?\d\d?)?",
            digits,
        ) or not re.search(r"\d", digits):
            self.refuse(f"{column} {cell!r} is not a number. Write it like 12.5.")
        value = float(re.sub(group, "", digits).replace(",", "."))
        if value < 0 or (value == 0 and not may_be_zero):
            self.refuse(f"{column} is {cell}, but must be above zero. Correct or delete the row.")
        return value

    def day(self, column: str) -> date | None:
        if (cell := self.text(column)) is None:
            return None
        readings = _readings(_MIDNIGHT.sub("", cell))
        if len(readings) > 1:
            options = " or ".join(str(day) for day in sorted(readings))
            self.refuse(f"{column} {cell!r} is ambiguous. Write {options}.")
        if not readings:
            self.refuse(
                f"{column} {cell!r} is not a day of the calendar. Write it like 2026-03-31."
            )
        return readings.pop()

    def validity(self) -> tuple[date, date]:
        first, last = self.day("valid_from") or date.min, self.day("valid_to") or date.max
        if last < first:
            self.refuse(f"valid_to {last} is before valid_from {first}. Correct one of them.")
        return first, last


def _readings(text: str) -> set[date]:
    if re.fullmatch(r"[3-6]\d{4}", text):
        return {_SPREADSHEET_EPOCH + timedelta(days=int(text))}
    words = " ".join(re.split(r"[\s,./-]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))).strip()
    formats = [*_DATE_FORMATS, "%d %m %Y", "%d %m %y"]
    # Dots always put the day first.
    if "." not in text:
        formats += ["%m %d %Y", "%m %d %y"]
    if re.fullmatch(r"\d\d-\d\d-\d\d", text):
        formats.append("%y %m %d")
    readings = set()
    for layout in formats:
        with suppress(ValueError):
            if layout != "%Y%m%d" or len(words) == 8:
                readings.add(datetime.strptime(words, layout).date())
    return readings


def _decimal_mark(cell: str) -> str | None:
    """The decimal mark, where the number itself leaves no doubt."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell) or not re.fullmatch(r"[\d.,eE+-]+", cell):
        return None
    marks = re.findall("[.,]", cell)
    if len(marks) > 1 and len(set(marks)) == 1:
        return "." if marks[0] == "," else ","
    return str(marks[-1]) if marks else None


def _clean(cell: str) -> str:
    visible = "".join(c for c in cell if unicodedata.category(c) != "Cf")
    text = " ".join(unicodedata.normalize("NFC", visible).split())
    return re.sub(r'^="(.*)"$', r"\1", text).strip("'")


def _header_name(cell: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", _clean(cell))
    return re.sub(r"[\s_-]+", "_", spaced.lower().strip("#*: "))


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, cells


def read_table(
    path: Path, what: str, required: list[str], optional: list[str], numeric: list[str]
) -> list[Row]:
    """The rows below the header, which is the first row to hold every required column."""
    text = read_text(path, what)
    if text.startswith(("PK\x03\x04", "\xd0\xcf")) or "\0" in text:
        raise UsageError(f"{path} is a workbook or other binary file. Save {what} as CSV.")
    known = {name.replace("_", ""): name for name in [*required, *optional]}
    try:
        for delimiter in _DELIMITERS:
            records = list(_records(text, delimiter))
            for position, (line, cells) in enumerate(records[:_TITLE_ROWS]):
                names = [_header_name(cell) for cell in cells]
                header = [known.get(name.replace("_", ""), name) for name in names]
                if set(required) <= set(header):
                    _check_header(Row(path, line, {}), header, list(known.values()))
                    return _rows(path, header, records[position + 1 :], numeric, delimiter)
    except csv.Error as error:
        raise UsageError(f"{path} is not valid CSV: {error}. Save it again.") from error
    raise UsageError(
        f"{path}: no header row with the columns {' and '.join(required)}. "
        f"Start {what} with: {','.join(known.values())}"
    )


def _check_header(row: Row, header: list[str], known: list[str]) -> None:
    missing = [name for name in known if name not in header]
    for name in header:
        if name in known and header.count(name) > 1:
            row.refuse(f"the column {name} stands twice. Keep one.")
        # Extra columns are welcome, but a misspelt one would silently change every figure.
        is_part = any(name in other.split("_") or other in name.split("_") for other in missing)
        meant = next((m for m in missing if re.fullmatch(_SYNONYMS.get(m, m), name)), name)
        hint = suggestion(meant, missing)
        if name not in known and (hint.startswith("Did") or is_part):
            row.refuse(f"unknown column {name!r}. {hint} If not, give it a less similar name.")


def _rows(
    path: Path,
    header: list[str],
    records: list[tuple[int, list[str]]],
    numeric: list[str],
    delimiter: str,
) -> list[Row]:
    filled = []
    for line, raw in records:
        cells = [_clean(cell) for cell in raw]
        is_header_again = [_header_name(cell) for cell in cells] == header
        if not any(cells) or cells[0].startswith("#") or is_header_again:
            continue
        # An unquoted 12,5 shifts the row by one cell, which empty cells at its end would hide.
        may_be_shifted = delimiter == "," and re.search(r",\d+,\d+,+$", ",".join(cells))
        if any(cells[len(header) :]) or (len(cells) > len(header) and may_be_shifted):
            Row(path, line, {}).refuse(
                f"the row has more cells than the header. Quote any value that holds {delimiter!r}."
            )
        filled.append((line, dict(zip(header, cells, strict=False))))
    marks = {_decimal_mark(cells.get(name, "")) for _, cells in filled for name in numeric} - {None}
    mark = marks.pop() if len(marks) == 1 else None
    return [Row(path, line, cells, mark, delimiter) for line, cells in filled]


def refuse_overlaps(rows: Iterable[tuple[str, Row]]) -> None:
    """Stop at two rows with one key whose validity overlaps."""
    by_key: dict[str, list[Row]] = {}
    for key, row in rows:
        by_key.setdefault(key, []).append(row)
    for key, group in by_key.items():
        for earlier, later in combinations(group, 2):
            (first_a, last_a), (first_b, last_b) = earlier.validity(), later.validity()
            if first_a <= last_b and first_b <= last_a:
                later.refuse(
                    f"{key} also stands on line {earlier.line}, and the two overlap in time. "
                    "End one with valid_to on the day before the other's valid_from."
                )
