"""The month's end, in steps that can each be repeated. The command and the DAG take the same ones."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from condor_ledger.billing import wording
from condor_ledger.billing.writing import WrittenStatements, write_statements
from condor_ledger.books import Books
from condor_ledger.config.schedule import MONTHLY_STEPS
from condor_ledger.errors import LedgerError
from condor_ledger.exports.apel.export import export_apel
from condor_ledger.exports.result import Export
from condor_ledger.exports.torque import export_torque
from condor_ledger.gate.gate import Gate, HeldError
from condor_ledger.health.attempts import attempting, read_attempt, record_end
from condor_ledger.health.mail import Mail, Send, send_through_relay
from condor_ledger.ledger.month_ends import read_deliveries, read_month_ends, record_month_end
from condor_ledger.ledger.pseudonyms import Pseudonyms
from condor_ledger.periods import Period, add_months, parse_month, zone_rules
from condor_ledger.pipeline.building import keep_copies
from condor_ledger.pipeline.closing import IncompleteMonthError, close_month
from condor_ledger.pipeline.outlets import current_gate, send_to_apel
from condor_ledger.reports.frozen import is_closed
from condor_ledger.reports.window import Window
from condor_ledger.reports.writing import write_reports
from condor_ledger.storage.spare_room import reserve_room, using_room
from condor_ledger.text import counted


def _mailed(paths: list[Path]) -> list[Path]:
    return [path for path in paths if path.suffix in (".pdf", ".xlsx")]


@dataclass
class StepResult:
    done: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # An unfinished step is taken again by the next scheduled run.
    is_finished: bool = True

    def fail(self, problem: object) -> None:
        self.problems.append(str(problem))
        self.is_finished = False


def _was_on_by(books: Books, due: datetime) -> bool:
    """Whether the schedule came by that day of this month, and has not ended well on a later one."""
    if not ((attempt := read_attempt(books.warehouse, "monthly")) and attempt.since_date):
        return False
    since = datetime.fromtimestamp(attempt.since_date, due.tzinfo).date()
    return due.date().replace(day=1) <= since <= due.date()


def months_to_handle(
    books: Books,
    given: str | None,
    now: datetime,
    *,
    is_scheduled: bool = False,
    catches_up: bool = False,
) -> list[str]:
    """The month that was given, else last month and those that were left unfinished.

    A schedule begins last month only on its due day, so that switching one on closes nothing.
    With `catches_up` it also makes up for a missed day, if it was on by then.
    """
    if given:
        return [parse_month(given)]
    begun = read_month_ends(books.warehouse)
    months = {name for name, month in begun.items() if month.finished_steps < {*MONTHLY_STEPS}}
    now = now.astimezone(zone_rules(books.config.timezone))
    last = add_months(f"{now:%Y-%m}", -1)
    days_late = now.day - books.config.schedule.monthly_day
    was_on = add_months(last, -1) in begun or _was_on_by(books, now - timedelta(days_late))
    is_due = days_late == 0 or (days_late > 0 and catches_up and was_on)
    if not is_scheduled or (is_due and last not in begun):
        months.add(last)
    return sorted(months)


@dataclass(frozen=True)
class _Job:
    books: Books
    month: str
    send: Send

    @property
    def folder(self) -> Path:
        return self.books.config.schedule.monthly_dir / self.month

    def close(self, result: StepResult) -> None:
        """A month that was closed by hand goes ahead."""
        if is_closed(self.books.warehouse, self.month):
            result.done.append(f"{self.month} was closed before.")
            return
        try:
            closed = close_month(self.books, self.month, is_unattended=True)
            result.done.append(f"Closed {self.month} with {counted(closed.total.jobs, 'job')}.")
        except IncompleteMonthError as error:
            advice = (
                f"Mend that, or close it as it is: condor-ledger close {self.month} --incomplete"
            )
            refusal = f"{self.month} is incomplete, so nothing was closed or sent."
            result.fail("\n".join([refusal, *error.reasons, advice]))
        except HeldError as error:
            result.fail(error)

    def report(self, result: StepResult) -> None:
        write_reports(self.books, self.month, self.folder)
        self._statements()
        result.done.append(f"The files for {self.month} are in {self.folder}")

    def _statements(self) -> WrittenStatements | None:
        if not self.books.config.billing_tables:
            return None
        return write_statements(self.books, self.month, self.folder / "statements")

    def _export_as(self, name: str) -> Export:
        folder = self.folder / "exports" / name
        if name == "apel":
            if self.books.config.apel.outgoing:
                return send_to_apel(self.books, self.month)
            return export_apel(self.books, self.month, folder, is_trial=True)
        return export_torque(self.books, self.month, folder)

    def export(self, result: StepResult) -> None:
        for name in self.books.config.schedule.monthly_exports:
            if name == "apel" and self.month < (self.books.config.apel.since or ""):
                result.done.append(f"{self.month} lies before apel.since, and was not published.")
                continue
            try:
                export = self._export_as(name)
            except (LedgerError, OSError) as error:
                result.fail(f"The {name} export of {self.month} failed: {error}")
                continue
            files = counted(len(export.files), "file")
            result.done.append(f"The {name} export of {self.month} wrote {files}.")
            if name == "apel" and not self.books.config.apel.outgoing:
                result.done.append("Without apel.outgoing they are a trial, and not for sending.")
            result.is_finished &= not export.is_early
            result.done += export.warnings
            result.problems += export.problems

    def _mails(self) -> Iterator[tuple[str | None, Mail]]:
        """Each with the name under which its deliveries are recorded. No funder's has a colon."""
        month = self.month
        for report in write_reports(self.books, month, self.folder):
            name, subject = (
                report.funder or "the site",
                f"{report.title}: computing delivered in {month}",
            )
            text = "\n\n".join([f"The report for {month} is attached.", *report.caveats])
            yield (
                report.funder,
                Mail(
                    f"the report for {name}",
                    report.recipients,
                    subject,
                    text,
                    _mailed(report.paths),
                ),
            )
        if not (written := self._statements()):
            return
        # An address can be corrected after the closing, and a project renamed.
        rows = self.books.rules.rows
        emails = {row["project"]: row["emails"] for row in rows["projects"]}
        addresses = {
            row["spelling"]: emails.get(row["project"], []) for row in rows["project_names"]
        }
        for statement, paths in written.paths:
            subject = f"{statement.title}: your computing statement for {month}"
            notices = [notice.text for notice in wording.notices(statement)]
            text = "\n\n".join(
                [*wording.summary(statement), *notices, "The statement is attached."]
            )
            name = f"the statement for {statement.project}"
            yield (
                f"project:{statement.project}",
                Mail(
                    name,
                    addresses.get(str(statement.project).lower(), []),
                    subject,
                    text,
                    _mailed(paths),
                ),
            )
        if written.finance_paths:
            subject, to = (
                f"Computing charges by cost centre, {month}",
                self.books.config.billing.email,
            )
            mail = Mail(
                "the file of cost centres",
                to,
                subject,
                "The files are attached.",
                written.finance_paths,
            )
            yield "finance:", mail

    def mail(self, result: StepResult) -> None:
        delivered = read_deliveries(self.books.warehouse, self.month)
        gate = current_gate(self.books)
        for key, mail in self._mails():
            try:
                self._send_once(key, mail, delivered, gate, result)
            except HeldError:
                raise
            except LedgerError as error:
                result.fail(error)

    def _send_once(
        self,
        key: str | None,
        mail: Mail,
        delivered: set[tuple[str | None, str]],
        gate: Gate,
        result: StepResult,
    ) -> None:
        addresses = {to.lower(): to for to in mail.to}
        pseudonyms = Pseudonyms.read(self.books.config, self.books.warehouse)
        waiting = [
            to
            for low, to in addresses.items()
            if delivered.isdisjoint([(key, low), (key, pseudonyms and pseudonyms.of(low))])
        ]
        # Once the key is lost, an erased address can no longer be told from a new one.
        known = {pseudonyms.of(low) for low in addresses} if pseudonyms else set()
        if any(name == key and "@" not in to and to not in known for name, to in delivered):
            result.done.append(f"T{mail.name[1:]} went before to addresses that are now erased.")
            return
        if served := [to for to in addresses.values() if to not in waiting]:
            result.done.append(f"T{mail.name[1:]} went to {', '.join(served)} before.")
        if not waiting:
            return
        gate.let_pass(self.month, "mailed")
        warehouse = self.books.warehouse
        reserve_room(warehouse)
        refused = self.send(
            self.books.config, replace(mail, to=waiting, subject=" ".join(mail.subject.split()))
        )
        if mailed := [to for to in waiting if to not in refused]:
            with using_room(warehouse):
                record_month_end(warehouse, self.month, funder=key, mailed=mailed)
            keep_copies(self.books)
            result.done.append(f"Mailed {mail.name} to {', '.join(mailed)}.")
        if refused:
            result.fail(f"The relay refused {', '.join(refused)}. Correct the address.")


def _precedes_books(books: Books, month: str) -> bool:
    """Such a month is a slip of the hand, and is not tried again each day."""
    return month < Window.of(Period.of_month(month), books.manifest).opening_month


def _take_step(
    books: Books,
    month: str,
    step: str,
    is_scheduled: bool,
    send: Send,
) -> StepResult:
    """A failed one stops no other, except that nothing precedes a closing."""
    warehouse, result = books.warehouse, StepResult()
    with warehouse.lock("month-end"):
        earlier = read_month_ends(warehouse).get(month)
        was_finished = earlier is not None and step in earlier.finished_steps
        if (is_scheduled and was_finished) or not (step == "close" or is_closed(warehouse, month)):
            return result
        job = _Job(books, month, send)
        work: Callable[[StepResult], None] = getattr(job, step)
        try:
            work(result)
        except (LedgerError, OSError) as error:
            if step == "close":
                raise
            result.fail(error)
        is_new = earlier is None and (is_scheduled or not _precedes_books(books, month))
        if is_new or (result.is_finished and not was_finished):
            finished = step if result.is_finished else None
            record_month_end(warehouse, month, finished=finished, is_scheduled=is_scheduled)
            keep_copies(books)
    return result


def take_steps(
    books: Books,
    months: Sequence[str],
    steps: Sequence[str] = MONTHLY_STEPS,
    *,
    is_scheduled: bool = False,
    send: Send = send_through_relay,
) -> StepResult:
    """Whoever types the command sees how it ends, so only a scheduled one goes on record."""
    whole = StepResult()
    # A later task of the DAG must not wipe out the failure of the one that closes.
    is_on_record = is_scheduled and "close" in steps
    with attempting(books.warehouse, "monthly") if is_on_record else nullcontext():
        for month in months:
            for step in steps:
                result = _take_step(books, month, step, is_scheduled, send)
                whole.done += result.done
                whole.problems += [each for each in result.problems if each not in whole.problems]
    if months and "close" in steps and not whole.problems:
        record_end(books.warehouse, "monthly")
    return whole
