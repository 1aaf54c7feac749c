"""Query results as a table, as CSV or as JSON."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from typing import Any

from condor_ledger.cli.output import print_table, warn
from condor_ledger.text import printable, spreadsheet_text

_MOST_TABLE_ROWS = 5000
Rows = Iterator[Sequence[Any]]


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat() + ("" if value.tzinfo else "Z")
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, int | str):
        return value
    return value.isoformat() if isinstance(value, date) else str(value)


def json_text(value: Any, indent: int | None = None) -> str:
    text = json.dumps(_plain(value), ensure_ascii=False, indent=indent)
    return re.sub("[\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text)


def write_json(names: list[str], rows: Rows) -> None:
    separator = "[\n"
    for row in rows:
        sys.stdout.write(separator + json_text(dict(zip(names, row, strict=True))))
        separator = ",\n"
    print("[]" if separator == "[\n" else "\n]")


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_text(printable(value))
    return json_text(value) if isinstance(value, bool | list | dict) else _plain(value)


def write_csv(names: list[str], rows: Rows) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_csv_cell, names))
    writer.writerows(map(_csv_cell, row) for row in rows)


def write_table(names: list[str], rows: Rows) -> None:
    print_table(names, islice(rows, _MOST_TABLE_ROWS), groups_digits=False, null="NULL")
    if next(rows, None) is not None:
        warn(f"Only the first {_MOST_TABLE_ROWS:,} rows are shown. For all, add --format csv.")


WRITERS = {"table": write_table, "csv": write_csv, "json": write_json}
