"""Turns a block into an Arrow table with one row per record, without a loop over attributes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from condor_ledger.classads import torn
from condor_ledger.classads.arrays import bytes_of, offsets_of
from condor_ledger.classads.blocks import Block, Record, blocks_of
from condor_ledger.classads.fields import FIELDS, Field
from condor_ledger.classads.layout import Layout
from condor_ledger.classads.secrets import Scrubber
from condor_ledger.classads.values import Values
from condor_ledger.text import decode

_BANNER = (
    r"^\*\*\* ?(?P<type>[A-Z]{4,} )?(?:Offset ?= ?-?\d+ )?"
    r"(?:ClusterId ?= ?(?P<cluster_id>\d{1,15}) ProcId ?= ?(?P<proc_id>-?\d{1,15}) )?"
)
_RECORD_COLUMNS = [
    pa.field("machine_attributes", pa.string()),
    pa.field("attribute_count", pa.int32()),
    pa.field("unevaluated", pa.string()),
    pa.field("banner_type", pa.string()),
    pa.field("origin", pa.string()),
    pa.field("place", pa.string()),
    pa.field("line", pa.int64()),
    pa.field("problem", pa.string()),
    pa.field("ad_hash", pa.uint64()),
    pa.field("ad", pa.string()),
]


def _hashes(texts: pa.Array) -> pa.Array:
    data = bytes_of(texts)
    offsets = offsets_of(texts).tolist()
    records = map(data.__getitem__, map(slice, offsets, offsets[1:]))
    return pa.array(np.fromiter(map(xxh3_64_intdigest, records), np.uint64, len(texts)))


class Parser:
    """Safe to share between threads: Arrow and NumPy release the GIL for the heavy steps."""

    def __init__(self, scrubber: Scrubber | None = None, fields: Sequence[Field] = FIELDS) -> None:
        self._scrubber = scrubber or Scrubber()
        self._fields = fields
        self.schema = pa.schema([*(pa.field(f.column, f.type) for f in fields), *_RECORD_COLUMNS])

    def parse(self, block: Block, *, may_be_torn: bool = True) -> pa.Table:
        """One row per record, in order. A record that cannot be read has a `problem`."""
        if not block.data:
            return self.schema.empty_table()
        layout = Layout(block, self._scrubber)
        if layout.is_too_wide():
            halves = _halves(block, layout)
            return pa.concat_tables(self.parse(h, may_be_torn=may_be_torn) for h in halves)
        layout.scatter()
        values = Values(layout, self._fields)
        columns, disagreeing = self._columns(block, layout, values)

        problems = dict.fromkeys(disagreeing, "the *** banner names another job than the record")
        for record, attribute in values.unparsable.items():
            problems[record] = f"the value of {attribute} is not valid ClassAd syntax"
        given = {n: problem for n, problem in enumerate(block.problems or ()) if problem}
        pieces = {
            record: [torn.Piece(_text(block, layout, record), problem)]
            for record, problem in (problems | given).items()
        }
        for record in np.flatnonzero(layout.is_suspect).tolist() if may_be_torn else ():
            separated = torn.separate(_text(block, layout, record), layout.shapes.spellings)
            if record not in given and any(piece.problem for piece in separated):
                if record in disagreeing:
                    separated = [torn.Piece(p.text, p.problem or torn.MERGED) for p in separated]
                pieces[record] = separated

        table = pa.table(columns, schema=self.schema)
        is_plain = layout.counts > 0
        is_plain[list(pieces)] = False
        if is_plain.all():
            return table
        return self._with_pieces(block, layout, table, is_plain, pieces)

    def _columns(
        self, block: Block, layout: Layout, values: Values
    ) -> tuple[dict[str, pa.Array], set[int]]:
        records = len(layout.ends)
        texts = layout.texts()
        nothing = pa.nulls(records, pa.string())
        unevaluated = nothing
        if values.unevaluated:
            names = (", ".join(values.unevaluated.get(n, ())) or None for n in range(records))
            unevaluated = pa.array(names, pa.string())
        columns = values.columns | {
            "machine_attributes": layout.machine_attributes(),
            "attribute_count": pa.array(layout.counts, pa.int32()),
            "unevaluated": unevaluated,
            "banner_type": nothing,
            "origin": pa.repeat(block.origin, records),
            "place": pa.array(block.places, pa.string()) if block.places else nothing,
            "line": pa.array(layout.starts + block.first_line),
            "problem": nothing,
            "ad_hash": _hashes(texts),
            "ad": texts,
        }
        disagreeing: set[int] = set()
        if block.ends is None:
            banners = layout.lines.texts.take(layout.ends - 1)
            stated = pc.extract_regex(banners, _BANNER)
            columns["banner_type"] = pc.if_else(
                # The epochs of versions before 23 have no word in their banner.
                pc.and_(
                    pc.equal(stated.field("type"), ""),
                    pc.match_substring(banners, " RunInstanceId"),
                ),
                "EPOCH",
                pc.ascii_rtrim_whitespace(stated.field("type")),
            )
            for name in {"cluster_id", "proc_id"} & set(columns):
                number = pc.if_else(pc.equal(stated.field(name), ""), None, stated.field(name))
                differs = pc.not_equal(number.cast(pa.float64()), columns[name])
                disagreeing.update(pc.indices_nonzero(differs).to_pylist())
        return columns, disagreeing

    def _with_pieces(
        self,
        block: Block,
        layout: Layout,
        table: pa.Table,
        is_plain: NDArray[np.bool_],
        pieces: dict[int, list[torn.Piece]],
    ) -> pa.Table:
        """Put what became of the suspect records in their place."""
        tables = [table.filter(is_plain)]
        order = np.flatnonzero(is_plain).tolist()
        rejects, rescued = [], []
        for record, parts in pieces.items():
            line = block.first_line + int(layout.starts[record])
            place = block.places[record] if block.places else f"{block.origin}, line {line}"
            for text, problem in parts:
                if problem:
                    rejects.append(self._reject(text, problem, block.origin, place))
                    order.append(record)
                else:
                    rescued.append((record, Record(text.encode(), place)))
        tables.append(pa.Table.from_pylist(rejects, self.schema))
        for record, whole in rescued:
            tables.append(self.parse(Block.of([whole], block.origin), may_be_torn=False))
            order += [record] * len(tables[-1])
        return pa.concat_tables(tables).take(np.argsort(order, kind="stable"))

    def _reject(self, text: str, problem: str, origin: str, place: str) -> dict[str, object]:
        text = self._scrubber.scrub_unreadable(text)
        return {
            "global_job_id": torn.only_job_id(text),
            "origin": origin,
            "place": place,
            "problem": problem,
            # Two fragments can be alike and still stand for two lost jobs.
            "ad_hash": xxh3_64_intdigest((place.rpartition(",")[2] + text).encode()),
            "ad": text,
        }


def read_fields(ads: pa.Array | pa.ChunkedArray, fields: Sequence[Field]) -> pa.Table:
    """Typed columns from the texts of stored ads, with one row for each."""
    parser = Parser(fields=fields)
    records = (Record(ad, "") for ad in ads.cast(pa.binary()).to_pylist())
    return pa.concat_tables(parser.parse(b, may_be_torn=False) for b in blocks_of(records, ""))


def _text(block: Block, layout: Layout, record: int) -> str:
    offsets = layout.source_offsets
    return decode(bytes(block.data[offsets[layout.starts[record]] : offsets[layout.ends[record]]]))


def _halves(block: Block, layout: Layout) -> tuple[Block, Block]:
    middle = len(layout.ends) // 2
    line = int(layout.starts[middle])
    cut = int(layout.source_offsets[line])
    first = replace(block, data=block.data[:cut])
    second = replace(block, data=block.data[cut:], first_line=block.first_line + line)
    if block.ends and block.places and block.problems:
        first = replace(first, ends=block.ends[:middle])
        first = replace(first, places=block.places[:middle], problems=block.problems[:middle])
        second = replace(second, ends=[end - cut for end in block.ends[middle:]])
        second = replace(second, places=block.places[middle:], problems=block.problems[middle:])
    return first, second
