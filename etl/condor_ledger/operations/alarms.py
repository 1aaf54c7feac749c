"""Holes in the books, each reported by one run. After that they show in `status`."""

from contextlib import closing, suppress
from datetime import UTC, date, datetime, timedelta

from pydantic import BaseModel, ValidationError

from condor_ledger.catalog.holes import span_text
from condor_ledger.catalog.views import views_of
from condor_ledger.storage import database
from condor_ledger.storage.files import write_durably
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted

_LOADS_WITH_REJECTS = "select load_id from stored.load_index where rejected > 0"
_OPEN_GAPS = "from gaps where is_open order by gap_id"
_NEW_REJECTS = """
    select load_id, reason, count(*) as records, min(place) as place
    from rejects
    where (is_open or input = 'hook_dir') and list_contains($loads, load_id)
    group by all
    order by load_id, records desc, reason
"""
_MISSING_ROUTED = """
    select gap_id, count(*) as jobs, min(global_job_id) as example
    from missing_routed_jobs
    where is_open and ended_at::date in (select unnest($days::date[]))
    group by gap_id
    order by gap_id
"""
_MOST_MESSAGES = 10
# A CE keeps an uncollected job for 30 days after its routed job ended.
_LONGEST_CE_DELAY = timedelta(days=45)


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
    with closing(views_of(warehouse, manifest, f"{_LOADS_WITH_REJECTS} {_OPEN_GAPS}")) as views:
        load_ids = set(database.column(views, _LOADS_WITH_REJECTS)) - given.load_ids
        open_gaps = database.rows(views, _OPEN_GAPS)
    gaps = [gap for gap in open_gaps if gap["gap_id"] not in given.gap_ids]
    given.load_ids |= load_ids
    given.gap_ids = {gap["gap_id"] for gap in open_gaps}
    rejects = []
    if load_ids:
        with closing(views_of(warehouse, manifest, _NEW_REJECTS)) as views:
            rejects = database.rows(views, _NEW_REJECTS, {"loads": list(load_ids)})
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
    recent = (given.day - timedelta(days=2)).isoformat()
    given.day = datetime.now(UTC).date()
    built = {day.isoformat() for day in built_days}
    days = [
        n for n, d in manifest.days.items() if "ce_jobs" in d.parts and (n >= recent or n in built)
    ]
    if not days:
        return []
    in_reach = manifest.within((date.fromisoformat(days[0]) - _LONGEST_CE_DELAY).isoformat())
    with closing(views_of(warehouse, in_reach, _MISSING_ROUTED)) as views:
        found = database.rows(views, _MISSING_ROUTED, {"days": days})
    missing = [row for row in found if row["gap_id"] not in given.missing_gap_ids]
    if not missing:
        return []
    given.missing_gap_ids |= {row["gap_id"] for row in missing}
    return [
        f"No routed job has arrived for {counted(sum(row['jobs'] for row in missing), 'CE job')} "
        f"with usage that ended over a day ago, such as {missing[0]['example']}. Check that the "
        "batch schedd is a source and stands in the CE's routes_to; see the view missing_routed_jobs."
    ]
