"""What tells the records of one schedd's history apart, without their whole ads."""

import json
from typing import NamedTuple

from condor_ledger.ledger.writer import Job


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
        pairs = zip(names, self.identity, strict=True)
        return " && ".join(
            f"{n} =?= {json.dumps(v, ensure_ascii=False)}" for n, v in pairs if v is not None
        )
