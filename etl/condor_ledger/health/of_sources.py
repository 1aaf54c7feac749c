"""The findings about reading: sources and queues that fail or are overdue, and the holes that they left."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from condor_ledger.books import Books
from condor_ledger.catalog.holes import SOURCE_KINDS, advice_for, text_of
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.health.findings import Finding, finding, notice
from condor_ledger.ledger.loads import Stream
from condor_ledger.sqlmodels.session import Row
from condor_ledger.text import counted

_MOST_REASONS = 10
_COUNTED_DAYS = 7
_READ_AGAIN = "Then read it with: condor-ledger run"


def _age_hours(moment: datetime) -> float:
    return (datetime.now(UTC) - moment.replace(tzinfo=UTC)) / timedelta(hours=1)


def source_findings(states: list[Row], max_age_hours: float) -> Iterator[Finding]:
    """For the rows of source_states."""
    for row in (row for row in states if row["is_configured"]):
        name = str(Stream(row["source"], row["schedd"]))
        if row["error"]:
            text = f"{name} failed in the last run: {row['error']}"
            yield finding("source", name, text, _READ_AGAIN, fails_runs=True)
        elif row["last_success_at"] is None:
            yield finding("source", name, f"{name} has never been read.", "Run: condor-ledger run")
        elif (hours := _age_hours(row["last_success_at"])) > max_age_hours:
            text = f"{name} was last read {hours:,.0f} hours ago."
            yield finding("source", name, text, "Check the timer or the DAG.")
        held, interval = row["history_held_seconds"], row["run_interval_seconds"]
        if row["has_rotated"] and held is not None and interval and held < 2 * interval:
            text = f"{name} holds less history than two runs span."
            yield notice("short_history", name, text, "Raise MAX_HISTORY_LOG.")


def queue_findings(states: list[Row], max_age_hours: float) -> Iterator[Finding]:
    """For the rows of queue_states."""
    for row in states:
        name = row["source"]
        if row["error"]:
            text = f"The queue of {name} failed in the last poll: {row['error']}"
            yield finding(
                "queue", name, text, "Then read it with: condor-ledger poll", fails_runs=True
            )
        elif row["seen_at"] and (hours := _age_hours(row["seen_at"])) > max_age_hours:
            text = f"The latest reading of the queue of {name} is {hours:,.0f} hours old."
            yield finding("queue", name, text, "Check what polls it, or writes its file.")


def load_findings(books: Books, queries: QuerySession) -> Iterator[Finding]:
    """What the latest load of each stream warned of, and a poll of the farm that failed."""
    configured = {*books.config.sources, "machine-ads"}
    for row in queries.rows("load_remarks"):
        if row["source"] not in configured:
            continue
        if row["farm_error"]:
            text = f"The machines could not be polled: {row['farm_error']}"
            yield finding(
                "queue", row["source"], text, "Then run: condor-ledger poll", fails_runs=True
            )
        if row["warnings"]:
            # Another warning is news, and the same one with other figures is not.
            kinds = (re.sub(r"\d+", "", each) for each in row["warnings"])
            yield notice("reading", row["stream"], " ".join(row["warnings"]), "", kinds)


def hole_findings(holes: list[Row], queries: QuerySession) -> Iterator[Finding]:
    reasons: dict[tuple[str, bool], list[str]] = {}
    for row in queries.rows("reject_reasons"):
        reasons.setdefault((row["load_id"], row["is_of_hook"]), []).append(
            f"Load {row['load_id']} rejected {counted(row['records'], 'record')} "
            f"({row['place']}): {row['reason'].rstrip('.')}."
        )
    # A source is held to the age that the site allows, and not to that of the view.
    for hole in (hole for hole in holes if hole["kind"] not in SOURCE_KINDS):
        listed = reasons.get((hole["hole_id"], False)) if hole["kind"] == "rejects" else None
        text = "\n".join(listed[:_MOST_REASONS]) if listed else text_of(hole)
        yield finding(hole["kind"], hole["hole_id"], text, advice_for(hole))
    # Job owners can write these files, and no owner may raise the site's alarm.
    if of_hook := [
        text for (_, is_of_hook), texts in reasons.items() if is_of_hook for text in texts
    ]:
        advice = (
            'The hook\'s files are never billed. See them with: condor-ledger sql "from rejects"'
        )
        yield notice("hook_rejects", "", "\n".join(of_hook[-_MOST_REASONS:]), advice)


def counter_findings(books: Books) -> Iterator[Finding]:
    """The schedds whose own counters show jobs, in the last days, that nothing else does."""
    if not any(source.queue is True for source in books.config.sources.values()):
        return
    today = datetime.now(UTC).date()
    with books.queries("days_around_period") as queries:
        queries.supply_period(today - timedelta(days=_COUNTED_DAYS), today)
        rows = queries.rows("unseen_jobs")
    for row in rows:
        text = (
            f"By the counters of {row['source']}, up to {counted(row['jobs'], 'job')} that no reading "
            f"saw left its queue between {row['from_at']:%Y-%m-%d %H:%M} and "
            f"{row['until_at']:%Y-%m-%d %H:%M} UTC, and reached no history. Submissions that were "
            "aborted count too."
        )
        yield notice("counters", row["source"], text, "See the view schedd_counters.")
