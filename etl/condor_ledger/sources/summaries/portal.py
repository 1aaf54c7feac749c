"""The EGI portal's whole data set, as its JSON or its CSV. Only one row is in memory at a time."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import IO, Any

import ijson

from condor_ledger.sources.summaries.totals import Key, SiteTotals, name, number

LAYOUT = "portal"
UNITS = (
    "The portal states no units. Assumed: raw_wc_work is in HEPSPEC-hours, and raw_wc_time in "
    "core-hours, both with the cores multiplied in; ce is the SubmitHost."
)
_NEEDED = {"time", "site", "vo", "ce", "raw_wc_work"}
_SERIES = "results.item.series.item"


def is_portal_header(columns: Sequence[str]) -> bool:
    return set(columns) >= _NEEDED


def json_rows(file: IO[bytes]) -> Iterator[dict[str, Any]]:
    """Each series names its columns before its values."""
    columns: list[str] = []
    row: list[Any] = []
    for prefix, event, value in ijson.parse(file, use_float=True):
        if prefix == f"{_SERIES}.values.item.item":
            row.append(value)
        elif prefix == f"{_SERIES}.values.item" and event == "end_array":
            if not is_portal_header(columns):
                raise LookupError
            if len(row) != len(columns):
                raise ValueError(f"a row has {len(row)} values for {len(columns)} columns")
            yield dict(zip(columns, row, strict=True))
            row = []
        elif prefix == f"{_SERIES}.columns.item":
            columns.append(str(value).lower())
        elif prefix == f"{_SERIES}.columns" and event == "start_array":
            columns = []
    if not is_portal_header(columns):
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
