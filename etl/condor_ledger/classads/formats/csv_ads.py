"""Records from CSV whose header names job attributes."""

import csv
import re
from collections.abc import Iterator

from condor_ledger.classads import limits
from condor_ledger.classads.blocks import Record
from condor_ledger.classads.fields import BILLED_ATTRIBUTES
from condor_ledger.classads.formats.documents import ad_of
from condor_ledger.classads.formats.old_syntax import ad_text
from condor_ledger.classads.formats.streams import Peeked
from condor_ledger.text import decode_stream

_CELL = rb' *+"?+(?:_source\.)?%s"? *+'
# A title may stand above it.
_HEADER = re.compile(
    rb"(?i)(?P<before>(?:\s*\n|#[^\n]*\n|sep=.\r?\n)*+(?:[^\n=<{\[]{0,200}\n){0,4}?)(?=[^\r\n=]*?(?P<delimiter>[,;\t]))"
    rb"(?:[^\r\n={<]*[,;\t])?"
    + _CELL % rb"(?:globaljobid|clusterid|jobstatus|qdate)"
    + rb"[,;\t\r\n]"
)
_JOB_ID = re.compile(r"(?<![\w.@-])[\w.@-]++#\d+\.\d+#\d+")
_CORES = rb"requestcpus|cpusprovisioned|machineattrcpus0"
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_BILLED = {name.lower() for name in BILLED_ATTRIBUTES}


def is_csv(head: bytes) -> bool:
    return _HEADER.match(head) is not None


def has_column(head: bytes, names: bytes) -> bool:
    found, cell = _HEADER.match(head), _CELL % b"(?:%s)" % names
    header = head[found.end("before") :].splitlines()[0] if found else b""
    return re.search(rb"(?i)(?:^|[,;\t])%s(?:[,;\t]|$)" % cell, header) is not None


def lacks_cores(head: bytes) -> bool:
    return is_csv(head) and not has_column(head, _CORES)


def _refuse_thousands(row: dict[str, str]) -> None:
    """Where semicolons part the cells, a point may part the thousands."""
    for name, cell in row.items():
        if _THOUSANDS.fullmatch(cell) and name.lower() in _BILLED:
            raise ValueError(f"{name} is {cell}, which can be read two ways; export plain numbers")


def csv_records(stream: Peeked, name: str) -> Iterator[Record]:
    """A row that cannot be read costs only itself."""
    found = _HEADER.match(stream.head)
    assert found
    stream.read(found.end("before"))
    text, first_line, row_lines = decode_stream(stream), found["before"].count(b"\n") + 1, []

    def lines() -> Iterator[str]:
        while line := text.readline(limits.RECORD_BYTES):
            row_lines.append(line)
            yield line

    rows = csv.reader(
        lines(), delimiter=found["delimiter"].decode(), skipinitialspace=True, strict=True
    )
    header = [
        cell.strip() for cell in next(csv.reader([next(lines())], rows.dialect, strict=False))
    ]
    while True:
        first_line += len(row_lines)
        row_lines.clear()
        place = f"{name}, line {first_line}"
        try:
            if (cells := next(rows, None)) is None:
                return
            if not "".join(cells).strip() or cells == header:
                continue
            if len(cells) != len(header):
                raise ValueError(f"it has {len(cells)} cells, and the header has {len(header)}")
            row = dict(zip(header, cells, strict=True))
            if found["delimiter"] == b";":
                _refuse_thousands(row)
            ad = ad_of(row)
            if "#" not in ad.get("GlobalJobId", ""):
                raise ValueError("it has no GlobalJobId. Delete it if it is a total or a heading")
            yield Record(ad_text(ad), place)
        except (csv.Error, ValueError, OverflowError, RecursionError) as error:
            # Without their names, secrets cannot be told from other cells. The id alone is kept.
            job_ids = _JOB_ID.findall("".join(row_lines))
            known = {"GlobalJobId": job_ids[0]} if len(set(job_ids)) == 1 else {"Place": place}
            yield Record(ad_text(known), place, f"the row cannot be read: {error}")
