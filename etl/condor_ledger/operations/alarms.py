"""Holes in the books, each reported by one run. After that they show in `status`."""

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from pydantic import BaseModel, ValidationError

from condor_ledger.catalog.holes import SOURCE_KINDS, all_holes, describe
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.files import write_durably
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted

_MOST_MESSAGES = 10
# A void opens these, and the next read may close them.
_AWAITING_A_READ = ("voided_jobs", "missing_jobs")


class _Given(BaseModel):
    """The alarms that a run has given. Those of a run that was killed come with the next."""

    load_ids: set[str] = set()
    gap_ids: set[str] = set()
    missing_gap_ids: set[str] = set()
    day: date = date(1971, 1, 1)


def new_alarms(
    warehouse: Warehouse, manifest: Manifest, built_days: list[date], *, has_read: bool
) -> list[str]:
    """`has_read` says that the sources were just read, so voided jobs had their chance to return."""
    path = warehouse.derived / "alarms.json"
    with warehouse.lock("alarms"):
        given = _Given()
        with suppress(FileNotFoundError, ValidationError):
            given = _Given.model_validate_json(path.read_bytes())
        days = _days_with_due_ce_jobs(manifest, given, built_days)
        with QuerySession(warehouse, manifest, scope="days_near_listed") as queries:
            queries.supply_values("listed_days", days)
            holes = [hole for hole in all_holes(queries) if hole["is_open"]]
            alarms = _gap_alarms(holes, given, has_read) + _reject_alarms(queries, given)
        alarms += _routing_alarms(holes, given, days)
        write_durably(path, given.model_dump_json().encode())
    return alarms


def _days_with_due_ce_jobs(manifest: Manifest, given: _Given, built_days: list[date]) -> set[date]:
    # A CE job is overdue a day after its end, whether or not its day is built then.
    recent = min(given.day, today := datetime.now(UTC).date()) - timedelta(days=2)
    given.day = today
    ce_days = {date.fromisoformat(n) for n, day in manifest.days.items() if "ce_jobs" in day.parts}
    return {day for day in ce_days if day >= recent} | ce_days.intersection(built_days)


def _gap_alarms(holes: list[Row], given: _Given, has_read: bool) -> list[str]:
    # A load reports its own failure, and the other two kinds have alarms of their own.
    gaps = [
        hole
        for hole in holes
        if hole["kind"] not in (*SOURCE_KINDS, "rejects", "missing_routed_jobs")
        and (has_read or hole["kind"] not in _AWAITING_A_READ or hole["hole_id"] in given.gap_ids)
    ]
    alarms = [describe(gap) for gap in gaps if gap["hole_id"] not in given.gap_ids]
    given.gap_ids = {gap["hole_id"] for gap in gaps}
    return alarms


def _reject_alarms(queries: QuerySession, given: _Given) -> list[str]:
    """These name each reason and place, and include the hook's files, which leave no hole."""
    if not (load_ids := set(queries.column("loads_with_rejects")) - given.load_ids):
        return []
    given.load_ids |= load_ids
    queries.supply_values("listed_loads", load_ids)
    alarms = [
        f"Load {row['load_id']} rejected {counted(row['records'], 'record')} "
        f"({row['place']}): {row['reason']}"
        for row in queries.rows("listed_rejects")[:_MOST_MESSAGES]
    ]
    if alarms:
        alarms[-1] += '\nSee the rejected records with: condor-ledger sql "from rejects"'
    return alarms


def _routing_alarms(holes: list[Row], given: _Given, days: set[date]) -> list[str]:
    missing = [
        hole
        for hole in holes
        if hole["kind"] == "missing_routed_jobs"
        and hole["from_at"].date() in days
        and hole["hole_id"] not in given.missing_gap_ids
    ]
    if not missing:
        return []
    given.missing_gap_ids |= {hole["hole_id"] for hole in missing}
    return [
        f"No routed job has arrived for {counted(sum(hole['jobs'] for hole in missing), 'CE job')} "
        f"with usage that ended over a day ago; {missing[0]['cause']}. Check that the batch "
        "schedd is a source and stands in the CE's routes_to; see the view missing_routed_jobs."
    ]
