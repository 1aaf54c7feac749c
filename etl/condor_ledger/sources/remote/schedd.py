"""A remote schedd's history or epochs, followed in the order that records were appended.

The cursor holds the last stored job, and a stop record some way before it.
A poll asks for all that follows the stop record. If that job is not where it should be in
the answer, the whole history is read; if it is not there either, records were lost.
"""

import fnmatch
import re
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from condor_ledger.config.model import Source
from condor_ledger.errors import SourceError
from condor_ledger.ledger.loads import Cursor, Gap
from condor_ledger.ledger.writer import Job
from condor_ledger.sources.base import ReadContext, ReadResult, gap_between
from condor_ledger.sources.remote.backlog import Backlog
from condor_ledger.sources.remote.history_keys import Key
from condor_ledger.sources.remote.queries import Answer, RefusedError, ask, store_ads
from condor_ledger.sources.remote.streaming import stream_backlog
from condor_ledger.storage.threads import TimeoutLock

# The bindings take about 30 kB for each whole ad.
FIRST_QUERY_ADS = 2**12
# Far enough back that a schedd crash does not write the stop record again.
STOP_DISTANCE = 200
_SCAN_LIMIT = "HISTORY_HELPER_MAX_HISTORY"
_OLD_DEFAULT_SCAN_LIMITS = (10_000, 50_000)
# A backlog takes all the memory that a run may use.
_BACKLOGS = TimeoutLock()


class Position(BaseModel):
    last_stored_job: Key | None = Field(None, alias="witness")
    stop: Key | None = None
    # How many records lie between the stop record, or the start, and the last stored job.
    distance: int = 0
    rescanned_date: float = 0
    scan_limit: int | None = None
    held_seconds: float | None = None
    # The oldest record of the last whole scan, and whether that has ever changed.
    oldest: Key | None = None
    has_rotated: bool = False


def last_job_in(cursor: Cursor) -> Job | None:
    key = Position.model_validate(cursor).last_stored_job
    return key.job if key else None


@dataclass
class _Scan:
    """The records after `since`, oldest first, with the ads to store or a way to fetch those."""

    since: Key | None
    keys: list[Key]
    ads: list[bytes] | Backlog

    def find(self, last_stored_job: Key | None) -> int | None:
        if last_stored_job is None:
            return None
        return next(
            (n for n, k in enumerate(self.keys) if k.identity == last_stored_job.identity), None
        )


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

    def read_history(self, context: ReadContext) -> ReadResult:
        names = [_SCAN_LIMIT, "JOB_EPOCH_HISTORY"]
        settings = ask(self._source, "settings", self._name, names=names).result
        result = self._poll(context, str(settings.get(_SCAN_LIMIT) or ""))
        self._settings = settings
        return result

    def read_epochs(self, context: ReadContext) -> ReadResult:
        """Lost epochs lose no usage, so they make no gap. A failed schedd is not asked twice."""
        if self._settings is None or not self._settings.get("JOB_EPOCH_HISTORY", True):
            return ReadResult(context.cursor)
        try:
            return ReadResult(self._poll(context, "").cursor)
        except RefusedError:
            # That is also the answer of a schedd that has written no epoch yet.
            if context.cursor:
                raise
            return ReadResult()

    def _poll(self, context: ReadContext, limit_setting: str) -> ReadResult:
        before = Position.model_validate(context.cursor)
        scan_limit = int(limit_setting) if re.fullmatch(r"\d+", limit_setting) else None
        # A raised limit may bring back what the old one hid.
        is_rescan = (
            scan_limit != before.scan_limit
            or abs(time.time() - before.rescanned_date) > self._source.rescan_days * 86_400
        )
        with ExitStack() as locks:
            scan = self._scan(context, None if is_rescan else before.stop, locks)
            found = scan.find(before.last_stored_job)
            if scan.since and found != before.distance:
                del scan
                scan, is_rescan = self._scan(context, None, locks), True
                found = scan.find(before.last_stored_job)
            self._store(context, scan, 0 if is_rescan or found is None else found + 1)

        after = before.model_copy(update={"scan_limit": scan_limit})
        after.last_stored_job = scan.keys[-1] if scan.keys else before.last_stored_job
        after.distance = min(max(len(scan.keys) - 1, 0), STOP_DISTANCE)
        after.stop = (
            scan.keys[-after.distance - 2] if len(scan.keys) > after.distance + 1 else scan.since
        )
        if is_rescan:
            after.rescanned_date = time.time()
        if not scan.since and scan.keys:
            after.held_seconds = max(time.time() - scan.keys[0].date, 0)
            after.has_rotated |= before.oldest not in (None, scan.keys[0])
            after.oldest = scan.keys[0]
        gap = (
            None
            if found is not None
            else _gap(context.name, before.last_stored_job, scan.keys, scan_limit)
        )
        return ReadResult(
            after.model_dump(mode="json", by_alias=True),
            gap,
            has_rotated=after.has_rotated,
            history_held_seconds=after.held_seconds,
        )

    def _query(self, context: ReadContext, since: Key | None, **arguments: Any) -> Answer:
        answer = ask(
            self._source,
            "history",
            self._name,
            of_epochs=context.name == "remote_epochs",
            since=since.expression if since else None,
            **arguments,
        )
        return answer._replace(result=[Key(*key) for key in answer.result])

    def _scan(self, context: ReadContext, since: Key | None, locks: ExitStack) -> _Scan:
        answer = self._query(context, since, match=FIRST_QUERY_ADS)
        if len(answer.ads) < FIRST_QUERY_ADS:
            return _Scan(since, answer.result, answer.ads)
        locks.enter_context(_BACKLOGS.held())
        if keys := stream_backlog(self._source, self._name, since, context):
            return _Scan(since, keys, [])
        backlog = Backlog(partial(self._query, context), since, answer, context.budget)
        return _Scan(since, backlog.keys, backlog)

    def _store(self, context: ReadContext, scan: _Scan, start: int) -> None:
        def store(ads: list[bytes]) -> None:
            store_ads(context, ads, self._name)
            ads.clear()
            context.writer.finish()

        if not isinstance(scan.ads, Backlog):
            store(scan.ads[start:])
        elif lost := scan.ads.fetch(start, store):
            raise SourceError(
                f"The schedd {self._name} listed {lost:,} records that it then did not send, "
                "probably because its history rotated. What came is stored; run again."
            )


def _gap(
    input_name: str, last_stored_job: Key | None, keys: list[Key], limit: int | None
) -> Gap | None:
    """What the absence of the last stored job from a whole scan means."""
    is_cut = 0 < limit <= len(keys) if limit is not None else len(keys) in _OLD_DEFAULT_SCAN_LIMITS
    if is_cut:
        cause = (
            f"the schedd shows only its newest {len(keys):,} records. Raise {_SCAN_LIMIT} there "
            "and run again, before the older ones rotate away"
        )
    elif last_stored_job:
        cause = (
            "the history was rotated away or deleted before it was read. Raise MAX_HISTORY_LOG "
            "or MAX_HISTORY_ROTATIONS on the schedd, or run more often"
        )
    else:
        return None
    return gap_between(
        input_name,
        last_stored_job.job if last_stored_job else None,
        keys[0].job if keys else None,
        cause,
    )
