"""What a perfect bookkeeper could know of one schedd, from what lay on disk at each read."""

from copy import deepcopy
from dataclasses import dataclass, field


@dataclass
class Knowledge:
    deletes_files: bool
    # The jobs that each live load was the first to read.
    loads: dict[str, set] = field(default_factory=dict)
    last_read: object = None
    # The history's last job at the latest read, which is an older one after a restore.
    last_seen: object = None
    # The ids of the jobs that a stored reading of the queue saw.
    seen: set[str] = field(default_factory=set)
    # Lost jobs that docs/guarantees.md lists as invisible, each with its reason.
    invisible: dict = field(default_factory=dict)
    # Why the schedule cannot show that it lost nothing.
    doubts: set[str] = field(default_factory=set)
    damaged_files: dict[str, bytes] = field(default_factory=dict)
    _judged_jobs: int = 0
    # The jobs that were lost since `last_read`.
    _lost_since: set = field(default_factory=set)
    # Whether the per-job folder has held every job since the first read.
    folder_is_witness: bool = True

    @property
    def jobs(self):
        return set().union(*self.loads.values())

    def copy(self):
        return deepcopy(self)

    def read(self, schedd, load_id):
        in_history, in_folder = schedd.jobs_in_history(), schedd.jobs_in_folder()
        in_damaged_files = set(schedd.jobs_in_history(damaged=True))
        is_continued = self.last_read is None or self.last_read in {*in_history, *in_damaged_files}
        joins_up = is_continued or self.last_seen in in_history
        self.last_seen = in_history[-1] if in_history else None
        readable = {*in_history, *in_folder}
        self.loads[load_id] = readable - self.jobs
        lost = set(schedd.finished[self._judged_jobs :]) - self.jobs - in_damaged_files
        self._lost_since |= lost
        # A restore can bring the last job back, which takes back a break that was seen.
        for job in self._lost_since if self.last_read in in_history else lost:
            if reason := self._why_invisible(job, schedd, joins_up):
                self.invisible[job] = reason
        self._judged_jobs = len(schedd.finished)

        self.folder_is_witness &= schedd.has_per_job_dir and not schedd.purged
        has_witness = self.folder_is_witness and self.last_read is not None
        if schedd.has_history and not is_continued and not has_witness:
            self.doubts.add("break")
        if schedd.purged and not schedd.has_history:
            self.doubts.add("purge")
        if in_damaged_files:
            self.doubts.add("damage")
            damaged = (file for file in schedd.files if file.is_damaged)
            self.damaged_files |= {f.name_on_disk: f.content(repaired=True) for f in damaged}
            for job in in_damaged_files:
                if self.last_read and job.end < self._earliest_bound(schedd, job):
                    self.invisible[job] = "a late job among lost ones"
        if schedd.has_torn_record:
            self.doubts.add("tear")
        # A break is settled only by a job that came after it.
        if in_history and (is_continued or in_history[-1].cluster > self.last_read.cluster):
            self.last_read, self._lost_since = in_history[-1], set()

    def _earliest_bound(self, schedd, job):
        """The end of the newest job written before it. A job that ended earlier came late."""
        return max((each.end for each in schedd.finished[: job.cluster - 1]), default=0)

    def _why_invisible(self, job, schedd, joins_up):
        if not self._judged_jobs and self.last_read is None:
            return "lost before anything was read"
        if job in schedd.purged and (self.deletes_files or not schedd.has_history):
            return "a per-job file that something else deleted"
        if job.end < self._earliest_bound(schedd, job):
            return "a late job among lost ones"
        was_deleted_by_us = schedd.has_per_job_dir and job not in schedd.purged
        if joins_up and not was_deleted_by_us:
            return "written and removed between two reads that join up"
        return None

    def void(self, load_id):
        self.loads.pop(load_id)
        self.folder_is_witness = False

    def import_(self, load_id, jobs):
        self.loads[load_id] = set(jobs) - self.jobs
