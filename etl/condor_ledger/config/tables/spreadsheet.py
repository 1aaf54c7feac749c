"""Reads a small table, from CSV or a workbook, into one row model for each row."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import ValidationError

from condor_ledger.config.bounds import read_bytes
from condor_ledger.config.loading import as_text
from condor_ledger.config.tables import cells as cell_readers
from condor_ledger.config.tables.cells import Context, Kind, StoredNumber, clean
from condor_ledger.config.tables.delimited import (
    TITLE_LINES,
    Grid,
    Record,
    RowError,
    header_among,
    split_table,
)
from condor_ledger.config.tables.header import NOTE_WORDS, column_names, header_fault, header_fit
from condor_ledger.config.tables.rows import SHEET_NAMES, Draft, Row
from condor_ledger.config.tables.totals import without_totals
from condor_ledger.errors import UsageError

if TYPE_CHECKING:
    from condor_ledger.config.tables.workbook import Sheet

_ZIP, _OLD_OR_ENCRYPTED_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Left empty, these make a row hold for everyone.
_NARROWING_COLUMNS = ("project", "host", "gpu_model", "user", "accounting_group")

AnyRow = TypeVar("AnyRow", bound=Row)


def read_table(
    path: Path, model: type[AnyRow], currency: str | None = None, date_order: str | None = None
) -> list[AnyRow]:
    """The rows below the header, which holds every required column."""
    data = read_bytes(path, model.table_name)
    sheet = _sheet(data, path, model)
    subject = f"{path}, sheet {sheet.name}" if sheet else str(path)
    origin = f"{subject}, {'row' if sheet else 'line'}"
    grid = _sheet_grid(sheet, model) if sheet else _text_grid(data, path, model)
    if not grid:
        wanted = map(" or ".join, model.needed_columns())
        advice = f"If the table is on another sheet, name that {model.sheet}. " if sheet else ""
        raise UsageError(
            f"{subject}: no header row with the columns that it needs: {'; '.join(wanted)}. {advice}"
            f"Start {model.table_name} with: {','.join(model.columns())}"
        )
    try:
        rows = _rows(grid, model, origin, currency, date_order)
    except RowError as error:
        cause = str(error)
        raise UsageError(f"{origin} {error.line}: {cause}{'.' * cause[-1].isalnum()}") from error
    _refuse_overlaps(rows)
    return rows


def table_as_text(path: Path, model: type[Row]) -> bytes:
    """A copy to keep. Of a workbook it is the table's own sheet, as CSV, in which names can be erased."""
    data = read_bytes(path, model.table_name)
    if not (sheet := _sheet(data, path, model)):
        return data
    grid = _sheet_grid(sheet, model)
    names = column_names(model, grid.header.cells) if grid else []
    kinds = dict(enumerate(map(model.columns().get, names)))
    csv.writer(text := io.StringIO()).writerows(
        [_as_kind(cell, kinds.get(position)) for position, cell in enumerate(record.cells)]
        for record in sheet.records
    )
    return text.getvalue().encode()


def _sheet(data: bytes, path: Path, model: type[Row]) -> "Sheet | None":
    if not data.startswith((_ZIP, _OLD_OR_ENCRYPTED_WORKBOOK)):
        return None
    # Its library takes long to load.
    from condor_ledger.config.tables.workbook import WorkbookError, read_sheet

    try:
        return read_sheet(data, SHEET_NAMES[model.sheet], SHEET_NAMES.keys() - {model.sheet})
    except WorkbookError as error:
        raise UsageError(f"{path}: cannot read {model.table_name}: {error}") from error


def _sheet_grid(sheet: "Sheet", model: type[Row]) -> Grid | None:
    head = takewhile(lambda record: record.line <= TITLE_LINES, sheet.records)
    if not (header := header_among(head, partial(header_fit, model))):
        return None
    rows = [record for record in sheet.records if record.line > header.line]
    unnamed = [""] * (max((len(row.cells) for row in rows), default=0) - len(header.cells))
    return Grid(Record(header.line, header.cells + unnamed), iter(rows), None)


def _text_grid(data: bytes, path: Path, model: type[Row]) -> Grid | None:
    lines = io.StringIO(as_text(data, path, model.table_name))
    return split_table(lines, partial(header_fit, model))


def _rows(
    grid: Grid, model: type[AnyRow], origin: str, currency: str | None, date_order: str | None
) -> list[AnyRow]:
    names = column_names(model, grid.header.cells)
    records = list(_data_records(grid, starts_with_remark=names[0] not in model.columns()))
    if fault := header_fault(model, grid.header, records, currency):
        raise RowError(grid.header.line, fault)
    if grid.delimiter == ",":
        _refuse_split_numbers(model, names, records)
    null_words = _null_words(model, names, records)
    drafts = [_draft(model, names, record, null_words) for record in records]
    context = Context(
        grid.delimiter == "," and not model.has_thousands,
        currency,
        _settled(model, drafts, Kind.NUMBER, _decimal_mark),
        date_order or _settled(model, drafts, Kind.DAY, cell_readers.day_order),
        any(draft.cells.get("percent", "").endswith("%") for draft in drafts),
    )
    kept = without_totals(model, drafts, context)
    return [_validated(model, draft, origin, context) for draft in kept]


def _data_records(grid: Grid, *, starts_with_remark: bool) -> Iterator[Record]:
    header = [clean(cell).lower() for cell in grid.header.cells]
    while not header[-1]:
        header.pop()
    width, indent = len(grid.header.cells), header.index(next(filter(None, header)))
    records = list(grid.rows)
    has_bare_numbers = any(clean(record.cells[0]).isdecimal() for record in records)
    for record in records:
        cells = [clean(cell) for cell in record.cells]
        is_divider = not "".join(cells).strip("#`")
        is_comment = any(
            cell.startswith("#") and not cell_readers.is_error(cell) for cell in cells[: indent + 1]
        )
        if starts_with_remark and not indent and re.fullmatch(r"#\d+", cells[0]) and any(cells[1:]):
            if has_bare_numbers:
                raise RowError(
                    record.line,
                    f"{cells[0]} can be a number, or begin a comment. Remove the #, "
                    "or put a space after it for a comment.",
                )
            is_comment = False
        is_header_again = [cell.lower() for cell in cells[: len(header)]] == header
        if is_divider or is_comment or is_header_again:
            continue
        # An unquoted 12,5 shifts the row by one cell, which empty cells at its end would hide.
        may_be_shifted = grid.delimiter == "," and re.search(r",\d+,\d+,+$", ",".join(cells))
        if any(cells[width:]) or (len(cells) > width and may_be_shifted):
            raise RowError(
                record.line,
                "the row has more cells than the header. "
                f"Quote any value that holds {grid.delimiter!r}.",
            )
        yield record


def _refuse_split_numbers(model: type[Row], names: list[str], records: list[Record]) -> None:
    """An unquoted 0,05 or 12,000 spills into the next column, which may take it without complaint."""
    kinds = model.columns()
    for record in records:
        for (name, cell), (after, spilt) in pairwise(zip(names, record.cells, strict=False)):
            is_whole = kinds.get(name) is Kind.NUMBER and re.fullmatch(r"-?\d{1,3}", cell.strip())
            is_suspect = re.fullmatch(NOTE_WORDS, after) or (name, cell) == ("rate", "0")
            if is_whole and is_suspect and re.fullmatch(r"\d{1,3}|0\d+", spilt):
                raise RowError(
                    record.line,
                    f"{name} can be {cell} or {cell},{spilt}. Write it with a decimal point, "
                    "and without a comma.",
                )


def _null_words(model: type[Row], names: list[str], records: list[Record]) -> dict[str, bool]:
    """The words that may be this table's way to write an empty cell, and whether that is certain.

    Any other is a name wherever a name can stand, since people are called Nan and Na.
    """
    kinds = model.columns()
    cells = {
        (clean(cell), kinds[name])
        for record in records
        for name, cell in zip(names, record.cells, strict=False)
        if name in kinds
    }
    programs = cell_readers.PROGRAMS_NULL_WORDS
    # A program that writes such a word leaves no cell empty.
    possible = dict.fromkeys(programs if all(cell for cell, _ in cells) else (), False)
    return possible | {
        cell: cell in programs
        for cell, kind in cells
        if kind is not Kind.NAME and cell.lower() in cell_readers.NULL_WORDS
    }


def _as_kind(cell: str, kind: Kind | None) -> str:
    return cell.shown if isinstance(cell, StoredNumber) and kind is Kind.NAME else cell


def _draft(
    model: type[Row], names: list[str], record: Record, null_words: dict[str, bool]
) -> Draft:
    kinds, required, filled = model.columns(), model.required_columns(), {}
    for name, raw in zip(names, record.cells, strict=False):
        if not (kind := kinds.get(name)) or not (cell := clean(raw)):
            continue
        if cause := cell_readers.mangling(cell, kind):
            raise RowError(record.line, f"{name} {cause}")
        is_zero = kind is Kind.NUMBER and name in required and cell_readers.is_dash(cell)
        if name in model.columns_where_zero_is_free and cell_readers.is_dash(cell):
            raise RowError(
                record.line,
                f"{name} {cell!r} can be 0, which is free, or stand for an empty cell. "
                "Write 0 or 1.",
            )
        if cell_readers.is_nothing(cell, kind) and not is_zero:
            continue
        if null_words.get(cell) and name not in required:
            continue
        if cell in null_words and name in _NARROWING_COLUMNS and name not in required:
            raise RowError(
                record.line,
                f"{name} {cell!r} can be a name, or stand for an empty cell. Empty each cell that "
                f"stands for nothing, and write a name as {cell.swapcase()}.",
            )
        is_verbatim = name in model.verbatim_columns
        filled[name] = raw.replace("\u00a0", " ").strip() if is_verbatim else _as_kind(cell, kind)
    return Draft(record.line, next(filter(None, map(clean, record.cells))), filled)


def _decimal_mark(cell: str) -> str | None:
    """A workbook's number says nothing of how the people who type in it write theirs."""
    if isinstance(cell, StoredNumber):
        return None
    return cell_readers.decimal_mark(cell_readers.bare_number(cell_readers.unsigned(cell)))


def _settled(
    model: type[Row], drafts: list[Draft], kind: Kind, evidence: Callable[[str], str | None]
) -> str | None:
    """What the cells that leave no doubt agree on."""
    kinds = model.columns()
    cells = (cell for draft in drafts for name, cell in draft.cells.items() if kinds[name] is kind)
    found = set(map(evidence, cells)) - {None}
    return found.pop() if len(found) == 1 else None


def _validated(model: type[AnyRow], draft: Draft, origin: str, context: Context) -> AnyRow:
    try:
        fields = {**draft.cells, "line": draft.line, "origin": origin}
        return model.model_validate(fields, context=context)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "missing":
            cause = "is empty. Fill it in or delete the row"
        column = "".join(f"{name} " for name in first["loc"][:1])
        raise RowError(draft.line, column + cause) from error


def _refuse_overlaps(rows: Sequence[Row]) -> None:
    by_key: dict[str | None, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.validity):
        by_key[row.key].append(row)
    by_key.pop(None, None)
    for key, group in by_key.items():
        for earlier, later in pairwise(group):
            if later.validity[0] <= earlier.validity[1]:
                first, second = sorted((earlier, later), key=lambda row: row.line)
                second.refuse(
                    f"{key} also stands on line {first.line}, and the two overlap in time. "
                    "End one with valid_to on the day before the other's valid_from."
                    + later.overlap_advice,
                )
