"""The rows of the view `holes`, in the words that the admin's commands share."""

import shlex
from collections.abc import Mapping
from datetime import date, timedelta
from math import floor
from typing import Any

from condor_ledger.catalog.queries import QuerySession
from condor_ledger.sqlmodels.session import Row
from condor_ledger.text import counted

Hole = Mapping[str, Any]

# These end by themselves once the source is read, and cannot be accepted.
SOURCE_KINDS = ("failed_source", "unread_source")
_LEFT = "they left the queue and reached no history"
_REMEDIES = {
    "gap": "Import a copy that covers the gap",
    "unread_file": "Import a whole copy of the file",
    "rejects": 'See them with `condor-ledger sql "from rejects"`. Import whole copies',
    "voided_jobs": "A run reads them again if their source still holds them. Else import a copy",
    "missing_jobs": 'See them with `condor-ledger sql "from missing_jobs"`. Import a copy of their ads',
    "missing_routed_jobs": "Check that the batch schedd is a source and stands in the CE's routes_to",
}


def all_holes(queries: QuerySession) -> list[Row]:
    """One row for each hole. This replaces the session's period."""
    queries.supply_period(date.min, date.max - timedelta(days=1))
    return queries.rows("period_holes")


def _span_text(hole: Hole) -> str:
    until = f"{hole['until_at']:%Y-%m-%d %H:%M} UTC"
    return (
        f"from {hole['from_at']:%Y-%m-%d %H:%M} to {until}"
        if hole["from_at"]
        else f"before {until}"
    )


def at_least(hours: float) -> str:
    """Rounded down."""
    return f"{floor(hours):,}" if hours >= 100 else f"{floor(hours * 1000 + 1e-6) / 1000:g}"


def text_of(hole: Hole) -> str:
    name, cause, jobs = hole["hole_id"], hole["cause"], hole["jobs"]
    match hole["kind"]:
        case "gap":
            return (
                f"Gap {name}: jobs that ended {_span_text(hole)} may be missing, because {cause}."
            )
        case "unread_file":
            return f"Gap {name}: jobs that ended {_span_text(hole)} may be missing. {cause}."
        case "rejects":
            return f"Load {name} rejected {counted(jobs, 'record')}: {cause.rstrip('.')}."
        case "voided_jobs":
            size = "an unknown number of jobs" if jobs is None else counted(jobs, "job")
            return f"Gap {name}: the void left {size} without any other copy."
        case "missing_routed_jobs":
            work = f"{counted(jobs, 'CE job')} with usage"
            return f"Gap {name}: No routed job has arrived for {work}; {cause}."
        case "missing_jobs":
            size = f"{counted(jobs, 'job')}, at least {at_least(hole['core_hours'])} core-hours"
            return f"Gap {name}: {size}{cause.removeprefix(_LEFT)}: {_LEFT}."
        case "failed_source":
            return f"{name} failed in the last run: {cause}"
    since = f"since {hole['from_at']:%Y-%m-%d %H:%M} UTC" if hole["from_at"] else "at all"
    return f"The source {name} has not been read {since}, so its jobs may be missing."


def advice_for(hole: Hole) -> str:
    if hole["kind"] in SOURCE_KINDS:
        return "Read it with: condor-ledger run"
    accept = f"condor-ledger resolve {shlex.quote(hole['hole_id'])} --note TEXT"
    return f"{_REMEDIES[hole['kind']]}, or accept the loss with: {accept}"


def describe(hole: Hole) -> str:
    if hole["is_open"]:
        return f"{text_of(hole)} {advice_for(hole)}"
    return f"{text_of(hole)} It was accepted: {hole['note']}"
