"""Rewrites the rows of one ledger file. Each keeps its place and its ad_hash, so it is still known."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.classads.fields import COPIED_FROM_MACHINE, FIELDS
from condor_ledger.erasure import allow_list
from condor_ledger.erasure.allow_list import ACCOUNTS, GROUPS, KEPT_TEXTS, PARTS, SUBJECTS
from condor_ledger.erasure.names import Names
from condor_ledger.ledger.kinds import FIXED_COLUMNS
from condor_ledger.ledger.pseudonyms import Pseudonyms

_TEXTS = {field.column: field.attribute for field in FIELDS if field.kind != "number"}


def _texts(values: Iterable[str | None]) -> pa.Array:
    return pa.array(values, pa.string())


def _with_columns(rows: pa.Table, columns: dict[str, Any]) -> pa.Table:
    return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | columns)


def _mapped(values: pa.ChunkedArray, change: Callable[[str], str | None]) -> pa.Array:
    """`change` sees each distinct text once."""
    distinct = pc.unique(values).drop_null()
    return _texts(map(change, distinct.to_pylist())).take(pc.index_in(values, distinct))


def _changed_where(
    rows: pa.Table, verdicts: pa.Table, change: Callable[[pa.Table, pa.Table], pa.Table]
) -> pa.Table:
    """Give `change` the rows that have a verdict, and those verdicts in the same order."""
    places = pc.index_in(rows["ad_hash"], verdicts["ad_hash"].combine_chunks())
    is_chosen = places.is_valid().to_numpy()
    if not is_chosen.any():
        return rows
    changed = change(rows.filter(is_chosen), verdicts.take(places.drop_null()))
    order = np.concatenate([np.flatnonzero(~is_chosen), np.flatnonzero(is_chosen)])
    both = pa.concat_tables([rows.filter(~is_chosen), changed.cast(rows.schema)])
    return both.take(np.argsort(order))


class RecordEraser:
    """It also notes what it replaced, for the closings and publications that repeat it."""

    def __init__(
        self,
        pseudonyms: Pseudonyms,
        names: Names,
        copied_attributes: Collection[str],
        site_attributes: Collection[str],
    ) -> None:
        self._pseudonyms = pseudonyms
        self._names = names
        self._copied = set(copied_attributes)
        self._site_attributes = list(site_attributes)
        self._needed = {n.lower() for n in (*site_attributes, *(f.attribute for f in FIELDS))}
        self._names_of = cache(lambda own: Names(pseudonyms, own))
        # These are nobody's own, even if one is called after an account.
        self.shared_groups: set[str] = set()
        self.accounts: set[str] = set()
        self.subjects: set[str] = set()
        self.groups: dict[str, str] = {}
        # The attributes in which a name stays, because a figure rests on it.
        self.remains: Counter[str] = Counter()
        # For each record that only mentioned someone, the numbers of the lines that went.
        self.dropped_lines: dict[int, list[int]] = {}

    def _kept_lines(self, text: str, is_kept: Callable[[str], Any]) -> str:
        lines = (line for line in text.split("\n") if is_kept(line))
        return "".join(
            f"{line}\n" for line in lines if not self._names.occur_in(allow_list.name_of(line))
        )

    def _machine_lines(self, text: str) -> str:
        return self._kept_lines(text, lambda n: allow_list.is_needed_of_a_machine(n, self._copied))

    def _copied_lines(self, text: str) -> str:
        # An epoch that holds any attribute of its machine overrules the job's, so one must stay.
        return self._machine_lines(text) or (text and "MachineAttrErased0 = true\n")

    def _fixed_identity(self, identity: str, own: frozenset[str]) -> str:
        fixed = json.loads(identity)
        if subject := fixed.get("user_dn"):
            self.subjects.add(subject)
            fixed["user_dn"] = self._pseudonyms.of(subject)
        if (group := fixed.get("accounting_group")) and group not in self.shared_groups:
            fixed["accounting_group"] = self._names_of(own).erased_from(group)
            if fixed["accounting_group"] != group:
                self.groups[group] = fixed["accounting_group"]
        return json.dumps(fixed)

    def _people_columns(self, rows: pa.Table, verdicts: pa.Table) -> dict[str, pa.Array]:
        columns, replaced = {}, []
        for name in ACCOUNTS:
            replaced.append(pc.if_else(verdicts[f"erases_{name}"], verdicts[name], None))
            # A job's copies must agree on its owner, also where the key has changed in between.
            pseudonyms = verdicts[f"earlier_{name}"], _mapped(replaced[-1], self._pseudonyms.of)
            columns[name] = pc.coalesce(*pseudonyms, rows[name])
            self.accounts.update(pc.unique(replaced[-1]).drop_null().to_pylist())
        for name in SUBJECTS:
            columns[name] = _mapped(rows[name], lambda s: s and self._pseudonyms.of(s.strip()))
            self.subjects.update(filter(None, pc.unique(rows[name]).to_pylist()))
        pairs = zip(*(each.to_pylist() for each in replaced), strict=True)
        own = [frozenset(filter(None, pair)) for pair in pairs]
        erased = cache(lambda text, names: text and self._names_of(names).erased_from(text))
        for name in GROUPS:
            columns[name] = _texts(map(erased, rows[name].to_pylist(), own))
        fixed = map(cache(self._fixed_identity), verdicts["fixed_identity"].to_pylist(), own)
        given = {name: verdicts[name] for name in FIXED_COLUMNS} | {"fixed_identity": _texts(fixed)}
        # A record that was erased before keeps what was fixed then.
        return columns | {name: pc.coalesce(rows[name], given[name]) for name in FIXED_COLUMNS}

    def _other_lines(self, rows: pa.Table, kind: str) -> list[str]:
        """The hook's figures, a run's own $$() values, and the numbers in the site's columns."""
        lines = [""] * len(rows)
        if kind == "hook":
            lines = [
                self._kept_lines(ad, allow_list.HOOK_LINE.fullmatch)
                for ad in rows["ad"].to_pylist()
            ]
        if kind == "epoch":
            lines = [self._kept_lines(ad, self._is_expanded) for ad in rows["ad"].to_pylist()]
        for row, values in enumerate(
            rows["site_attributes"].to_pylist() if self._site_attributes else ()
        ):
            pairs = zip(self._site_attributes, values, strict=True)
            found = "\n".join(f"{name} = {value['evaluated']}" for name, value in pairs)
            lines[row] += self._kept_lines(found, allow_list.NUMBER_LINE.fullmatch)
        return lines

    def _is_expanded(self, line: str) -> bool:
        return f"match_exp_{allow_list.name_of(line)}" in self._copied

    def _erased_jobs(self, rows: pa.Table, verdicts: pa.Table, kind: str) -> pa.Table:
        columns = {
            name: pa.nulls(len(rows), pa.string()) for name in _TEXTS if name not in KEPT_TEXTS
        }
        for name, pattern in PARTS.items():
            columns[name] = _mapped(
                rows[name],
                lambda text, part=pattern: (
                    (m := part.match(text)) and self._names.erased_from(m[0])
                ),  # type: ignore[misc]
            )
        columns["machine_attributes"] = _mapped(rows["machine_attributes"], self._copied_lines)
        columns["unevaluated"] = _mapped(rows["unevaluated"], self._names.erased_from)
        erased = _with_columns(rows, columns | self._people_columns(rows, verdicts))
        for name in (*KEPT_TEXTS, "fixed_identity") if self._names else ():
            if any(map(self._names.occur_in, pc.unique(erased[name]).drop_null().to_pylist())):
                self.remains[_TEXTS.get(name, "the job's VO, project or group")] += 1
        if "ad" not in rows.column_names:
            return erased
        return _with_columns(
            erased, {"ad": allow_list.text_of(erased, self._other_lines(rows, kind))}
        )

    def erase_jobs(self, rows: pa.Table, verdicts: pa.Table, kind: str) -> pa.Table:
        return _changed_where(rows, verdicts, lambda some, of: self._erased_jobs(some, of, kind))

    def _without_mentions(self, ad: str, ad_hash: int, known_lines: list[int] | None) -> str:
        """Someone else's job loses only the lines that name the person."""
        lines = ad.split("\n")
        named = [n for n, line in enumerate(lines) if self._names.occur_in(line)]
        needed = [n for n in named if self._is_needed(lines[n])]
        self.remains.update(
            f"{lines[n].partition(' = ')[0]} of other people's jobs" for n in needed
        )
        if dropped := set(named if known_lines is None else known_lines) - set(needed):
            self.dropped_lines[ad_hash] = sorted(dropped)
        return "\n".join(line for n, line in enumerate(lines) if n not in dropped)

    def _is_needed(self, line: str) -> bool:
        name = allow_list.name_of(line)
        return (
            name in self._needed
            or bool(COPIED_FROM_MACHINE.fullmatch(name))
            or self._is_expanded(line)
        )

    def _unmentioned(self, rows: pa.Table, verdicts: pa.Table, kind: str) -> pa.Table:
        ads, hashes = rows["ad"].to_pylist(), rows["ad_hash"].to_pylist()
        if kind not in ("machine", "reject"):
            texts = map(self._without_mentions, ads, hashes, verdicts["lines"].to_pylist())
            return _with_columns(rows, {"ad": _texts(texts)})
        is_due = [
            is_certain or self._names.occur_in(ad)
            for ad, is_certain in zip(ads, verdicts["is_certain"].to_pylist(), strict=True)
        ]
        self.dropped_lines |= {h: [] for h, due in zip(hashes, is_due, strict=True) if due}
        if kind == "reject":
            kept = (self._kept_lines(ad, allow_list.REJECT_LINE.fullmatch) for ad in ads)
            columns = {"reason": _mapped(rows["reason"], self._names.erased_from)}
        else:
            kept = (self._machine_lines(ad) for ad in ads)
            cleared = {*_TEXTS, "machine_attributes", "unevaluated"} - {
                "my_type",
                "machine",
                "name",
            }
            columns = {name: pa.nulls(len(rows), pa.string()) for name in cleared}
        columns["ad"] = _texts(kept)
        return _with_columns(
            rows, {n: pc.if_else(is_due, new, rows[n]) for n, new in columns.items()}
        )

    def erase_mentions(self, rows: pa.Table, verdicts: pa.Table, kind: str) -> pa.Table:
        if "ad" in rows.column_names:
            rows = _changed_where(
                rows, verdicts, lambda some, of: self._unmentioned(some, of, kind)
            )
        return rows

    def erase_paths(self, rows: pa.Table) -> pa.Table:
        paths = {"origin", "place"}.intersection(rows.column_names) if self._names else ()
        return _with_columns(rows, {n: _mapped(rows[n], self._names.erased_from) for n in paths})
