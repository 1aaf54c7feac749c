"""APEL's record formats. The models in sql/exports/apel write their records."""

from typing import NamedTuple


class Format(NamedTuple):
    name: str
    header: str
    model: str
    # Whether a record of zeros can withdraw a published one.
    can_be_zeroed: bool = True


SUMMARIES = Format("summaries", "APEL-normalised-summary-message: v0.4", "apel_summary_records")
JOBS = Format("jobs", "APEL-individual-job-message: v0.4", "apel_job_records", can_be_zeroed=False)
SYNC = Format("sync", "APEL-sync-message: v0.1", "apel_sync_records")
# Records of any format that the server holds under a name which the ledger has erased.
ERASED = "erased"
