"""A schedd's spool, and the truth about every job that it finished."""

import gzip
import os
import time
from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple

from simulation.outside import attributes_of
from support.ads import body, job, long_form, record, running

OWNERS = ["alice", "boris", "chen"]


def _owner(cluster):
    return OWNERS[cluster % len(OWNERS)]


class Job(NamedTuple):
    global_job_id: str
    cluster: int
    end: int
    cores: int

    @property
    def month(self):
        return time.strftime("%Y-%m", time.gmtime(self.end))


class Piece(NamedTuple):
    """A record in a history file, or what a truncation left of one."""

    job: Job
    text: str
    is_whole: bool = True


@dataclass
class HistoryFile:
    name: str
    pieces: list[Piece] = field(default_factory=list)
    is_packed: bool = False
    is_damaged: bool = False

    @property
    def name_on_disk(self):
        return self.name + ".gz" * self.is_packed

    def content(self, *, repaired=False):
        text = "".join(piece.text for piece in self.pieces).encode()
        packed = gzip.compress(text, mtime=0)
        if self.is_damaged and not repaired:
            return packed[: len(packed) // 2]
        return packed if self.is_packed else text


class Schedd:
    def __init__(self, name, folder, *, has_history, has_per_job_dir, most_rotations, group):
        self.group = group
        self.name, self.folder = name, folder
        self.has_history, self.has_per_job_dir = has_history, has_per_job_dir
        self._most_rotations = most_rotations
        self.finished = []
        # The QDate of each job that has not finished yet. They finish in this order.
        self.waiting = []
        self._ads = {}
        self.files = [HistoryFile("history")]
        self._backup = None
        self._rotations_made = 0
        # Those whose per-job file someone else deleted.
        self.purged = set()
        self.per_job_dir.mkdir(parents=True)
        self._write()

    @property
    def per_job_dir(self):
        return self.folder / "per-job"

    def _write(self):
        """Bring the disk in line. A file that only grew keeps its inode, as a real one does."""
        wanted = {file.name_on_disk: file.content() for file in self.files}
        for path in self.folder.glob("history*"):
            if path.name not in wanted:
                path.unlink()
        for name, content in wanted.items():
            (self.folder / name).write_bytes(content)

    def text_of(self, jobs):
        return "".join(record(self._ads[each]) for each in jobs)

    def finish_job(self, now, end, cores):
        cluster = len(self.finished) + 1
        queued = self.waiting.pop(0) if self.waiting else None
        ad = job(
            cluster, schedd=self.name, end=end, cores=cores, queued=queued, Owner=_owner(cluster)
        )
        ad |= attributes_of(self.group, cluster)
        finished = Job(ad["GlobalJobId"], cluster, end, cores)
        self.finished.append(finished)
        self._ads[finished] = ad
        self.files[-1].pieces.append(Piece(finished, record(ad)))
        if self.has_per_job_dir:
            (path := self.per_job_dir / f"history.{cluster}.0").write_text(body(ad))
            os.utime(path, (now, now))
        self._write()

    def list_queue(self, now, mishap=None):
        """Write what condor_q prints, and return the ids of the jobs that this shows to be there."""
        clusters = enumerate(self.waiting, start=len(self.finished) + 1)
        ads = [
            running(
                job(
                    cluster,
                    schedd=self.name,
                    # A run that has only begun, since a longer one would be billed as lost.
                    end=now + 120,
                    wall=120,
                    queued=queued,
                    Owner=_owner(cluster),
                ),
                now,
            )
            for cluster, queued in [*clusters, (9999, 1_700_000_000)]
        ]
        text = long_form(*ads)
        (self.folder / "queue").write_text({"empty": "", "cut": text[:-70]}.get(mishap, text))
        return set() if mishap else {ad["GlobalJobId"] for ad in ads}

    def rotate(self, now):
        if self.files[-1].pieces:
            self._rotations_made += 1
            stamp = time.strftime("%Y%m%dT%H%M%S", time.gmtime(now + self._rotations_made))
            self.files[-1].name = f"history.{stamp}"
            self.files = [*self.files[-self._most_rotations :], HistoryFile("history")]
            self._write()

    def compress(self, random, *, cut_short=False):
        if rotations := self.files[:-1]:
            file = random.choice(rotations)
            file.is_packed = True
            file.is_damaged |= cut_short
            self._write()

    def repair(self):
        for file in self.files:
            file.is_damaged = False
        self._write()

    def truncate(self, random):
        """Cut the live file to nothing, after a record, or inside one."""
        pieces = self.files[-1].pieces
        keep = random.choice([0, random.randint(0, len(pieces))])
        torn = pieces[keep : keep + 1] if random.random() < 0.4 else []
        pieces[keep:] = [
            Piece(each.job, each.text[: random.randrange(1, len(each.text) - 80)], is_whole=False)
            for each in torn
            if each.is_whole
        ]
        self._write()

    def lose_history(self):
        self.files = [HistoryFile("history")]
        self._write()

    def back_up(self):
        self._backup = deepcopy(self.files)

    def restore(self):
        if self._backup:
            self.files = deepcopy(self._backup)
            self._write()

    def move(self, folder):
        self.folder = self.folder.rename(folder)

    def purge_per_job_files(self):
        for each in self.jobs_in_folder():
            (self.per_job_dir / f"history.{each.cluster}.0").unlink()
            self.purged.add(each)

    def jobs_in_folder(self):
        names = set(os.listdir(self.per_job_dir))
        return [each for each in self.finished if f"history.{each.cluster}.0" in names]

    def jobs_in_history(self, *, damaged=False):
        files = [file for file in self.files if file.is_damaged == damaged and self.has_history]
        return [piece.job for file in files for piece in file.pieces if piece.is_whole]

    @property
    def has_torn_record(self):
        return self.has_history and any(not p.is_whole for file in self.files for p in file.pieces)
