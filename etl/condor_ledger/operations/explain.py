"""Everything that the books say about one job, from its ads to its HEPSPEC-hours."""

import re
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

from condor_ledger.catalog.views import built_manifest, open_views, views_of
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.storage import database
from condor_ledger.storage.manifest import Manifest
from condor_ledger.storage.warehouse import Warehouse

Row = dict[str, Any]
_MOST_JOBS = 20
_FILES_OF_BIRTHDAY = """
    select path, kind, days from stored.file_index
    where list_contains(born_days, $day) and kind in ('job', 'epoch', 'sighting')
        and load_id not in (select load_id from stored.voided)
"""
_COPIES = """
    select load_id, input, origin, {ad_hash} as ad_hash, $kind as kind,
           make_timestamp(record_date * 1000000) as recorded_at
    from {scan} where global_job_id = $id
"""


@dataclass
class Explanation:
    job: Row
    ce_job: Row | None
    runs: list[Row]
    # Each stored ad of the job and of its CE job, and each later sighting.
    copies: list[Row]
    host_scores: list[Row]


@dataclass
class Findings:
    jobs: list[Explanation]
    # CE jobs that match, and that no stored job was routed from.
    lone_ce_jobs: list[Row]
    not_shown: int


def _birthday(global_job_id: str, queued_at: datetime | None = None) -> date | None:
    if found := re.search(r"#\d+\.\d+#(\d{1,10})$", global_job_id):
        return datetime.fromtimestamp(int(found[1]), UTC).date()
    return queued_at.date() if queued_at else None


class _Books:
    def __init__(self, warehouse: Warehouse, index: database.Connection) -> None:
        self._warehouse = warehouse
        self._index = index
        self.manifest = built_manifest(warehouse)

    def copies(self, global_job_id: str, birthday: date | None) -> list[Row]:
        files = database.rows(self._index, _FILES_OF_BIRTHDAY, {"day": birthday})
        found = []
        for kind in ("job", "epoch", "sighting"):
            if paths := [file["path"] for file in files if file["kind"] == kind]:
                scan = database.parquet_scan(self._warehouse.root, paths)
                query = _COPIES.format(
                    scan=scan, ad_hash="null" if kind == "sighting" else "ad_hash"
                )
                found += database.rows(
                    self._index, f"{query} order by all", {"id": global_job_id, "kind": kind}
                )
        return found

    def rows(self, days: Manifest, query: str, **parameters: Any) -> list[Row]:
        with closing(views_of(self._warehouse, days, query)) as views:
            return database.rows(views, query, parameters)

    def on_days(self, copies: list[Row]) -> Manifest:
        """The build, narrowed to where these copies can have put their job."""
        days = [str(copy["recorded_at"].date()) for copy in copies if copy["kind"] == "job"]
        return self.manifest.within(min(days, default="9999"), max(days, default=""))

    def explain(self, job: Row) -> Explanation:
        day = str(job["ended_at"].date())
        copies = self.copies(
            job["global_job_id"], _birthday(job["global_job_id"], job["queued_at"])
        )
        runs = self.rows(
            self.manifest.within(day, day),
            "from job_runs where ad_hash = $hash order by run_number",
            hash=job["ad_hash"],
        )
        ce_job = None
        if ce_id := job["ce_job_id"]:
            ce_copies = self.copies(ce_id, _birthday(ce_id))
            days = self.on_days(ce_copies) if ce_copies else self.manifest
            query = "from ce_jobs where global_job_id = $id order by abs(epoch(queued_at - $at))"
            ce_job = self.rows(days, query, id=ce_id, at=job["queued_at"])[0]
            ce_copies = ce_copies or self.copies(ce_id, _birthday(ce_id, ce_job["queued_at"]))
            copies += [copy | {"kind": f"CE {copy['kind']}"} for copy in ce_copies]
        patterns = [run["benchmark_origin"] for run in runs if run["benchmark_source"] == "table"]
        scores = (
            database.rows(
                self._index, "from host_scores where list_contains(?, pattern)", [patterns]
            )
            if patterns
            else []
        )
        return Explanation(job, ce_job, runs, copies, scores)


def explain(config: Config, job_id: str) -> Findings:
    """`job_id` is a GlobalJobId or a cluster.proc, of a job or of the CE job it came from."""
    job_id = job_id.strip().strip('"')
    if short := re.fullmatch(r"(\d{1,15})(?:\.(\d{1,15}))?", job_id):
        condition = "cluster_id = $cluster and proc_id = $proc"
        parameters: Row = {"cluster": int(short[1]), "proc": int(short[2] or 0)}
    else:
        condition, parameters = "global_job_id = $id", {"id": job_id}
    warehouse = Warehouse.open(config.warehouse)
    with closing(open_views(warehouse, f"{_FILES_OF_BIRTHDAY} host_scores")) as index:
        books = _Books(warehouse, index)
        birthday = _birthday(job_id)
        days = books.on_days(books.copies(job_id, birthday)) if birthday else books.manifest
        jobs = books.rows(days, f"from jobs where {condition} order by ended_at desc", **parameters)
        ce_jobs = books.rows(
            days, f"from ce_jobs where {condition} order by ended_at desc", **parameters
        )
        lone = []
        for ce_job in ce_jobs[:_MOST_JOBS]:
            since = ((ce_job["queued_at"] or ce_job["ended_at"]) - timedelta(days=1)).date()
            routed = books.rows(
                books.manifest.within(str(since)),
                "from jobs where ce_job_id = $id order by ended_at",
                id=ce_job["global_job_id"],
            )
            jobs += [job for job in routed if job not in jobs]
            lone += [] if routed else [ce_job]
        if not (jobs or lone):
            raise UsageError(
                f"No job {job_id!r} is in the ledger. Give a GlobalJobId or a cluster.proc. "
                "A job arrives with the first run after it leaves the queue."
            )
        return Findings(
            [books.explain(job) for job in jobs[:_MOST_JOBS]], lone, len(jobs[_MOST_JOBS:])
        )
