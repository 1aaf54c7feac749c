"""A remote schedd's history or epochs, followed in the order that records were appended.

The cursor holds a witness, the newest record stored, and a stop record some way before it.
A poll asks for all that follows the stop record. If the witness is not where it should be in
the answer, the whole history is read; if it is not there either, records were lost.
"""

import fnmatch
import json
import re
import time
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel

from condor_ledger.config.model import Source
from condor_ledger.errors import SourceError
from condor_ledger.sources.base import Reading, Turn, gap_between
from condor_ledger.sources.queries import Answer, RefusedError, ask, store_ads
from condor_ledger.warehouse.loads import Gap
from condor_ledger.warehouse.writer import Job

# The bindings take about 32 kB for each whole ad.
FIRST_QUERY_ADS = 5_000
SLICE_ADS = 16_000
# Far enough back that a schedd crash does not write the stop record again.
STOP_DISTANCE = 200
_SCAN_LIMIT = "HISTORY_HELPER_MAX_HISTORY"
_OLD_DEFAULT_SCAN_LIMITS = (10_000, 50_000)


class Key(NamedTuple):
    global_job_id: str | None
    cluster_id: int | None
    proc_id: int | None
    q_date: int | None
    epoch_write_date: int | None
    date: int

    @property
    def job(self) -> Job:
        return Job(self.global_job_id or "", self.date)

    @property
    def expression(self) -> str:
        names = ("GlobalJobId", "ClusterId", "ProcId", "QDate", "EpochWriteDate")
        pairs = zip(names, self, strict=False)
        return " && ".join(
            f"{n} =?= {json.dumps(v, ensure_ascii=False)}" for n, v in pairs if v is not None
        )


class Position(BaseModel):
    witness: Key | None = None
    stop: Key | None = None
    # How many records lie between the stop record, or the start, and the witness.
    distance: int = 0
    rescanned_date: float = 0
    scan_limit: int | None = None
    held_seconds: float | None = None


@dataclass
class _Scan:
    """The records after `since`, oldest first. Their ads are fetched later if there are many."""

    since: Key | None
    keys: list[Key]
    ads: list[bytes] | None

    def find(self, witness: Key | None) -> int | None:
        # The date is left out: a record written twice by a crash may differ in it.
        found = (n for n, key in enumerate(self.keys) if witness and key[:5] == witness[:5])
        return next(found, None)


def list_schedds(source: Source) -> list[str]:
    names: list[str] = ask(source, "schedds").result
    return [name for name in names if not is_ignored(source, name)]


def is_ignored(source: Source, schedd: str) -> bool:
    return any(fnmatch.fnmatch(schedd.lower(), p.lower()) for p in source.ignore_schedds)


class RemoteSchedd:
    def __init__(self, source: Source, name: str) -> None:
        self._source = source
        self._name = name
        self._settings: dict[str, Any] | None = None

    def read_history(self, turn: Turn) -> Reading:
        names = [_SCAN_LIMIT, "JOB_EPOCH_HISTORY"]
        settings = ask(self._source, "settings", self._name, names=names).result
        reading = self._poll(turn, str(settings.get(_SCAN_LIMIT) or ""))
        self._settings = settings
        return reading

    def read_epochs(self, turn: Turn) -> Reading:
        """Lost epochs lose no usage, so they make no gap. A failed schedd is not asked twice."""
        if self._settings is None or not self._settings.get("JOB_EPOCH_HISTORY", True):
            return Reading(turn.cursor)
        try:
            return Reading(self._poll(turn, "").cursor)
        except RefusedError:
            # That is also the answer of a schedd that has written no epoch yet.
            if turn.cursor:
                raise
            return Reading()

    def _poll(self, turn: Turn, limit_setting: str) -> Reading:
        before = Position.model_validate(turn.cursor)
        scan_limit = int(limit_setting) if re.fullmatch(r"\d+", limit_setting) else None
        # A raised limit may bring back what the old one hid.
        is_rescan = (
            scan_limit != before.scan_limit
            or time.time() - before.rescanned_date > self._source.rescan_days * 86_400
        )
        scan = self._scan(turn, None if is_rescan else before.stop)
        found = scan.find(before.witness)
        if scan.since and found != before.distance:
            scan, is_rescan = self._scan(turn, None), True
            found = scan.find(before.witness)
        self._store(turn, scan, 0 if is_rescan or found is None else found + 1)

        after = before.model_copy(update={"scan_limit": scan_limit})
        after.witness = scan.keys[-1] if scan.keys else before.witness
        after.distance = min(max(len(scan.keys) - 1, 0), STOP_DISTANCE)
        after.stop = (
            scan.keys[-after.distance - 2] if len(scan.keys) > after.distance + 1 else scan.since
        )
        if is_rescan:
            after.rescanned_date = time.time()
        if not scan.since and scan.keys:
            after.held_seconds = max(time.time() - scan.keys[0].date, 0)
        gap = None if found is not None else _gap(turn.name, before.witness, scan.keys, scan_limit)
        return Reading(after.model_dump(mode="json"), gap, history_held_seconds=after.held_seconds)

    def _query(self, turn: Turn, since: Key | None, **arguments: Any) -> Answer:
        result, ads = ask(
            self._source,
            "history",
            self._name,
            of_epochs=turn.name == "remote_epochs",
            since=since.expression if since else None,
            **arguments,
        )
        return Answer([Key(*key) for key in result], ads)

    def _scan(self, turn: Turn, since: Key | None) -> _Scan:
        keys, ads = self._query(turn, since, match=FIRST_QUERY_ADS)
        if len(keys) < FIRST_QUERY_ADS:
            return _Scan(since, keys, ads)
        return _Scan(since, self._query(turn, since, keys_only=True).result, None)

    def _store(self, turn: Turn, scan: _Scan, start: int) -> None:
        if scan.ads is not None:
            store_ads(turn, scan.ads[start:], self._name)
            return
        missing = Counter(scan.keys[start:])
        for keys, ads in self._slices(turn, scan, start):
            # A slice can also match records that are older than the witness or newer than the list.
            wanted = [ad for key, ad in zip(keys, ads, strict=True) if key in missing]
            missing.subtract(key for key in keys if key in missing)
            store_ads(turn, wanted, self._name)
        if lost := (+missing).total():
            raise SourceError(
                f"The schedd {self._name} listed {lost:,} records that it then did not send, "
                "probably because its history rotated. What came is stored; run again."
            )

    def _slices(self, turn: Turn, scan: _Scan, start: int) -> Iterator[Answer]:
        """Fetch the listed records by ranges of job ids, oldest first, two queries at a time."""
        ids = [(key.cluster_id or 0, key.proc_id or 0) for key in scan.keys]
        order = sorted(range(start, len(ids)), key=ids.__getitem__)
        asked: deque[Future[Answer]] = deque()
        with ThreadPoolExecutor(2) as pool:
            for first in range(0, len(order), SLICE_ADS):
                members = order[first : first + SLICE_ADS]
                constraint = _id_range(ids[members[0]], ids[members[-1]])
                since = _stop_before(scan, min(members))
                asked.append(pool.submit(self._query, turn, since, constraint=constraint))
                if len(asked) == 2:
                    yield asked.popleft().result()
            while asked:
                yield asked.popleft().result()


def _id_range(low: tuple[int, int], high: tuple[int, int]) -> str:
    cluster, proc = "(ClusterId ?: 0)", "(ProcId ?: 0)"
    return (
        f"({cluster} > {low[0]} || ({cluster} == {low[0]} && {proc} >= {low[1]})) && "
        f"({cluster} < {high[0]} || ({cluster} == {high[0]} && {proc} <= {high[1]}))"
    )


def _stop_before(scan: _Scan, position: int) -> Key | None:
    """A record before `position` that a backward scan does not also meet earlier."""
    later = {key[:5] for key in scan.keys[position:]}
    return next((key for key in reversed(scan.keys[:position]) if key[:5] not in later), scan.since)


def _gap(input_name: str, witness: Key | None, keys: list[Key], limit: int | None) -> Gap | None:
    """What the absence of the witness from a whole scan means."""
    is_cut = 0 < limit <= len(keys) if limit is not None else len(keys) in _OLD_DEFAULT_SCAN_LIMITS
    if is_cut:
        cause = (
            f"the schedd shows only its newest {len(keys):,} records. Raise {_SCAN_LIMIT} there "
            "and run again, before the older ones rotate away"
        )
    elif witness:
        cause = (
            "the history was rotated away or deleted before it was read. Raise MAX_HISTORY_LOG "
            "or MAX_HISTORY_ROTATIONS on the schedd, or run more often"
        )
    else:
        return None
    return gap_between(
        input_name, witness.job if witness else None, keys[0].job if keys else None, cause
    )
