"""The status as a file for the textfile collector of Prometheus's node exporter."""

from datetime import UTC, datetime
from pathlib import Path

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from condor_ledger.books import Books
from condor_ledger.errors import LedgerError, UsageError
from condor_ledger.health.status import read_status
from condor_ledger.health.verdict import Verdict
from condor_ledger.storage.staging import staging
from condor_ledger.storage.warehouse import Warehouse

# Each metric's column in the status, the factor to its unit, and its help text.
_BY_SOURCE = {
    "last_success_timestamp_seconds": ("last_success_at", 1, "Start of the last complete read."),
    "newest_job_timestamp_seconds": ("newest_job_at", 1, "End of the newest stored job."),
    "open_gaps": ("open_gaps", 1, "Gaps that are neither covered nor resolved."),
    "open_rejects": ("open_rejects", 1, "Rejected records that are neither settled nor resolved."),
    "history_held_seconds": ("history_held_hours", 3600, "Age of the schedd's oldest record."),
    "run_interval_seconds": ("run_interval_hours", 3600, "Median time between runs."),
}


def write_metrics(books: Books, verdict: Verdict, path: Path) -> None:
    status, registry = read_status(books, verdict), CollectorRegistry()

    def gauge(name: str, description: str, *labels: str) -> Gauge:
        return Gauge(name, description, labels, namespace="condor_ledger", registry=registry)

    for name, (column, factor, description) in _BY_SOURCE.items():
        metric = gauge(name, description, "source")
        for row in status.sources:
            # A source that was taken out of the configuration must raise no alert.
            if not row["is_configured"] and column == "last_success_at":
                continue
            if isinstance(value := row[column], datetime):
                value = value.replace(tzinfo=UTC).timestamp()
            if value is not None:
                metric.labels(row["source"]).set(value * factor)
    failed = gauge("source_failed", "1 if the source failed in the last run.", "source")
    for row in status.sources:
        failed.labels(row["source"]).set(bool(row["error"] and row["is_configured"]))
    for name, description, rows, column in (
        ("unscaled_core_hours", "Core-hours without a score.", status.unscaled_hosts, "core_hours"),
        ("unjoined_jobs", "Routed jobs without a CE ad.", status.unjoined_jobs, "jobs"),
        (
            "missing_routed_jobs",
            "CE jobs without a routed job.",
            status.missing_routed_jobs,
            "jobs",
        ),
    ):
        gauge(name, description).set(sum(row[column] for row in rows))
    queued = gauge("queued_jobs", "Jobs in the latest reading of a queue.", "source", "state")
    so_far = gauge("queued_core_hours", "Core-hours of those jobs so far.", "source")
    for row in status.queues:
        so_far.labels(row["source"]).set(row["core_hours"])
        for state in ("running", "idle", "held", "finished"):
            queued.labels(row["source"], state).set(row[f"{state}_jobs"] or 0)
    missing = sum(hole["jobs"] for hole in status.holes if hole["kind"] == "missing_jobs")
    gauge("missing_jobs", "Jobs that left a queue and reached no history.").set(missing)
    gauge("disputed_jobs", "Jobs whose records contradict each other.").set(status.disputed_jobs)
    gauge("disputed_core_hours", "Core-hours at stake in those.").set(status.disputed_core_hours)
    ending = len(status.ending_allocations)
    gauge("ending_allocations", "Allocations that are used up, or will be early.").set(ending)
    gauge("open_holes", "Holes that are neither mended nor accepted.").set(len(status.holes))
    gauge("problems", "Things that need attention; 0 when all is well.").set(len(verdict.problems))
    findings = gauge("findings", "The findings of `status`, by kind.", "kind", "needs_attention")
    for each in verdict.findings:
        findings.labels(each.kind, str(each.needs_attention).lower()).inc()
    for name, kind, description in (
        ("unclosed_months", "month", "Months whose closing or monthly job is overdue."),
        ("apel_problems", "apel", "Months that APEL lacks, and messages that SSM did not take."),
    ):
        gauge(name, description).set(len(verdict.of_kind(kind)))
    for name in ("jobs", "core_hours", "hepspec_hours"):
        metric = gauge(
            f"month_to_date_{name}", "Of the jobs that ended this month. It can fall.", "vo"
        )
        for row in status.month_to_date:
            metric.labels(row["vo"] or "").set(row[name] or 0)
    pace = gauge("pledge_pace_ratio", "The work of the last 30 days over their pledge.", "vo")
    for row in status.pledge_paces:
        pace.labels(row["vo"]).set(row["done_hepspec_hours"] / row["pledged_hepspec_hours"])
    gauge("written_timestamp_seconds", "When this file was written.").set_to_current_time()
    try:
        with (
            staging(Warehouse(books.config.warehouse), path.parent) as stage,
            stage.placing(path.name) as temporary,
        ):
            temporary.write_bytes(generate_latest(registry))
            # The node exporter has an account of its own, and no metric names a person.
            temporary.chmod(0o644)
    except (OSError, UsageError) as error:
        cause = error.strerror if isinstance(error, OSError) else "a file is in the way"
        raise LedgerError(
            f"The metrics cannot be written to {path}: {cause}. Let this account write to that "
            "folder, or name another file."
        ) from error
