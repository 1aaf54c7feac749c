"""Makes a month's records, checks them, and compares them with what was published.

The work goes by section: the summaries, the sync records, or one day's job records.
"""

import math
from collections.abc import Iterator
from itertools import chain

import pyarrow as pa

from condor_ledger.errors import LedgerError
from condor_ledger.exports.apel.formats import JOBS, SUMMARIES, SYNC, Format
from condor_ledger.exports.apel.outbox import ZEROED, Outbox, messages_of
from condor_ledger.exports.apel.published_keys import PublishedKeys
from condor_ledger.exports.apel.result import ApelExport, Faults
from condor_ledger.exports.month import Month, set_variables, turn_to
from condor_ledger.progress import Task
from condor_ledger.resources import sql_text
from condor_ledger.storage import database

_MOST_EXAMPLES = 5
_TEXTS = "select text from records where fault is null order by key"
_ZEROED_TEXTS = "select zeroed_text from changes where change = 'old' order by key"
_CORRECTED = "select count(*) from changes where digest != held_digest"
_FAULTS = f"""
    select fault, count(*), sum(hepspec_hours), min(key, {_MOST_EXAMPLES})
    from records
    where fault is not null
    group by fault
"""
_OLD_KEYS = f"""
    select count(*), sum(held_hepspec_hours), min(key, {_MOST_EXAMPLES})
    from changes
    where change = 'old'
    having count(*) > 0
"""
_TOTALS = """
    select {0}submit_host, coalesce({0}vo, ''), sum({0}jobs), sum({0}hepspec_hours)
    from changes
    where {0}jobs is not null
    group by all
"""


class RecordBuilder:
    def __init__(
        self,
        month: Month,
        connection: database.Connection,
        memory: PublishedKeys,
        export: ApelExport,
        outbox: Outbox | None,
    ) -> None:
        self._month = month
        self._connection = connection
        self._memory = memory
        self._export = export
        self._outbox = outbox
        self._settings = month.config.apel

    def make(self, task: Task) -> None:
        self._hand_settings_to_sql()
        wants_jobs = self._settings.records == JOBS.name
        held_sections = self._memory.sections()
        days = self._month.days()
        task.expect(len(days))
        for day in days:
            jobs = 0
            turn_to(self._connection, day)
            is_first, has_jobs = day == days[0], self._month.has("jobs", day)
            if is_first or has_jobs or str(day) in held_sections:
                jobs = self._read_day(is_first=is_first)
                if wants_jobs or str(day) in held_sections:
                    self._add_section(JOBS, str(day), is_wanted=wants_jobs)
            task.advance(jobs, 1)
        task.finish()
        self._add_section(SUMMARIES, SUMMARIES.name, is_wanted=not wants_jobs)
        self._store_job_counts()
        self._add_section(SYNC, SYNC.name, is_wanted=True)
        self._check_balance()

    def _hand_settings_to_sql(self) -> None:
        config = self._month.config
        set_variables(
            self._connection,
            site=config.site,
            first_day=self._month.starts_at,
            include_local=self._settings.include_local,
            include_default_scores=self._settings.include_default_scores,
            include_user_dns=self._settings.include_user_dns,
        )
        hosts = {name: s.submit_host for name, s in config.sources.items() if s.submit_host}
        schema = pa.schema({"ce": pa.string(), "submit_host": pa.string()})
        table = pa.table([list(hosts), list(hosts.values())], schema=schema)
        database.store(self._connection, "submit_hosts", table)

    def _read_day(self, *, is_first: bool) -> int:
        """Make day_runs, and add it to the month's usage. Returns the jobs to publish."""
        database.run(self._connection, sql_text("exports/apel_runs"))
        findings = database.rows(self._connection, sql_text("exports/apel_coverage"))
        self._export.add_findings(findings)
        target = "create table month_usage as" if is_first else "insert into month_usage"
        database.run(self._connection, f"{target} {sql_text('exports/apel_day_usage')}")
        return sum(row["jobs"] for row in findings if row["finding"] == "published")

    def _store_job_counts(self) -> None:
        totals = self._export.totals
        columns = [[host for host, _ in totals], [work.jobs for work in totals.values()]]
        schema = pa.schema({"submit_host": pa.string(), "jobs": pa.int64()})
        database.store(self._connection, "job_counts", pa.table(columns, schema=schema))

    def _add_section(self, form: Format, section: str, *, is_wanted: bool) -> None:
        """A section that is not wanted has no records, which makes its published keys old."""
        connection, export = self._connection, self._export
        query = f"from ({form.records_query()}) where {is_wanted}"
        database.run(connection, f"create or replace table records as {query}")
        database.run(connection, sql_text("exports/apel_changes"), {"section": section})
        self._memory.note_changes()
        for fault, *trouble in connection.execute(_FAULTS).fetchall():
            _add(export.faults[fault], *trouble)
        for old in connection.execute(_OLD_KEYS).fetchall():
            _add(export.old_keys[form.name], *old)
        counts = connection.execute("select change, count(*) from changes group by change")
        export.changes.update(dict(counts.fetchall()))
        if form is JOBS:
            export.corrected_jobs += database.column(connection, _CORRECTED)[0]
        if form is not SYNC:
            self._add_totals()
        self._write(form.name, form.header, _TEXTS)
        if self._settings.old_keys == "zero" and form.amounts:
            self._write(f"{ZEROED}-{form.name}", form.header, _ZEROED_TEXTS)

    def _add_totals(self) -> None:
        for prefix, totals in (("", self._export.totals), ("held_", self._export.earlier_totals)):
            rows = self._connection.execute(_TOTALS.format(prefix)).fetchall()
            for submit_host, vo, jobs, hepspec_hours in rows:
                totals[submit_host, vo].jobs += jobs
                totals[submit_host, vo].hepspec_hours += hepspec_hours

    def _write(self, label: str, header: str, query: str) -> None:
        for message in messages_of(header, self._stream(query)):
            self._export.messages += 1
            if self._outbox:
                self._outbox.stage(label, message)

    def _stream(self, query: str) -> Iterator[str]:
        result = self._connection.execute(query)
        while rows := result.fetchmany(10_000):
            yield from chain.from_iterable(rows)

    def _check_balance(self) -> None:
        """Every hour in the books is either published or left out for a stated reason."""
        findings = self._export.findings
        judged = sum(f.core_hours for name, f in findings.items() if not _is_assumption(name))
        booked = self._month.manifest.totals(self._month.name).core_hours
        if not math.isclose(judged, booked, rel_tol=1e-9, abs_tol=1e-6):
            raise LedgerError(
                f"The runs of {self._month.name} hold {judged:,.2f} core-hours and its jobs "
                f"{booked:,.2f}, so nothing was written. Run: condor-ledger verify"
            )


def _is_assumption(finding: str) -> bool:
    return finding.startswith("assumed_")


def _add(trouble: Faults, records: int, hepspec_hours: float, keys: list[str]) -> None:
    trouble.records += records
    trouble.hepspec_hours += hepspec_hours
    trouble.example_keys += [key.strip().replace("\n", ", ") for key in keys]
    del trouble.example_keys[_MOST_EXAMPLES:]
