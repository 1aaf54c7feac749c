"""The promises that must hold after a schedule."""

import shutil
from collections import Counter
from contextlib import closing

from condor_ledger.catalog.connections import open_views
from condor_ledger.storage.warehouse import Warehouse
from simulation.outside import GROUPS

_QUERIES = {
    "jobs": "select global_job_id, * from jobs",
    "owners": "select owner, epoch(queued_at) from jobs",
    "job_runs": "from job_runs",
    "usage_monthly": "from usage_monthly",
    "holes": "select source, first_month, last_month, hole_id, cause from holes "
    "where is_open and kind != 'missing_jobs'",
    "missing_jobs": "select global_job_id, schedd, core_hours, hole_id from missing_jobs",
    "queued_jobs": "select global_job_id, schedd from queued_jobs",
    "failed": "select source from sources where error is not null",
    "booked": """select month, sum(core_hours), sum(hepspec_hours)
                 from (from closings union all by name from adjustments) group by month""",
    "billed": """select month, sum(amount)
                 from (from closed_charges union all by name from charge_corrections) group by month""",
    "repriced": "select distinct month, reported_in from charge_corrections "
    "where is_booked and cause = 'rate changed'",
}


class Verdict:
    def __init__(self, schedule):
        self._schedule = schedule
        self.faults = list(schedule.outside.faults)
        # How often each promise was put to the test, so that none passes for want of cases.
        self.tried = Counter(schedule.outside.tried)
        tables = self._tables()
        ids, holes = Counter(row[0] for row in tables["jobs"]), tables["holes"]
        self.faults += [f"{job_id} counts twice" for job_id, times in ids.items() if times > 1]
        finished = {j.global_job_id for source in schedule.sources for j in source.schedd.finished}
        self.faults += [f"{job_id} never ran" for job_id in ids.keys() - finished]
        for source in schedule.sources:
            own = [hole[1:] for hole in holes if hole[0].startswith(source.schedd.name)]
            self._judge_holes(source, ids, own)
            if source.has_queue:
                self._judge_queue(source, ids, tables)
        self._judge_closings(tables["booked"], ids)
        self._judge_outside(tables, ids)
        self._judge_erasures(tables["owners"])
        self._judge_rebuild(tables)

    def _judge_holes(self, source, ids, holes):
        knowledge = source.knowledge
        missing = [job for job in source.schedd.finished if job.global_job_id not in ids]
        for job in missing:
            if job in knowledge.jobs and "tear" not in knowledge.doubts:
                self.faults.append(f"{job.global_job_id} could be read, and is missing")
            elif job in knowledge.invisible:
                self.tried[f"invisible: {knowledge.invisible[job]}"] += 1
            elif any((first or "") <= job.month <= (last or "9") for first, last, *_ in holes):
                self.tried["missing jobs with an open hole"] += 1
            else:
                self.faults.append(
                    f"{job.global_job_id} of {job.month} is lost in silence: {holes}"
                )
        if not missing and not knowledge.doubts:
            self.tried["schedds that were provably whole"] += 1
            self.faults += [f"{source.name} has a false alarm: {hole}" for hole in holes]

    def _judge_queue(self, source, ids, tables):
        schedd = source.schedd
        missing, queued = (
            {row[0] for row in tables[name] if row[1] == f"{schedd.name}.example.org"}
            for name in ("missing_jobs", "queued_jobs")
        )
        finished = {job.global_job_id for job in schedd.finished}
        lost = (source.knowledge.seen & finished) - ids.keys()
        # A history that cannot be read whole may still hold some of them.
        is_decided = (source.name,) not in tables["failed"]
        if not (missing == lost if is_decided else missing <= lost):
            self.faults.append(f"missing_jobs has {sorted(missing)}, and not {sorted(lost)}")
        if queued != source.knowledge.seen - finished:
            self.faults.append(f"queued_jobs of {source.name} is not its queue: {sorted(queued)}")
        self.tried["lost jobs that a reading saw"] += len(missing)
        self.tried["queues"] += 1

    def _judge_closings(self, booked, ids):
        schedule = self._schedule
        expected = [(month, schedule.core_hours(month, ids)) for month in sorted(schedule.closed)]
        found = [(month, round(hours, 6), round(hs or 0, 6)) for month, hours, hs in sorted(booked)]
        scaled = {m: schedule.core_hours(m, ids, schedule.rules.scores) for m, _ in expected}
        if found != [(month, hours, round(scaled[month], 6)) for month, hours in expected]:
            self.faults.append(f"closings and adjustments give {found}, not {expected}")
        self.tried["closed months"] += len(expected)
        self.tried["closed months that moved"] += sum(schedule.closed[m] != h for m, h in expected)

    def _judge_outside(self, tables, ids):
        """All is approved by now."""
        schedule, due = self._schedule, {}
        for group in GROUPS:
            for job in schedule.jobs_of(group, ids):
                jobs, hours = due.get(party := (job.month, f"vo{group}"), (0, 0))
                due[party] = jobs + 1, round(hours + job.cores * schedule.rules.scores[group], 6)
        totals = schedule.outside.server.totals().items()
        if (held := {party: (jobs, round(hours, 6)) for party, (jobs, hours) in totals}) != due:
            self.faults.append(f"the server and the jobs differ: {held.items() ^ due.items()}")
        self.tried["months and VOs on the server"] += len(due)
        for month, billed in tables["billed"]:
            # Each user's charge is rounded to the cent.
            if abs(float(billed) - schedule.core_hours(month, ids, schedule.rules.rates)) > 0.1:
                self.faults.append(f"the charges of {month} and their corrections give {billed}")
        for month, later in tables["repriced"]:
            if schedule.outside.closed_under[month] == schedule.outside.closed_under[later]:
                self.faults.append(f"{later} corrected the rates of {month} without an approval")
            self.tried["corrections of a rate"] += 1

    def _judge_erasures(self, owners):
        """Whoever holds the name after the order is not meant."""
        for name, ordered_unix in self._schedule.forgotten.items():
            if any(owner == name and queued_unix <= ordered_unix for owner, queued_unix in owners):
                self.faults.append(f"{name} is back")
            self.tried["people who stayed erased"] += 1

    def _tables(self):
        warehouse = Warehouse.open(self._schedule.site.warehouse)
        with closing(open_views(warehouse, ";".join(_QUERIES.values()))) as books:
            return {n: sorted(books.sql(q).fetchall(), key=str) for n, q in _QUERIES.items()}

    def _judge_rebuild(self, incremental):
        site = self._schedule.site
        alone = (site.warehouse / "ledger").rename(site.folder / "alone")
        shutil.rmtree(site.warehouse)
        shutil.copytree(alone, site.warehouse / "ledger")
        site.cli("rebuild", status=None)
        if (verified := site.cli("verify", status=None)).status:
            self.faults.append(f"verify fails: {verified.err}")
        rebuilt = self._tables()
        self.faults += [f"a rebuild changes {n}" for n in rebuilt if rebuilt[n] != incremental[n]]
