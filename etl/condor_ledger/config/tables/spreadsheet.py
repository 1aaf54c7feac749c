"""Reads a small table as a spreadsheet saves it, into one row model for each row."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from pydantic import ValidationError

from condor_ledger.config.loading import read_text
from condor_ledger.config.tables.cells import bare_number, day_order, decimal_mark
from condor_ledger.config.tables.rows import DatedRow, Row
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
    "score": r".*(hs_?06|hs_?23|hep_?spec|hep_?score|si2k|factor|scaling).*",
    "condition": r"when|if|where|filter|rule",
    "host": r"(machine|node|hostname)s?",
    "project": r"lab|grant",
}
_TOTAL = re.compile(
    r"((grand|sub) ?-?)?(totals?|sum)|summe|gesamt(ergebnis)?|total g[e\u00e9]n[e\u00e9]ral"
)

AnyRow = TypeVar("AnyRow", bound=Row)
Records = list[tuple[int, list[str]]]


def refuse(path: Path, line: int, cause: str) -> NoReturn:
    raise UsageError(f"{path}, line {line}: {cause}")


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


def read_table(path: Path, model: type[AnyRow], currency: str | None = None) -> list[AnyRow]:
    """The rows below the header, which is the first row to hold every required column."""
    text = read_text(path, model.table_name)
    columns = sorted(
        (name for name in model.model_fields if name != "line"),
        key=DatedRow.model_fields.__contains__,
    )
    required = [name for name in columns if model.model_fields[name].is_required()]
    known = {name.replace("_", ""): name for name in columns}
    others = {other.replace("_", ""): name for other, name in model.other_headers.items()}
    try:
        for delimiter in _DELIMITERS:
            records = list(_records(text, delimiter))
            for position, (line, cells) in enumerate(records[:_TITLE_ROWS]):
                names = [_header_name(cell) for cell in cells]
                header = [known.get(name.replace("_", ""), name) for name in names]
                header = [
                    name if (meant := others.get(name.replace("_", ""), name)) in header else meant
                    for name in header
                ]
                has_one = not model.needs_one_of or not set(header).isdisjoint(model.needs_one_of)
                if set(required) <= set(header) and has_one:
                    _check_header(path, line, header, columns)
                    filled = _filled_rows(path, model, header, records[position + 1 :], delimiter)
                    rows = _validated(path, model, list(filled), delimiter, currency)
                    _refuse_overlaps(path, rows)
                    return rows
    except csv.Error as error:
        raise UsageError(f"{path} is not valid CSV: {error}. Save it again.") from error
    wanted = filter(None, [*required, " or ".join(model.needs_one_of)])
    raise UsageError(
        f"{path}: no header row with the columns {' and '.join(wanted)}. "
        f"Start {model.table_name} with: {','.join(columns)}"
    )


def _check_header(path: Path, line: int, header: list[str], known: list[str]) -> None:
    missing = [name for name in known if name not in header]
    for name in header:
        if name in known and header.count(name) > 1:
            refuse(path, line, f"the column {name} stands twice. Keep one.")
        # Extra columns are welcome, but a misspelt one would silently change every figure.
        is_part = any(name in other.split("_") or other in name.split("_") for other in missing)
        meant = next((m for m in missing if re.fullmatch(_SYNONYMS.get(m, m), name)), name)
        hint = suggestion(meant, missing)
        if name not in known and (hint.startswith("Did") or is_part):
            refuse(
                path, line, f"unknown column {name!r}. {hint} If not, give it a less similar name."
            )


def _filled_rows(
    path: Path, model: type[Row], header: list[str], records: Records, delimiter: str
) -> Iterator[dict[str, Any]]:
    for line, raw in records:
        cells = [_clean(cell) for cell in raw]
        is_header_again = [_header_name(cell) for cell in cells] == header
        if not any(cells) or cells[0].startswith("#") or is_header_again:
            continue
        if _TOTAL.fullmatch(next(filter(None, cells)).lower().rstrip(": ")):
            continue
        # An unquoted 12,5 shifts the row by one cell, which empty cells at its end would hide.
        may_be_shifted = delimiter == "," and re.search(r",\d+,\d+,+$", ",".join(cells))
        if any(cells[len(header) :]) or (len(cells) > len(header) and may_be_shifted):
            refuse(
                path,
                line,
                f"the row has more cells than the header. Quote any value that holds {delimiter!r}.",
            )
        named = (
            (name, text.replace("\u00a0", " ").strip() if name in model.verbatim_columns else cell)
            for name, cell, text in zip(header, cells, raw, strict=False)
        )
        yield {name: cell for name, cell in named if cell.lower() not in _NOTHING} | {"line": line}


def _validated(
    path: Path,
    model: type[AnyRow],
    filled: list[dict[str, Any]],
    delimiter: str,
    currency: str | None,
) -> list[AnyRow]:
    def settled(kinds: str, evidence: Callable[[str], str | None]) -> str | None:
        """What the cells that leave no doubt agree on."""
        names = [
            n for n, field in model.model_fields.items() if re.search(kinds, str(field.annotation))
        ]
        found = {evidence(cells.get(name, "")) for cells in filled for name in names} - {None}
        return found.pop() if len(found) == 1 else None

    context = {
        "delimiter": delimiter,
        "currency": currency,
        "decimal_mark": settled("float|Decimal", lambda cell: decimal_mark(bare_number(cell))),
        "day_order": settled("date", day_order),
    }
    rows = []
    for cells in filled:
        try:
            rows.append(model.model_validate(cells, context=context))
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            if first["type"] == "missing":
                cause = "is empty. Fill it in or delete the row"
            column = "".join(f"{name} " for name in first["loc"][:1])
            refuse(path, cells["line"], column + cause + "." * cause[-1].isalnum())
    return rows


def _refuse_overlaps(path: Path, rows: Sequence[Row]) -> None:
    by_key: dict[str | None, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.validity):
        by_key[row.key].append(row)
    by_key.pop(None, None)
    for key, group in by_key.items():
        for earlier, later in pairwise(group):
            if later.validity[0] <= earlier.validity[1]:
                first, second = sorted((earlier.line, later.line))
                refuse(
                    path,
                    second,
                    f"{key} also stands on line {first}, and the two overlap in time. "
                    "End one with valid_to on the day before the other's valid_from."
                    + later.overlap_advice,
                )
