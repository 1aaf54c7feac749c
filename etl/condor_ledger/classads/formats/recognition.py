"""Recognises a file of ads by its content, and cuts it into blocks."""

import re
from collections.abc import Callable, Iterator
from enum import Enum

from condor_ledger.classads.blocks import BannerSplitter, Block, Record, blocks_of
from condor_ledger.classads.formats.csv_ads import csv_records, has_column, is_csv
from condor_ledger.classads.formats.json_ads import json_records
from condor_ledger.classads.formats.long_ads import long_records
from condor_ledger.classads.formats.streams import Peeked
from condor_ledger.classads.formats.xml_ads import xml_records
from condor_ledger.errors import UsageError

FULL_EXPORT = "condor_history -long > history.ads"
_PREAMBLE = re.compile(rb"(?:\s|-- [^\n]*\n|#[^\n]*\n|\*\*\* Warning[^\n]*\n)*+")
_BANNER = re.compile(rb"\n\*\*\*(?! Warning)")
_ATTRIBUTE = re.compile(rb"^[ \t]*[A-Za-z_][\w.]*[ \t]*=[ \t]*[^=\s]", re.MULTILINE)
_IDENTIFIED = re.compile(
    rb"""(?i)\b(globaljobid|machine|myaddress)(\.keyword)?(["\s]*[=:][^=]|">)"""
)
_NO_RECORDS = re.compile(rb"[\s\[\]{},]*+|(<[?!][^>]*>|</?classads/?>|\s)*+")
# The last page of a search.
_NO_HITS = re.compile(rb'"hits"\s*:\s*\[\s*\]')


class Format(Enum):
    HISTORY = "history"
    LONG = "long"
    JSON = "json"
    XML = "xml"
    CSV = "csv"


def _lack_of_ids(name: str) -> UsageError:
    return UsageError(
        f"{name} has no GlobalJobId, so its jobs cannot be told from those stored already. "
        f"Export whole ads with: {FULL_EXPORT}"
    )


def recognise(head: bytes, name: str) -> Format:
    """The format of a file that starts with `head`. Refuses one that cannot be accounted."""
    if head[257:262] == b"ustar" or head.startswith(b"PK\x03\x04"):
        raise UsageError(f"{name} is an archive of files. Unpack it and import the folder.")
    preamble = _PREAMBLE.match(head)
    assert preamble
    body = head[preamble.end() :]
    if is_csv(head):
        if not has_column(head, b"globaljobid"):
            raise _lack_of_ids(name)
        return Format.CSV
    if _BANNER.search(head) and _ATTRIBUTE.search(head):
        return Format.HISTORY
    if re.match(rb'\[\s*(\{|\]|\*|$)|\{\s*["}]', body):
        found = Format.JSON
    elif re.match(rb"<(\?xml|!DOCTYPE classads|classads|c>)", body):
        found = Format.XML
    elif not body or _ATTRIBUTE.match(body) or len(_ATTRIBUTE.findall(body)) > 10:
        found = Format.LONG
    else:
        raise UsageError(
            f"{name} holds no ClassAds. Columns from -af or the default table cannot be read "
            f"reliably, and CSV needs a header of attribute names. Export whole ads with: {FULL_EXPORT}"
        )
    # A first record can be so long that its id lies beyond the head.
    is_one_long_line = len(body) > 2**19 and body.count(b"\n") < 500 and b"}" not in body
    is_empty = _NO_RECORDS.fullmatch(body) or _NO_HITS.search(body)
    if not (_IDENTIFIED.search(body) or is_empty or is_one_long_line):
        raise _lack_of_ids(name)
    return found


def read_blocks(stream: Peeked, name: str) -> Iterator[Block]:
    """Every record of a finished file."""
    found = recognise(stream.head, name)
    if found is Format.HISTORY:
        yield from BannerSplitter(stream, name).blocks(is_finished=True)
    else:
        readers: dict[Format, Callable[[Peeked, str], Iterator[Record]]] = {
            Format.LONG: long_records,
            Format.JSON: json_records,
            Format.XML: xml_records,
            Format.CSV: csv_records,
        }
        yield from blocks_of(readers[found](stream, name), name)
