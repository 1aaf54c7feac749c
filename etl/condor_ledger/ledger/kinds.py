"""The kinds of record in the ledger, and the columns that the files of each kind have."""

from collections.abc import Sequence
from typing import NamedTuple

from condor_ledger.classads.fields import FIELDS, Field

_PROVENANCE = dict.fromkeys(("load_id", "input", "origin", "global_job_id"), "text")
_PROVENANCE |= {"record_date": "bigint", "born_date": "bigint"}
_TEXT = {"record_number": "bigint", "ad_hash": "ubigint", "ad": "text"}
_SUMMARY = {"machine_attributes": "text", "attribute_count": "integer", "unevaluated": "text"}

# What an erasure settled for a job. Only a rewritten file has these, so no ad can claim them.
FIXED_COLUMNS = dict.fromkeys(("fixed_identity", "fixed_ce_job_id", "fixed_conditions"), "text")


class RecordKind(NamedTuple):
    own_columns: dict[str, str]
    # Whether it is a whole ad, with a typed column for each of FIELDS. The view `ads` shows these.
    is_ad: bool = False
    # Whether its rows count as stored or rejected in their load.
    is_counted: bool = True
    # Whether a file may lack any column, which then reads as NULL.
    is_sparse: bool = False

    def columns(self, fields: Sequence[Field] = FIELDS) -> dict[str, str]:
        """Each column's name and SQL type."""
        typed = {field.column: field.sql_type for field in fields if self.is_ad}
        fixed = FIXED_COLUMNS if self.is_ad and fields is FIELDS else {}
        return _PROVENANCE | self.own_columns | typed | fixed


_AD = RecordKind(_TEXT | _SUMMARY, is_ad=True)
_QUEUED_JOB = (
    {field.column: field.sql_type for field in FIELDS}
    | _SUMMARY
    | FIXED_COLUMNS
    | {"ad_hash": "ubigint", "peak_date": "bigint", "peak_daemon_date": "bigint"}
    | dict.fromkeys(("suspension_date", "shadow_seconds", "peak_wall_seconds"), "double")
)
_HOST_STATE = {"host": "text", "is_pilot": "boolean"} | dict.fromkeys(
    [f"{state}_{unit}" for unit in ("cores", "gpus") for state in ("busy", "idle", "draining")]
    + ["closed_cores", "starved_cores"],
    "integer",
)
KINDS = {
    "job": _AD,
    "epoch": _AD,
    "machine": _AD,
    "hook": _AD,
    "reject": RecordKind(_TEXT | {"reason": "text", "place": "text"}),
    # A sighting notes that an input held a job which its source had stored before.
    "sighting": RecordKind({}, is_counted=False),
    # Polls keep no text: a job in a queue's latest listing, the last sighting of one that a later
    # listing lacked, and a host in a reading of the farm.
    "queue": RecordKind(_QUEUED_JOB, is_counted=False, is_sparse=True),
    "departure": RecordKind(
        _QUEUED_JOB | {"moved_by": "text", "left_daemon_date": "bigint"},
        is_counted=False,
        is_sparse=True,
    ),
    "host_state": RecordKind(_HOST_STATE, is_counted=False, is_sparse=True),
    # A month's totals for one VO and CE, from another system.
    "summary": RecordKind(
        dict.fromkeys(("month", "vo", "ce", "record_key"), "text")
        | dict.fromkeys(("jobs", "core_hours", "cpu_hours", "hepspec_hours"), "double"),
        is_sparse=True,
    ),
}
