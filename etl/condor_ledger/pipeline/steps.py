"""A night's steps, each one function: extract, erase and build, publish, expire, judge and tell."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from condor_ledger.books import Books
from condor_ledger.config.model import Config
from condor_ledger.config.places import FILE_NAME
from condor_ledger.errors import DamageError, LedgerError, UsageError
from condor_ledger.exports.apel.export import check_names
from condor_ledger.exports.apel.nightly import publish_changes
from condor_ledger.exports.apel.result import ApelExport
from condor_ledger.health.alerts import mail_news
from condor_ledger.health.attempts import attempting, record_end, record_failure
from condor_ledger.health.findings import Finding, finding
from condor_ledger.health.mail import Send, send_through_relay
from condor_ledger.health.news import COMMAND_LINE, News, telling
from condor_ledger.health.of_outlets import UNSEEN
from condor_ledger.health.verdict import Verdict, judge, judge_tables
from condor_ledger.ledger.loads import Load, Stream
from condor_ledger.ledger.outlets import latest_due_month
from condor_ledger.ledger.streams import configured_streams, is_polled
from condor_ledger.pipeline.allocating import lift_limits, mail_notices, write_limits
from condor_ledger.pipeline.building import build, keep_copies
from condor_ledger.pipeline.outlets import current_gate
from condor_ledger.sources.extract import extract
from condor_ledger.sqlmodels.graph import remember_needs
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted
from condor_ledger.transform.build import BuildResult
from condor_ledger.transform.staleness import remember_if_current

RUN, POLL = "run", "poll"
_HOLES_OF_A_BUILD = ("gap", "unread_file", "rejects", "missing_routed_jobs")
# A void opens these, and the next read may close them.
_AWAITING_A_READ = ("voided_jobs", "missing_jobs")


@dataclass
class Outcome:
    """What a command that changed the books has to say."""

    loads: list[Load] = field(default_factory=list)
    build: BuildResult = field(default_factory=BuildResult)
    published: list[ApelExport] = field(default_factory=list)
    # Those that are new, and those for which the command could not do all of its work.
    findings: list[Finding] = field(default_factory=list)
    # These concern only what the command was asked to do, and leave nothing wrong behind.
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        """With any, the command exits with 1."""
        return [*self.errors, *(str(each) for each in self.findings if each.needs_attention)]

    @property
    def remarks(self) -> list[str]:
        return [*self.warnings, *(str(each) for each in self.findings if not each.needs_attention)]


def require_sources(config: Config) -> None:
    if config.file is None:
        raise UsageError(
            f"There is no {FILE_NAME} here or in /etc/condor-ledger. "
            "Write one with `condor-ledger init`, or name yours with --config."
        )
    if not configured_streams(config):
        raise UsageError(f"{config.file} names no source. Add a [sources.NAME] section.")


def prepare(books: Books) -> None:
    """Refuse a configuration that a night could not go through with, and make the warehouse."""
    require_sources(books.config)
    if books.config.apel.nightly:
        check_names(books.config)
    books.create()


def _publish_what_may_leave(books: Books) -> list[ApelExport]:
    gate = current_gate(books)
    try:
        return publish_changes(books, lambda month: not gate.holds_on(month, "published"))
    finally:
        keep_copies(books)


def publish(books: Books, outcome: Outcome) -> Iterator[Finding]:
    """Yields what stopped a month. What its records leave out is found when it is judged."""
    failed = partial(finding, "publishing", next_step="", fails_runs=True)
    try:
        exports = _publish_what_may_leave(books) if books.config.apel.nightly else []
    except DamageError:
        raise
    except (LedgerError, OSError) as error:
        yield failed("", f"Nothing more was published to APEL: {error}")
        return
    outcome.published = [export for export in exports if export.files]
    for export in exports:
        if causes := [text for text in export.problems if text not in export.left_out.values()]:
            yield failed(export.month, f"APEL {export.month}: " + "\n".join(causes))
        # Those of a month that is not yet settled are findings.
        is_open = export.month > latest_due_month(books.config)
        findings = [text for reason, text in export.assumed.items() if is_open or reason in UNSEEN]
        remarks = [text for text in export.warnings if text not in findings]
        outcome.warnings += [f"APEL {export.month}: {text}" for text in remarks if export.files]


def expire(books: Books, outcome: Outcome) -> Iterator[Finding]:
    if not books.config.retention.personal_months:
        return
    # It is slow to import, and most sites have no use for it.
    from condor_ledger.pipeline.erasing import erase_old_jobs

    if done := erase_old_jobs(books):
        records = counted(done.erased.records.total(), "record")
        outcome.notes.append(
            f"Erased the people in {records} that passed retention.personal_months."
        )
        yield from done.findings


def _tell_through(books: Books, verdict: Verdict, channel: str, tell: Callable[[], object]) -> None:
    """A channel that fails is a finding for the others, until it next works."""
    verdict.replace(channel, [])
    try:
        tell()
    except LedgerError as error:
        verdict.add([finding(channel, "", str(error), "", fails_runs=True)])
    record_end(Warehouse(books.config.warehouse), channel, verdict.of_kind(channel))


def tell_others(books: Books, verdict: Verdict, send: Send | None) -> list[str]:
    """Write the metrics and, given `send`, mail the news. Returns who was mailed."""
    config, mailed = books.config, list[str]()

    def measure() -> None:
        if config.alerts.prometheus:
            # Its library is slow to import.
            from condor_ledger.health.metrics import write_metrics

            write_metrics(books, verdict, config.alerts.prometheus)

    def mail() -> None:
        if send and config.alerts.email:
            mail_news(config, Warehouse(config.warehouse), verdict, send, mailed)

    _tell_through(books, verdict, "metrics", measure)
    if send:
        measured = verdict.of_kind("mail")
        _tell_through(books, verdict, "mail", mail)
        # The metrics are all that is left to tell of the mail's failure.
        if verdict.of_kind("mail") != measured:
            _tell_through(books, verdict, "metrics", measure)
    return mailed


def _tell_caller(books: Books, verdict: Verdict, outcome: Outcome) -> None:
    with telling(books.warehouse) as told:
        known = told.get(COMMAND_LINE, {})
        # Any command looks at these, so that a hole which opens again is news again.
        present = {each.key for each in verdict.findings}
        known = {
            key: f for key, f in known.items() if key in present or f.kind not in _HOLES_OF_A_BUILD
        }
        news = News.for_one_who_knows(known, verdict.findings, is_whole=verdict.is_whole)
        told[COMMAND_LINE] = news.known
    read = {str(load.stream).replace("/poll", "") for load in outcome.loads}
    outcome.findings += [
        each
        for each in verdict.findings
        if each in news.new
        or (each.fails_runs and (each.kind not in ("source", "queue") or each.subject in read))
    ]


def _spare_later_commands(books: Books) -> None:
    remember_needs(books.warehouse.root)
    remember_if_current(books.config, books.warehouse)


def conclude(books: Books, outcome: Outcome, send: Send | None) -> list[Finding]:
    """All that follows a night's build. Returns what only this night could see."""
    own = [*publish(books, outcome), *expire(books, outcome)]
    write_limits(books)
    if send:
        mail_notices(books, send)
    own += [
        finding("deleting", load.stream, f"{load.stream}: {load.undeleted}", "", fails_runs=True)
        for load in outcome.loads
        if load.undeleted
    ]
    verdict = judge(books, caller=RUN)
    verdict.add(own)
    if mailed := tell_others(books, verdict, send):
        outcome.notes.append(f"Mailed an alert to {', '.join(mailed)}.")
    _tell_caller(books, verdict, outcome)
    _spare_later_commands(books)
    return own


def alert(books: Books, send: Send = send_through_relay) -> list[str]:
    """Judge and tell, without a run. Returns who was mailed."""
    if not (books.config.alerts.email or books.config.alerts.prometheus):
        return []
    mailed = tell_others(books, verdict := judge(books), send)
    if failures := verdict.of_kind("metrics") + verdict.of_kind("mail"):
        raise LedgerError("\n".join(map(str, failures)))
    return mailed


@contextmanager
def unattended(
    books: Books, name: str, first: Callable[[Books], object]
) -> Iterator[list[Finding]]:
    """Put a command on record. `first` comes before the warehouse has to exist."""
    try:
        first(books)
    except LedgerError as error:
        lift_limits(books.config)
        record_failure(Warehouse(books.config.warehouse), name, error)
        raise
    with attempting(books.warehouse, name) as findings:
        yield findings


def run(books: Books, only: Sequence[str] = ()) -> Outcome:
    streams = configured_streams(books.config, only)
    try:
        with unattended(books, RUN, prepare) as findings:
            outcome = Outcome(extract(books.config, books.warehouse, streams, books.progress))
            outcome.build = build(books)
            findings += conclude(books, outcome, send_through_relay)
    except Exception:
        # The first fault is the one to show.
        with suppress(Exception):
            if Warehouse(books.config.warehouse).ledger.is_dir():
                alert(books)
        raise
    return outcome


def poll(books: Books, only: Sequence[str] = ()) -> Outcome:
    """It reads no history, and leaves the telling of findings to the next run."""
    config = books.config
    require_sources(config)
    streams: list[Stream] = [
        each for each in configured_streams(config, only) if is_polled(config, each)
    ]
    if not streams:
        raise UsageError(
            f"{config.file} names no queue to poll. Add queue = true to a [sources.NAME] section."
        )
    with unattended(books, POLL, Books.create):
        loads = extract(config, books.warehouse, streams, books.progress, reads_history=False)
        outcome = _with_own_words(Outcome(loads, build(books)))
        outcome.findings += write_limits(books)
        _spare_later_commands(books)
    return outcome


def _with_own_words(outcome: Outcome) -> Outcome:
    outcome.errors += [f"{load.stream}: {error}" for load in outcome.loads for error in load.errors]
    outcome.warnings += [warning for load in outcome.loads for warning in load.warnings]
    return outcome


def build_and_tell(
    books: Books, loads: Sequence[Load] = (), *, from_scratch: bool = False
) -> Outcome:
    """For a command that changed the ledger by hand."""
    outcome = _with_own_words(Outcome(list(loads), build(books, from_scratch=from_scratch)))
    verdict = judge_tables(books)
    for kind in _AWAITING_A_READ:
        verdict.replace(kind, [])
    _tell_caller(books, verdict, outcome)
    _spare_later_commands(books)
    return outcome
