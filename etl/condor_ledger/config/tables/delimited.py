"""Splits text into rows of cells, by whichever separator shows the table's header."""

import csv
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from condor_ledger.config.bounds import FILE_BYTES

_DELIMITERS = ",;\t|"
# How far down the header may stand.
TITLE_LINES = 100


class Record(NamedTuple):
    line: int
    cells: list[str]


class Grid(NamedTuple):
    header: Record
    rows: Iterator[Record]
    # None in a workbook.
    delimiter: str | None


# How well a row would do as the header, or 0 if it cannot be that.
HeaderFit = Callable[[list[str]], int]


class RowError(ValueError):
    def __init__(self, line: int, cause: str) -> None:
        self.line = line
        super().__init__(cause)


def _records(lines: Iterable[str], delimiter: str) -> Iterator[Record]:
    """The rows that are not blank, each with its first line."""
    number, size = 1, 0
    taken: list[str] = []

    def noted() -> Iterator[str]:
        nonlocal size
        for line in lines:
            if (size := size + len(line)) > FILE_BYTES:
                raise csv.Error(f"the row is longer than the limit of {FILE_BYTES // 2**20} MB")
            taken.append(line)
            yield line

    try:
        for cells in csv.reader(noted(), delimiter=delimiter, skipinitialspace=True):
            if len(taken) > 1:
                _require_paired_quotes(number, taken, delimiter)
            if "".join(cells).strip():
                yield Record(number, cells)
            number, size = number + len(taken), 0
            taken.clear()
    except csv.Error as error:
        raise RowError(number, f"this is not valid CSV: {error}") from error


def _require_paired_quotes(number: int, lines: list[str], delimiter: str) -> None:
    """A stray quote would swallow the rows below it."""
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise RowError(
            number, 'a quote (") opens here, and its cell never closes it. Remove it'
        ) from error


def header_among(records: Iterable[Record], fit: HeaderFit) -> Record | None:
    """The first, unless it names just one column, such as Project, and a fuller header follows."""
    headers = sorted((each for each in records if fit(each.cells)), key=lambda each: each.line)
    headers[1:] = [h for h in headers[1:] if fit(h.cells) == 1 or "#" not in h.cells[0]]
    return min(headers, key=lambda h: (fit(h.cells) < 2, sum(map(bool, h.cells)) < 2), default=None)


def split_table(lines: Iterator[str], fit: HeaderFit) -> Grid | None:
    """None if no separator shows a header. The rows are read as they are asked for."""
    head = list(islice(lines, TITLE_LINES))
    candidates: list[tuple[Record, str]] = []
    for delimiter in _DELIMITERS:
        # The wrong separator, or the end of the head, can leave a quote open.
        with suppress(RowError):
            for record in _records(head, delimiter):
                candidates.append((record, delimiter))
    if not (header := header_among((record for record, _ in candidates), fit)):
        return None
    delimiter = next(found for record, found in candidates if record is header)
    rows = (row for row in _records(chain(head, lines), delimiter) if row.line > header.line)
    return Grid(header, rows, delimiter)
