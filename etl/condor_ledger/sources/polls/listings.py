"""Ads that describe one moment, from a daemon or from a file that a site's own timer writes."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from condor_ledger.classads.blocks import Block, Record, blocks_of
from condor_ledger.classads.fields import Field
from condor_ledger.classads.formats.recognition import Format, read_blocks, recognise
from condor_ledger.classads.formats.streams import as_utf8
from condor_ledger.classads.parser import Parser
from condor_ledger.classads.secrets import Scrubber
from condor_ledger.errors import SourceError, UsageError

_NAME = re.compile(r"(?m)^(\w+) = ")
_COMPARED_ADS = 50


@dataclass
class Listing:
    ads: pa.Table
    # For ads that do not say when they were listed.
    written_date: int
    # What a schedd says of itself. None for a file.
    daemon: dict[str, Any] | None = None


def _parsed(blocks: Iterable[Block], parser: Parser) -> tuple[pa.Table, list[str]]:
    """The typed columns, and the texts of the last few ads. Nothing else of the text is kept."""
    tables, last_texts = [parser.schema.empty_table().drop_columns("ad")], []
    for block in blocks:
        table = parser.parse(block, may_be_torn=False)
        last_texts += table["ad"][max(len(table) - _COMPARED_ADS, 0) :].to_pylist()
        tables.append(table.drop_columns("ad"))
    return pa.concat_tables(tables), last_texts[-_COMPARED_ADS:]


def listing_of(
    ads: Iterable[bytes], origin: str, fields: Sequence[Field], scrubber: Scrubber
) -> Listing:
    blocks = blocks_of((Record(ad, origin) for ad in ads), origin)
    return Listing(_parsed(blocks, Parser(scrubber, fields))[0], int(time.time()))


def _lacks_its_end(texts: list[str]) -> bool:
    """Whether the last ad lacks a name that all those before it have."""
    *earlier, last = (set(_NAME.findall(text.lower())) for text in texts)
    return bool(set.intersection(*earlier) - last) if earlier else "servertime" not in last


def read_listing(path: Path, fields: Sequence[Field], scrubber: Scrubber) -> tuple[Listing, bool]:
    """A file's ads, and whether it ends before its last ad does."""
    try:
        with path.open("rb") as file:
            written_date = int(path.stat().st_mtime)
            stream = as_utf8(file, str(path))
            is_long = recognise(stream.head, str(path)) is Format.LONG
            ads, texts = _parsed(read_blocks(stream, str(path)), Parser(scrubber, fields))
            file.seek(max(path.stat().st_size - 16, 0))
            ending = file.read().translate(None, b"\0\r \t")
    except OSError as error:
        raise SourceError(
            f"{path}: {error.strerror}. Check the path and its permissions."
        ) from error
    except UsageError as error:
        raise SourceError(f"{path} holds no whole ads, as -long prints them.") from error
    # HTCondor's tools end each ad with an empty line, which an editor may drop.
    is_open_ended = is_long and texts and not ending.endswith(b"\n\n")
    is_cut = bool(texts and ads["problem"][-1].as_py()) or (is_open_ended and _lacks_its_end(texts))
    return Listing(ads, written_date), bool(is_cut)


def numbered(rows: pa.Table, names: Iterable[str]) -> pa.Table:
    """Some columns, and each row's `position`."""
    return rows.select([n for n in names if n != "position"]).append_column(
        "position", pa.arange(0, len(rows))
    )
