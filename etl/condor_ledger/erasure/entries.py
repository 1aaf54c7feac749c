"""Takes the same people out of what entries froze: closings, publications, rules, notes and mails."""

import json
import re
from collections.abc import Callable, Collection
from copy import deepcopy
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import product
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from condor_ledger.billing import frozen
from condor_ledger.config.model import Config
from condor_ledger.erasure.names import Names
from condor_ledger.ledger import closings, publications
from condor_ledger.ledger.entries import Entry, entry_journal
from condor_ledger.ledger.erasures import Rewriting
from condor_ledger.ledger.journal import record_bytes
from condor_ledger.ledger.pseudonyms import Pseudonyms
from condor_ledger.ledger.rule_versions import ROWS
from condor_ledger.reports.figures import Figures
from condor_ledger.reports.render import render
from condor_ledger.storage.parquet import encode
from condor_ledger.text import decode_file

# sql/macros/apel.sql has the same line.
_ERASED_KEY = "Erased: true\n"
_KEY_FIELD = re.compile(r"(?m)^(GlobalUserName|LocalJobId): (.*)$")


def _with_column(rows: pa.Table, name: str, texts: Any) -> pa.Table:
    field = rows.field(name)
    return rows.set_column(
        rows.column_names.index(name), field, pa.chunked_array([texts], field.type)
    )


@dataclass(frozen=True)
class EntryEraser:
    config: Config
    rewriting: Rewriting
    pseudonyms: Pseudonyms
    # The accounts that go from every month, and the first month in which the others stay.
    accounts: Collection[str]
    before_month: str
    groups: dict[str, str]
    # What goes from any text, and what goes from the texts of months that have expired.
    names: Names
    expired_names: Names
    # For a month, each erased subject and job id as APEL's keys spell it, with what replaces it.
    apel_names: Callable[[str], dict[str, str]]
    # What goes from the rules. Edits are held against those, so whoever still has a job stays.
    departed_names: Names
    # The projects, hosts and groups that jobs keep, and so the rules must keep too.
    labels: Collection[str]

    def _read(self, entry: Entry, name: str) -> bytes:
        return entry.read_attachment(self.rewriting.warehouse, name)

    def _account(self, name: str | None, month: str) -> str | None:
        is_erased = name and (name in self.accounts or month < self.before_month)
        return self.pseudonyms.of(str(name)) if is_erased else name

    def _lines(self, entry: Entry, name: str, names: Names) -> bytes | None:
        """A table of a closing. Its rows keep their order and every figure."""
        rows = pq.ParquetFile(pa.BufferReader(self._read(entry, name))).read()
        if "owner" not in rows.column_names or not len(rows):
            return None
        has_month = "month" in rows.column_names
        months = rows["month"] if has_month else pa.repeat(entry.subject, len(rows))
        pairs = pc.binary_join_element_wise(months, rows["owner"], "")
        distinct = pc.unique(pairs).drop_null()
        erased = [self._account(pair[7:], pair[:7]) for pair in distinct.to_pylist()]
        owners = pa.array(erased, pa.string()).take(pc.index_in(pairs, distinct).combine_chunks())
        changed = rows.filter(pc.not_equal(owners, rows["owner"]))
        after = _with_column(rows, "owner", owners)
        if "name" in rows.column_names:
            after = _with_column(after, "name", names.erased_from_all(rows["name"].to_pylist()))
        if after.equals(rows):
            return None
        if "ended_at" in rows.column_names:
            # The books' day can be the one before or after that of UTC.
            days = pc.unique(changed["ended_at"].cast(pa.date32())).to_pylist()
            near = {day + timedelta(days=step) for day in days for step in (-1, 0, 1)}
            self.rewriting.days.update(near & closings.days_of([entry]))
        return bytes(encode(after))

    def _report(self, entry: Entry, report: dict[str, Any]) -> dict[str, bytes]:
        """The figures name users. The files do not, so they change only if a group or a caveat does."""
        content = self._read(entry, report["figures"])
        figures = json.loads(content)
        is_expired, forgotten = (
            entry.subject < self.before_month,
            Names(self.pseudonyms, self.accounts),
        )
        for row in (*figures["users"], *figures["groups"]):
            if (group := row.get("accounting_group")) and (is_expired or forgotten.occur_in(group)):
                row["accounting_group"] = self.groups.get(group, group)
            if "owner" in row:
                row["owner"] = self._account(row["owner"], entry.subject)
        figures["completeness"] = self.names.erased_from_all(figures["completeness"])
        report["caveats"] = self.names.erased_from_all(report["caveats"])
        before, after = Figures.model_validate_json(content), Figures.model_validate(figures)
        if before == after:
            return {}
        files = {report["figures"]: after.as_json().encode()}
        if before.without_users() != after.without_users():
            rendered = render(self.config, after.without_users()).files
            by_suffix = {name.rpartition(".")[2]: data for name, data in rendered.items()}
            files |= {at: by_suffix[at.rpartition(".")[2]] for at in report["files"].values()}
        return files

    def _statements(self, entry: Entry, names: Names) -> dict[str, bytes]:
        """Those that name an erased person are made again, and the others keep their bytes."""
        warehouse, changed = self.rewriting.warehouse, []
        statements = frozen.frozen_statements(warehouse, entry)
        for statement in statements:
            before = deepcopy(statement)
            for line in statement.lines:
                line.owner = self._account(line.owner, line.month)
            for member in statement.members:
                member.owner = self._account(member.owner, entry.subject)
            for advice in statement.advice:
                advice.owner = self._account(advice.owner, entry.subject)
            for line in statement.lines:
                line.name = names.erased_from_all(line.name)
            statement.details.pi = names.erased_from_all(statement.details.pi)
            changed += [statement] * (statement != before)
            statement.occasion.caveats[:] = map(self.names.erased_from, before.occasion.caveats)
        content = frozen.figures_bytes(statements)
        files = {frozen.FIGURES: content} if content != self._read(entry, frozen.FIGURES) else {}
        if changed and (held := frozen.frozen_files(warehouse, entry)):
            files[frozen.FILES] = frozen.zipped(held | frozen.rendered(self.config, changed))
        return files

    def _rules(self, entry: Entry) -> dict[str, bytes]:
        erased = rows = json.loads(self._read(entry, ROWS))
        for names in (self.names, self.departed_names):
            erased = names.sparing(self.labels).erased_from_all(erased)
        return {ROWS: json.dumps(erased, ensure_ascii=False).encode()} if erased != rows else {}

    def _closing(self, entry: Entry) -> dict[str, bytes]:
        names = self.expired_names if entry.subject < self.before_month else self.names
        files = self._statements(entry, names) if frozen.FIGURES in entry.attachments else {}
        for name in entry.attachments:
            if name.endswith(".parquet"):
                files |= {name: lines} if (lines := self._lines(entry, name, names)) else {}
            elif not name.startswith(("report-", "figures-", "statements.")):
                text = decode_file(self._read(entry, name))
                files |= {name: names.erased_from(text).encode()} if names.occur_in(text) else {}
        for report in entry.details.get("reports", ()):
            files |= self._report(entry, report)
        return files

    def _publication(self, entry: Entry) -> dict[str, bytes]:
        """The server keeps the real key, so ours is marked as one that no record can replace."""
        if publications.KEYS not in entry.attachments or not (
            erased := self.apel_names(entry.subject)
        ):
            return {}
        rows = pq.ParquetFile(pa.BufferReader(self._read(entry, publications.KEYS))).read()
        keys, zeroed = rows["key"].to_pylist(), rows["zeroed_text"].to_pylist()
        is_changed = False
        for number, key in enumerate(keys):
            found = _KEY_FIELD.search(key)
            if found and found[2].lower() in erased and not key.endswith(_ERASED_KEY):
                keys[number] = key.replace(found[0], f"{found[1]}: {erased[found[2].lower()]}")
                keys[number] += _ERASED_KEY
                zeroed[number], is_changed = None, True
        rows = _with_column(_with_column(rows, "key", keys), "zeroed_text", zeroed)
        return {publications.KEYS: bytes(encode(rows))} if is_changed else {}

    def _address(self, entry: Entry, address: str) -> str:
        is_erased = self.names.occur_in(address) or entry.subject < self.before_month
        return self.pseudonyms.of(address.lower()) if is_erased else address

    def erase(self, original: Entry) -> None:
        entry = original.model_copy(deep=True)
        entry.note = self.names.erased_from(entry.note)
        files = {}
        if entry.kind in ("close", "seal"):
            files = self._closing(entry)
        elif entry.kind == "rules":
            files = self._rules(entry)
        elif entry.kind == "approve":
            for names, key in product((self.names, self.departed_names), ("account", "shown")):
                entry.details[key] = names.erased_from_all(entry.details[key])
        elif entry.kind == "publish":
            files = self._publication(entry)
        elif mailed := entry.details.get("mailed"):
            entry.details["mailed"] = list(map(partial(self._address, entry), mailed))
        for name, content in files.items():
            attachment = entry.attachments[name]
            attachment.sha256 = self.rewriting.stage(attachment.path, content)
        if entry != original:
            warehouse = self.rewriting.warehouse
            path = entry_journal(warehouse).path(entry.number).relative_to(warehouse.root)
            self.rewriting.stage(path.as_posix(), record_bytes(entry.model_dump(mode="json")))
