"""Records from CSV whose header names job attributes."""

import csv
import re
from collections.abc import Iterator

from condor_ledger.classads import limits
from condor_ledger.classads.blocks import Record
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
_ID_COLUMN = re.compile(rb"(?i)(?:^|[,;\t])" + _CELL % b"globaljobid" + rb"(?:[,;\t]|$)")


def is_csv(head: bytes) -> bool:
    return _HEADER.match(head) is not None


def has_id_column(head: bytes) -> bool:
    found = _HEADER.match(head)
    return bool(found and _ID_COLUMN.search(head[found.end("before") :].splitlines()[0]))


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
            ad = ad_of(dict(zip(header, cells, strict=True)))
            if "#" not in ad.get("GlobalJobId", ""):
                raise ValueError("it has no GlobalJobId. Delete it if it is a total or a heading")
            yield Record(ad_text(ad), place)
        except (csv.Error, ValueError, OverflowError, RecursionError) as error:
            # Without their names, secrets cannot be told from other cells. The id alone is kept.
            job_ids = _JOB_ID.findall("".join(row_lines))
            known = {"GlobalJobId": job_ids[0]} if len(set(job_ids)) == 1 else {"Place": place}
            yield Record(ad_text(known), place, f"the row cannot be read: {error}")
