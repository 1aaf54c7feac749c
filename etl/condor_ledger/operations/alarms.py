"""Holes in the books, each reported by one run. After that they show in `status`."""

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from pydantic import BaseModel, ValidationError

from condor_ledger.catalog.holes import span_text
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.storage.files import write_durably
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted

_MOST_MESSAGES = 10


class _Given(BaseModel):
    """The alarms that a run has given. Those of a run that was killed come with the next."""

    load_ids: set[str] = set()
    gap_ids: set[str] = set()
    missing_gap_ids: set[str] = set()
    day: date = date(1971, 1, 1)


def new_alarms(warehouse: Warehouse, manifest: Manifest, built_days: list[date]) -> list[str]:
    path = warehouse.derived / "alarms.json"
    with warehouse.lock("alarms"):
        given = _Given()
        with suppress(FileNotFoundError, ValidationError):
            given = _Given.model_validate_json(path.read_bytes())
        alarms = _load_alarms(warehouse, manifest, given)
        alarms += _routing_alarms(warehouse, manifest, given, built_days)
        write_durably(path, given.model_dump_json().encode())
    return alarms


def _load_alarms(warehouse: Warehouse, manifest: Manifest, given: _Given) -> list[str]:
    with QuerySession(warehouse, manifest) as queries:
        load_ids = set(queries.column("loads_with_rejects")) - given.load_ids
        open_gaps = queries.rows("open_gaps")
        queries.supply_values("listed_loads", load_ids)
        rejects = queries.rows("listed_rejects") if load_ids else []
    gaps = [gap for gap in open_gaps if gap["gap_id"] not in given.gap_ids]
    given.load_ids |= load_ids
    given.gap_ids = {gap["gap_id"] for gap in open_gaps}
    alarms = [
        f"Gap {gap['gap_id']}: jobs that ended {span_text(gap)} may be missing, because "
        f"{gap['cause']}. Import a copy that covers the gap, or accept it with: "
        f"condor-ledger resolve {gap['gap_id']} --note TEXT"
        for gap in gaps
    ]
    alarms += [
        f"Load {row['load_id']} rejected {counted(row['records'], 'record')} "
        f"({row['place']}): {row['reason']}"
        for row in rejects[:_MOST_MESSAGES]
    ]
    if rejects:
        alarms[-1] += '\nSee the rejected records with: condor-ledger sql "from rejects"'
    return alarms


def _routing_alarms(
    warehouse: Warehouse, manifest: Manifest, given: _Given, built_days: list[date]
) -> list[str]:
    # A CE job is overdue a day after its end, whether or not its day is built then.
    recent = given.day - timedelta(days=2)
    given.day = datetime.now(UTC).date()
    ce_days = (date.fromisoformat(n) for n, day in manifest.days.items() if "ce_jobs" in day.parts)
    built = set(built_days)
    if not (days := [day for day in ce_days if day >= recent or day in built]):
        return []
    with QuerySession(warehouse, manifest, scope="days_in_reach") as queries:
        queries.supply_period(days[0], days[-1])
        queries.supply_values("listed_days", days)
        found = queries.rows("listed_missing_routed_jobs")
    missing = [row for row in found if row["gap_id"] not in given.missing_gap_ids]
    if not missing:
        return []
    given.missing_gap_ids |= {row["gap_id"] for row in missing}
    return [
        f"No routed job has arrived for {counted(sum(row['jobs'] for row in missing), 'CE job')} "
        f"with usage that ended over a day ago, such as {missing[0]['example']}. Check that the "
        "batch schedd is a source and stands in the CE's routes_to; see the view missing_routed_jobs."
    ]
