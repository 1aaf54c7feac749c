"""Makes a month's records, checks them, and compares them with what was published.

The work goes by section: the summaries, the sync records, or one day's job records.
"""

import math
from datetime import date

from condor_ledger.errors import LedgerError
from condor_ledger.exports.apel.formats import ERASED, JOBS, SUMMARIES, SYNC, Format
from condor_ledger.exports.apel.outbox import Outbox, messages_of
from condor_ledger.exports.apel.published_keys import PublishedKeys
from condor_ledger.exports.apel.result import ApelExport, Faults
from condor_ledger.exports.month import Month
from condor_ledger.progress import Task
from condor_ledger.sqlmodels.session import Row

_MOST_EXAMPLES = 5
_SPAN_JOBS = 100_000


class RecordBuilder:
    def __init__(
        self,
        month: Month,
        published: PublishedKeys,
        export: ApelExport,
        outbox: Outbox | None,
    ) -> None:
        self._month = month
        self._queries = published.queries
        self._published = published
        self._export = export
        self._outbox = outbox
        self._settings = month.config.apel

    def make(self, task: Task) -> None:
        queries, export = self._queries, self._export
        wants_jobs = self._settings.records == JOBS.name
        held_sections = queries.column("published_sections")
        held_days = queries.column("held_days")
        queries.supply("apel_month_usage", [])
        task.expect(len(days := self._month.days()))
        has_job_records = wants_jobs or bool({*map(str, days)} & {*held_sections})
        busy = [
            d
            for d in days
            if self._month.has("jobs", d) or str(d) in held_sections or d in held_days
        ]
        for span in self._spans(busy, most_jobs=0 if has_job_records else _SPAN_JOBS):
            queries.supply_period(span[0], span[-1])
            self._published.note_jobs()
            export.add_coverage(coverage := queries.rows("apel_coverage"))
            queries.collect("apel_month_usage", "apel_day_usage")
            if has_job_records:
                self._add_section(JOBS, str(span[0]), is_wanted=wants_jobs)
            task.advance(sum(r["jobs"] for r in coverage if r["reason"] == "published"), len(span))
        task.finish()
        self._add_section(SUMMARIES, SUMMARIES.name, is_wanted=not wants_jobs)
        counts = [{"submit_host": host, "jobs": w.jobs} for (host, _), w in export.totals.items()]
        queries.supply("apel_job_counts", counts)
        self._add_section(SYNC, SYNC.name, is_wanted=True)
        self._check_balance()

    def _spans(self, days: list[date], most_jobs: int) -> list[list[date]]:
        """Quiet days go together, since each query has a fixed cost."""
        spans: list[list[date]] = []
        jobs = most_jobs
        for day in days:
            jobs += (own := self._month.manifest.totals(str(day)).jobs + 1)
            if jobs > most_jobs:
                spans.append([])
                jobs = own
            spans[-1].append(day)
        return spans

    def _add_section(self, form: Format, section: str, *, is_wanted: bool) -> None:
        """A section that is not wanted has no records, which makes its published keys old."""
        queries, export = self._queries, self._export
        policy = self._settings.old_key_policy
        queries.supply_row(
            "apel_section",
            section=section,
            zeroes_old_keys=policy == "zero",
            repeats_zeros_after=None if policy == "forget" else self._published.last_forgetting,
        )
        queries.supply("apel_records", [])
        if is_wanted:
            queries.collect("apel_records", form.model)
        self._published.note_changes()
        for row in queries.rows("apel_faults"):
            _add(export.faults[row["fault"]], row)
        for row in queries.rows("apel_change_counts"):
            export.changes[row["change"]] += row["records"]
            if row["change"] == "old":
                _add(export.old_keys[ERASED if row["is_erased"] else form.name], row)
            if form is JOBS:
                export.corrected_jobs += row["corrected_records"]
        for row in queries.rows("apel_totals") if form is not SYNC else ():
            totals = export.earlier_totals if row["is_held"] else export.totals
            totals[row["submit_host"], row["vo"]].jobs += row["jobs"]
            totals[row["submit_host"], row["vo"]].hepspec_hours += row["hepspec_hours"]
        self._write(form.name, form.header, "apel_texts")
        if form.can_be_zeroed:
            self._write(f"zeroed-{form.name}", form.header, "apel_zeroed_texts")

    def _write(self, label: str, header: str, model: str) -> None:
        for message in messages_of(header, (text for (text,) in self._queries.stream(model))):
            self._export.messages += 1
            if self._outbox:
                self._outbox.stage(label, message)

    def _check_balance(self) -> None:
        """Every hour in the books is either published or left out for a stated reason."""
        coverage = self._export.coverage
        judged = sum(f.core_hours for name, f in coverage.items() if not _is_assumption(name))
        booked = sum(totals.core_hours for totals in self._month.totals_by_day.values())
        if not math.isclose(judged, booked, rel_tol=1e-9, abs_tol=1e-6):
            raise LedgerError(
                f"The runs of {self._month.name} hold {judged:,.2f} core-hours and its jobs "
                f"{booked:,.2f}, so nothing was written. Run: condor-ledger verify"
            )


def _is_assumption(finding: str) -> bool:
    return finding.startswith("assumed_")


def _add(faults: Faults, row: Row) -> None:
    faults.records += row["records"]
    faults.hepspec_hours += row["hepspec_hours"]
    faults.example_keys += [key.strip().replace("\n", ", ") for key in row["keys"]]
    del faults.example_keys[_MOST_EXAMPLES:]
