"""Carries out erasures: new orders on the whole ledger, and earlier ones on what has arrived since."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from condor_ledger.books import Books
from condor_ledger.classads.fields import FIELDS
from condor_ledger.erasure.entries import EntryEraser
from condor_ledger.erasure.loads import erase_load
from condor_ledger.erasure.names import Names, with_common_names
from condor_ledger.erasure.records import RecordEraser
from condor_ledger.erasure.selection import ANY_TIME, JOB_KINDS, Selection
from condor_ledger.ledger import reader
from condor_ledger.ledger.entries import entry_journal, read_entries, read_entry
from condor_ledger.ledger.erasures import RECORDS, Erasures, Rewriting, altered_records, erasures_in
from condor_ledger.ledger.index import Index
from condor_ledger.ledger.kinds import KINDS
from condor_ledger.ledger.loads import Stream
from condor_ledger.ledger.polls import digest_of_columns, latest_listings
from condor_ledger.ledger.pseudonyms import Pseudonyms
from condor_ledger.sources.polls.queue import copied_attributes
from condor_ledger.storage import database
from condor_ledger.storage.files import require_checksum
from condor_ledger.storage.manifest import Manifest, read_manifest
from condor_ledger.storage.parquet import encode
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.build import assemble
from condor_ledger.transform.plan import planned

Files = list[dict[str, Any]]
_RECORDS = pa.schema(
    {"global_job_id": pa.string(), "ad_hash": pa.uint64(), "lines": pa.list_(pa.int32())}
)


@dataclass
class Erased:
    files: int = 0
    # By kind.
    records: Counter[str] = field(default_factory=Counter)
    remains: set[str] = field(default_factory=set)


def present_files(warehouse: Warehouse, index: Index) -> Files:
    """A queue's earlier listings are gone, or go with the next build."""
    listings = {file["path"] for file in latest_listings(index)}
    columns = ["path", "kind", "sha256", "columns_digest", "stream", "number", "born_days"]
    return [
        file
        for file in index.files.select(columns).to_pylist()
        if file["kind"] != "queue"
        or (file["path"] in listings and (warehouse.root / file["path"]).exists())
    ]


def _files_beside_lost_key(
    orders: Erasures, present: Files, searched: Files
) -> tuple[Files, Files]:
    """The files that were never held against a lost key, and those with earlier copies of their jobs."""
    if (heads := orders.heads_of_lost_key) is None:
        return [], []
    unknown = [file for file in searched if file["number"] > heads.get(file["stream"], 0)]
    days = {day for file in unknown for day in file["born_days"]}
    paths = {file["path"] for file in unknown}
    return unknown, [
        f for f in present if f["path"] not in paths and days.intersection(f["born_days"])
    ]


class Pass:
    """One look at the ledger as `index` has it. Needs the build lock."""

    def __init__(
        self, books: Books, index: Index, known_names: Sequence[str], *, trusts_build: bool
    ) -> None:
        """`known_names` are those behind a new order, which the ledger knows only as pseudonyms."""
        warehouse, rules = books.warehouse, books.rules
        self._warehouse, self._rules, self._progress = warehouse, rules, books.progress
        self._index, self._known_names = index, known_names
        self._orders = orders = erasures_in(index.entries)
        # The entry that carried an order out may have been set aside, and the name given anew.
        last_lost = max((entry.number for entry in read_entries(warehouse, "lost")), default=0)
        orders.open_orders = [order for order in orders.open_orders if order.number > last_lost]
        self._pseudonyms = Pseudonyms.open(rules.config, warehouse, orders.key_digest)
        self._built = read_manifest(warehouse)
        checked = {} if orders.open_orders else orders.checked_heads(self._built)

        # What a backup from before an erasure has put back is erased as if it had just arrived.
        altered = {} if index.extends_manifest else altered_records(warehouse, index.entries)
        self._undone = {warehouse.root / path for path in altered if altered[path]}

        def is_new(row: dict[str, Any]) -> bool:
            return row["number"] > checked.get(row["stream"], 0) or self._is_undone(row)

        if not (trusts_build and all(part.is_present(warehouse) for part in self._built.parts())):
            self._built = Manifest()
        present = present_files(warehouse, index)
        self._files = list(filter(is_new, present))
        self._unknown_files, self._earlier_files = _files_beside_lost_key(
            orders, present, self._files
        )
        texts = index.loads.select(["stream", "number", "inputs", "errors"])
        self._loads = list(filter(is_new, texts.to_pylist()))
        self._people: dict[str, int] = {}
        self._names = Names(self._pseudonyms, [])

    def _record_of(self, load: dict[str, Any]) -> Path:
        return Stream.named(load["stream"]).journal(self._warehouse).path(load["number"])

    def _is_undone(self, load: dict[str, Any]) -> bool:
        return bool(self._undone) and self._record_of(load) in self._undone

    def _selection(self, manifest: Manifest) -> Selection:
        selection = Selection(self._warehouse, manifest, self._rules)
        selection.search(self._files)
        selection.supply("stored.loads", self._index.loads.select(["load_id", "started_date"]))
        selection.doubt(self._unknown_files, self._earlier_files, self._orders.unknown_until_unix)
        earlier = [e.checked_path(self._warehouse, RECORDS) for e in self._orders.rewritings]
        selection.supply_files("earlier_erasures", self._warehouse.root, earlier)
        selection.seek(self._people, self._orders.before_month)
        return selection

    def _recognise(self, selection: Selection) -> None:
        """The ledger has only pseudonyms, so each name that it meets is tried against those."""
        new = {name for order in self._orders.open_orders for name in order.details["people"]}
        found = {
            name: self._pseudonyms.of(name)
            for name in (*selection.column("stored_names"), *self._known_names)
        }
        self._people = {
            name: ANY_TIME if pseudonym in new else self._orders.people[pseudonym]
            for name, pseudonym in found.items()
            if pseudonym in self._orders.people and pseudonym != name
        }
        selection.seek(self._people, self._orders.before_month)
        texts = " ".join(
            text for load in self._loads for text in (*load["inputs"], *load["errors"])
        )
        words = {
            word for pattern in (r"[\w.-]+", r"[^\W_]+") for word in re.findall(pattern, texts)
        }
        names = {w for w in words if self._pseudonyms.of(w) in self._orders.people.keys() - {w}}
        self._has_named_paths = bool(names)
        names |= with_common_names(self._people)
        # The VO alice is not the account alice, and stands in most ads of its jobs.
        self._vo_names = {n for n in names if n.lower() in selection.column("booked_vos")}
        others = [name for name in found if name not in self._people and name.lower() not in names]
        self._names = Names(self._pseudonyms, names - self._vo_names, others)

    def is_due(self) -> bool:
        if not (self._loads or self._orders.open_orders):
            return False
        with self._selection(self._built) as selection:
            self._recognise(selection)
            is_ordered = self._orders.open_orders or self._has_named_paths
            is_undone = any(map(self._is_undone, self._loads))
            return bool(is_ordered or is_undone or selection.column("has_erasable_records")[0])

    def has_doubtful_jobs(self) -> bool:
        """Whether only the key can show that some new job is not an erased person's."""
        until = datetime.fromtimestamp(max(self._orders.people.values(), default=0), UTC).date()
        return bool(self._orders.people) and any(
            day <= until
            for file in self._files
            if file["kind"] in JOB_KINDS and file["kind"] != "queue"
            for day in file["born_days"]
        )

    def _rewritten(
        self, file: dict[str, Any], selection: Selection, eraser: RecordEraser, erased: Erased
    ) -> pa.Table | None:
        path, kind = file["path"], file["kind"]
        require_checksum(self._warehouse.root / path, file["sha256"])
        attributes = [column.attribute for column in self._rules.config.columns.values()]
        scan = reader.scan_records(self._warehouse, [kind], [file], FIELDS, attributes)
        before = database.table(self._reader, scan).drop_columns("kind")
        jobs, mentions = (
            selection.verdicts_of(path, f"{n}_in_hand") for n in ("erased", "mentions")
        )
        rows = eraser.erase_jobs(before, jobs, kind) if kind in JOB_KINDS else before
        rows = eraser.erase_paths(eraser.erase_mentions(rows, mentions, kind))
        if rows.equals(before):
            return None
        erased.records[kind] += len(jobs) if kind in JOB_KINDS else len(mentions)
        unstored = ["site_attributes"] * KINDS[kind].is_ad
        if KINDS[kind].is_sparse:
            unstored = [n for n in rows.column_names if rows[n].null_count == len(rows)]
        return rows.drop_columns(unstored)

    def _rewrite_files(
        self, selection: Selection, eraser: RecordEraser, rewriting: Rewriting, erased: Erased
    ) -> dict[str, dict[str, Any]]:
        paths = selection.paths_in("erased_files")
        files = [file for file in self._files if file["path"] in paths]
        task = self._progress.task("erasing", "files")
        task.expect(len(files))
        new_files = {}
        with reader.record_connection(self._rules.config.limits) as self._reader:
            for file in files:
                if (rows := self._rewritten(file, selection, eraser, erased)) is not None:
                    content = encode(rows)
                    new_files[file["path"]] = {
                        "sha256": rewriting.stage(file["path"], content),
                        "bytes": len(content),
                        "columns_digest": digest_of_columns(rows),
                    }
                task.advance(1, 1)
        task.finish()
        return new_files

    def _apel_names(self, selection: Selection, eraser: RecordEraser, month: str) -> dict[str, str]:
        selection.supply_values("listed_months", [month])
        selection.supply("erased_subjects", [{"subject": name} for name in eraser.subjects])
        return {
            row["spelling"].lower(): self._pseudonyms.of(row["subject"])
            if row["subject"]
            else row["spelling"]
            for row in selection.rows("erased_apel_names")
        }

    def _rewrite_entries(
        self, selection: Selection, eraser: RecordEraser, rewriting: Rewriting
    ) -> None:
        """No closing or export has seen a later record unerased, so that needs none of this."""
        is_new_order = bool(self._orders.open_orders)
        vos = selection.column("booked_vos")
        everyone = {name for name in eraser.accounts if name.lower() not in vos} | eraser.subjects
        staying = set(filter(None, selection.column("unexpired_names")))
        departed = {name for name in everyone if name.lower() not in staying}
        entries = EntryEraser(
            self._rules.config,
            rewriting,
            self._pseudonyms,
            {name for name, until in self._people.items() if until == ANY_TIME or not is_new_order},
            self._orders.before_month,
            eraser.groups,
            self._names,
            Names(self._pseudonyms, with_common_names(everyone)),
            cache(partial(self._apel_names, selection, eraser)),
            Names(self._pseudonyms, with_common_names(departed), staying),
            [*selection.column("booked_labels"), *eraser.shared_groups],
        )
        for series in (each for each in self._index.series if each.topic != "erase"):
            for number in series.numbers:
                if is_new_order or entry_journal(self._warehouse).path(number) in self._undone:
                    entries.erase(read_entry(self._warehouse, number))

    def carry_out(self) -> Erased:
        """Needs `writers_held`. The tables are still to be built afterwards."""
        warehouse, config, erased = self._warehouse, self._rules.config, Erased()
        rewriting, is_new_order = Rewriting(warehouse), bool(self._orders.open_orders)
        with planned(warehouse, self._rules, index=self._index) as plan:
            manifest, _ = assemble(plan, {}, self._progress)
        attributes = [column.attribute for column in config.columns.values()]
        eraser = RecordEraser(self._pseudonyms, self._names, copied_attributes(config), attributes)
        with self._selection(manifest) as selection:
            if not self._built.tables:
                # The tables were lost, so only now are the VOs and the erased jobs known.
                self._built = manifest
                self._recognise(selection)
            built = [
                day.parts["jobs"].path for day in self._built.days.values() if "jobs" in day.parts
            ]
            selection.supply_files("built_jobs", warehouse.root, built)
            eraser.shared_groups = set(selection.column("shared_groups"))
            selection.seek_mentions(self._names, in_ads=ANY_TIME in self._people.values())
            new_files = self._rewrite_files(selection, eraser, rewriting, erased)
            rewriting.days.update(selection.column("erased_days"))
            if is_new_order or self._undone:
                self._rewrite_entries(selection, eraser, rewriting)
            job_ids = selection.table("forgotten_job_ids")
        for load in self._loads:
            erase_load(
                rewriting, Stream.named(load["stream"]), load["number"], self._names, new_files
            )
            if self._is_undone(load):
                rewriting.vouch_for(self._record_of(load).relative_to(warehouse.root).as_posix())
        # Records that have expired are told by their dates, and need no list.
        lines = eraser.dropped_lines.items() if self._people else ()
        mentions = pa.Table.from_pylist([{"ad_hash": h, "lines": n} for h, n in lines], _RECORDS)
        records = pa.concat_tables([mentions, job_ids], promote_options="default")
        if rewriting.checksums or is_new_order:
            details = {"heads": self._index.last_loads, "records": dict(erased.records)}
            rewriting.commit(details, bytes(encode(records)))
        erased.files = len(rewriting.checksums)
        erased.remains = {*eraser.remains, *(f"the VO {name}" for name in self._vo_names)}
        return erased
