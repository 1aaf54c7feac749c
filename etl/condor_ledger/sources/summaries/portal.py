"""The EGI portal's whole data set, as its JSON or its CSV. Only one row is in memory at a time."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import ijson

from condor_ledger.classads import limits
from condor_ledger.sources.summaries.totals import Key, SiteTotals, name, number

LAYOUT = "portal"
UNITS = (
    "The portal states no units. Assumed: raw_wc_work is in HEPSPEC-hours, and raw_wc_time in "
    "core-hours, both with the cores multiplied in; ce is the SubmitHost."
)
_NEEDED = {"time", "site", "vo", "ce", "raw_wc_work"}
_SERIES = ["results", None, "series", None]
_COLUMNS, _ROW = [*_SERIES, "columns"], [*_SERIES, "values", None]


def is_portal_header(columns: Sequence[str]) -> bool:
    return set(columns) >= _NEEDED


class _Metered:
    """Ends a file that goes on without a row. The parser scans a long string again at each read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.bytes_since_row = 0

    def read(self, size: int) -> bytes:
        if self.bytes_since_row > limits.RECORD_BYTES:
            raise ValueError(limits.TOO_LONG)
        data = self._file.read(size)
        self.bytes_since_row += len(data)
        return data


def _series_parts(file: IO[bytes]) -> Iterator[tuple[str, list[Any]]]:
    """Each list of "columns", each row of "values", and the "end" of each series."""
    metered = _Metered(file)
    # For each open object its latest key, and None for each open array.
    path: list[str | None] = []
    cells: list[Any] | None = None
    for event, value in ijson.basic_parse(metered, buf_size=2**19, use_float=True):
        if event == "map_key":
            path[-1] = value
        elif event in ("start_array", "start_map"):
            if len(path) >= limits.NESTING_DEPTH:
                raise ValueError(limits.TOO_DEEP)
            if cells is not None:
                raise LookupError
            cells = [] if event == "start_array" and path in (_ROW, _COLUMNS) else None
            path.append(None)
        elif event in ("end_array", "end_map"):
            path.pop()
            if cells is not None:
                yield "values" if path == _ROW else "columns", cells
                cells, metered.bytes_since_row = None, 0
            elif path == _SERIES:
                yield "end", []
        elif cells is not None:
            cells.append(value)


def _named(columns: list[str], row: list[Any]) -> dict[str, Any]:
    if len(row) != len(columns):
        raise ValueError(f"a row has {len(row)} values for {len(columns)} columns")
    return dict(zip(columns, row, strict=True))


def json_rows(file: IO[bytes]) -> Iterator[dict[str, Any]]:
    """Rows that precede their columns wait in a temporary file, since they can be the whole set."""
    columns: list[str] = []
    has_series = False
    with SpooledTemporaryFile(limits.RECORD_BYTES, "w+") as waiting:
        for part, cells in _series_parts(file):
            if part == "columns":
                columns, has_series = [str(cell).lower() for cell in cells], True
                if not is_portal_header(columns):
                    raise LookupError
                waiting.seek(0)
                yield from (_named(columns, json.loads(line)) for line in waiting)
                waiting.seek(0)
                waiting.truncate()
            elif part == "end":
                if waiting.tell():
                    raise LookupError
                columns = []
            elif columns:
                yield _named(columns, cells)
            else:
                waiting.write(json.dumps(cells) + "\n")
    if not has_series:
        raise LookupError


def _month(time: Any) -> str:
    """InfluxDB's CSV gives nanoseconds, which a spreadsheet saves as 1.77E+18 and so rounds."""
    text = str(time).strip()
    if len(text) == len("2026-03") and text[4] == "-":
        return text
    if text[4:5] == "-":
        moment = datetime.fromisoformat(text)
    else:
        seconds = float(text)
        while seconds > 1e10:
            seconds /= 1000
        moment = datetime.fromtimestamp(seconds, UTC)
    # In another time zone, a month can start on the evening before.
    moment += timedelta(days=1)
    if moment.day > 2:
        raise ValueError(f"the time {text} is not the first of a month")
    return f"{moment:%Y-%m}"


def add_portal_row(totals: SiteTotals, row: dict[str, Any]) -> None:
    is_cloud = name(row.get("infrastructure") or row.get("infra")) == "cloud"
    if totals.is_ours(row["site"]) and not is_cloud:
        totals.add(
            Key(_month(row["time"]), name(row["vo"]), name(row["ce"])),
            number(row["number_of_jobs"] if "number_of_jobs" in row else row["job_count"]),
            *(number(row.get(column)) for column in ("raw_wc_time", "raw_cpu_time", "raw_wc_work")),
        )
