"""What tells the records of one schedd's history apart, without their whole ads."""

import json
import re
from typing import NamedTuple

from condor_ledger.ledger.writer import Job

# An owner can put anything into these attributes, and a query must still parse and fit.
_PLAIN = re.compile(r"[\w@#.:-]{1,500}", re.ASCII)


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
    def identity(self) -> tuple[object, ...]:
        """The date is left out: a record written twice by a crash may differ in it."""
        return self[:5]

    @property
    def expression(self) -> str:
        names = ("GlobalJobId", "ClusterId", "ProcId", "QDate", "EpochWriteDate")
        known = [pair for pair in zip(names, self.identity, strict=True) if pair[1] is not None]
        return " && ".join(f"{n} =?= {json.dumps(v)}" for n, v in known if _PLAIN.fullmatch(str(v)))
