"""Turns a block into an Arrow table with one row per record, and judges what the scanner doubts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from queue import Empty, SimpleQueue

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from condor_ledger.classads import torn
from condor_ledger.classads.blocks import Block, Record, blocks_of
from condor_ledger.classads.fields import FIELDS, Field
from condor_ledger.classads.inspection import Inspection, in_utf8
from condor_ledger.classads.library import survey
from condor_ledger.classads.name_order import KnownNames
from condor_ledger.classads.scanner import Scan, Scanner
from condor_ledger.classads.secrets import Scrubber
from condor_ledger.classads.values import Values
from condor_ledger.text import decode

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
_MOST_NAME_BYTES = 2**24
_OTHER_JOB = "the *** banner names another job than the record"

# By a record's number in its block, what takes its place.
Pieces = dict[int, list[torn.Piece]]


class _Source:
    """A block's records as they were written."""

    def __init__(self, block: Block, scan: Scan) -> None:
        self.block = block
        self._bounds = np.append(0, scan.outputs["end_offset"].to_numpy())
        self._first_lines = scan.outputs["first_line"].to_numpy()

    def __len__(self) -> int:
        return len(self._first_lines)

    def keep_first(self, records: int) -> None:
        """The others become part of the rest."""
        self._bounds, self._first_lines = self._bounds[: records + 1], self._first_lines[:records]

    def text(self, record: int) -> str:
        return decode(bytes(self.block.data[self._bounds[record] : self._bounds[record + 1]]))

    def banner_before(self, record: int) -> str:
        text = self.text(record - 1) if record else decode(self.block.previous_banner)
        return text.removesuffix("\n").rpartition("\n")[2]

    def scanned(self) -> Block:
        return self.block.part(0, len(self), 0, int(self._bounds[-1]))

    def rest(self) -> Block:
        block, records, end = self.block, len(self), int(self._bounds[-1])
        if end == len(block.data) or not records:
            return Block(b"", block.origin)
        return replace(
            block.part(records, None, end, None),
            first_line=block.first_line + survey(block.data[:end]).lines,
            previous_banner=b"" if block.ends else self.banner_before(records).encode(),
        )

    def place(self, record: int) -> str:
        block = self.block
        line = block.first_line + self._first_lines[record]
        return block.places[record] if block.places else f"{block.origin}, line {line}"


class Parser:
    """Safe to share between threads. Each borrows a scanner, which runs without the GIL."""

    def __init__(self, scrubber: Scrubber | None = None, fields: Sequence[Field] = FIELDS) -> None:
        self._scrubber = scrubber or Scrubber()
        self._fields = fields
        self._idle: SimpleQueue[Scanner] = SimpleQueue()
        self.schema = pa.schema([*(pa.field(f.column, f.type) for f in fields), *_RECORD_COLUMNS])

    @contextmanager
    def _scanner(self) -> Iterator[Scanner]:
        try:
            scanner = self._idle.get_nowait()
        except Empty:
            scanner = Scanner(self._fields, self._scrubber)
        yield scanner
        if scanner.name_bytes < _MOST_NAME_BYTES:
            self._idle.put(scanner)

    def parse(self, block: Block, *, may_be_torn: bool = True) -> pa.Table:
        """One row per record, in order. A record that cannot be read has a `problem`."""
        if not block.data:
            return self.schema.empty_table()
        block, tables = in_utf8(block), []
        while block.data:
            table, block = self._parse_some(block, may_be_torn)
            tables.append(table)
        return pa.concat_tables(tables)

    def _parse_some(self, block: Block, may_be_torn: bool) -> tuple[pa.Table, Block]:
        """The records of one scan, and the rest of the block."""
        with self._scanner() as scanner:
            scan = scanner.scan(block)
            source, inspection = _Source(block, scan), Inspection(scan)
            if scrubbed := inspection.without_secrets(source.scanned()):
                # Scrubbed values can be longer, and fill the columns sooner.
                scan = scanner.scan(scrubbed)
                source.keep_first(len(scan.outputs["ad"]))
        values = Values(scan, self._fields)

        of_other_jobs = _with_another_jobs_banner(scan, values)
        problems = dict.fromkeys(of_other_jobs, _OTHER_JOB)
        for record, attribute in values.unparsable.items():
            problems[record] = f"the value of {attribute} is not valid ClassAd syntax"
        pieces = {n: [torn.Piece(source.text(n), problem)] for n, problem in problems.items()}
        for record, parts in _separated(scan, source, inspection).items() if may_be_torn else ():
            verdict = torn.MERGED if record in of_other_jobs else None
            pieces[record] = [torn.Piece(text, problem or verdict) for text, problem in parts]
        for record, problem in enumerate(source.scanned().problems or ()):
            if problem:
                pieces[record] = [torn.Piece(source.text(record), problem)]

        table = self._table(block, scan, values)
        is_plain = scan.outputs["attribute_count"].to_numpy() > 0
        is_plain[list(pieces)] = False
        if not is_plain.all():
            table = self._with_pieces(table, np.flatnonzero(is_plain).tolist(), pieces, source)
        return table, source.rest()

    def _table(self, block: Block, scan: Scan, values: Values) -> pa.Table:
        records = len(scan.outputs["ad"])
        unevaluated = nothing = pa.nulls(records, pa.string())
        if values.unevaluated:
            names = (", ".join(values.unevaluated.get(n, ())) or None for n in range(records))
            unevaluated = pa.array(names, pa.string())
        places = block.places and pa.array(block.places[:records], pa.string())
        columns = scan.outputs | values.columns
        columns |= {
            "unevaluated": unevaluated,
            "origin": pa.repeat(pa.scalar(block.origin, pa.string()), records),
            "place": places or nothing,
            "line": pa.array(scan.outputs["first_line"].to_numpy() + block.first_line),
            "problem": nothing,
            "ad_hash": _hashes(scan.outputs["ad"]),
        }
        return pa.table(columns, schema=self.schema)

    def _with_pieces(
        self, table: pa.Table, plain: list[int], pieces: Pieces, source: _Source
    ) -> pa.Table:
        """Put what became of the suspect records in their place."""
        origin = source.block.origin
        rejects, rejected, wholes, rescued = [], [], [], []
        for record, parts in pieces.items():
            for text, problem in parts:
                if problem:
                    rejects.append(self._reject(text, problem, origin, source.place(record)))
                    rejected.append(record)
                else:
                    wholes.append(Record(text.encode(), source.place(record)))
                    rescued.append(record)
        tables = [
            table.take(pa.array(plain, pa.int64())),
            pa.Table.from_pylist(rejects, self.schema),
            self.parse(Block.of(wholes, origin), may_be_torn=False),
        ]
        # A rescued record has a GlobalJobId, so it gives a row unless the site drops every name.
        order = plain + rejected + rescued[: len(tables[-1])]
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


def _hashes(texts: pa.Array) -> pa.Array:
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32).tolist()
    records = map(memoryview(data).__getitem__, map(slice, bounds, bounds[1:]))
    return pa.array(np.fromiter(map(xxh3_64_intdigest, records), np.uint64, len(texts)))


def _with_another_jobs_banner(scan: Scan, values: Values) -> set[int]:
    differences = (
        pc.not_equal(scan.outputs[f"banner_{name}"], values.columns[name])
        for name in {"cluster_id", "proc_id"} & values.columns.keys()
    )
    return {record for differs in differences for record in _rows_with(differs)}


def _rows_with(flags: pa.Array) -> list[int]:
    return list(pc.indices_nonzero(flags).to_pylist())


def _separated(scan: Scan, source: _Source, inspection: Inspection) -> Pieces:
    """The records that a torn write has touched."""
    outputs = scan.outputs
    first_names = pc.unique(outputs["first_name"]).drop_null().to_pylist()
    names = KnownNames(outputs["name"].to_pylist(), first_names)
    cut = (record for record in inspection.records_with_cut_values() if record < len(source))
    suspects = {*_rows_with(outputs["is_suspect"]), *cut}
    for name in sorted(names.glued)[:100]:
        holders = _rows_with(pc.match_substring_regex(outputs["ad"], f"(?m)^{re.escape(name)} = "))
        if names.may_be_glued_in(name, len(holders), len(source)):
            suspects.update(holders)
        else:
            names.glued.remove(name)
    pieces = {record: torn.separate(source.text(record), names) for record in sorted(suspects)}
    pieces = {n: parts for n, parts in pieces.items() if any(part.problem for part in parts)}
    for record in _rows_with(outputs["follows_odd_banner"]):
        if mended := torn.after_cut_banner(
            source.banner_before(record), source.text(record), names
        ):
            pieces[record] = mended
    return pieces


def read_fields(ads: pa.Array | pa.ChunkedArray, fields: Sequence[Field]) -> pa.Table:
    """Typed columns from the texts of stored ads, with one row for each."""
    parser = Parser(fields=fields)
    records = (Record(ad, "") for ad in ads.cast(pa.binary()).to_pylist())
    return pa.concat_tables(parser.parse(b, may_be_torn=False) for b in blocks_of(records, ""))
