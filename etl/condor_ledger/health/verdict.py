"""Works out the findings. Everything else only shows them."""

import shlex
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import duckdb

from condor_ledger.books import Books
from condor_ledger.catalog.file import site_view_faults
from condor_ledger.catalog.holes import all_holes
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.catalog.site_views import MEND_VIEW, fault_text
from condor_ledger.errors import DamageError, LedgerError, as_ledger_error
from condor_ledger.exports.apel.currency import Currency
from condor_ledger.gate.gate import Gate
from condor_ledger.health import attempts, of_outlets, of_sources
from condor_ledger.health.findings import Finding, finding, notice
from condor_ledger.health.news import was_told
from condor_ledger.health.of_tables import of_tables
from condor_ledger.ledger.streams import configured_streams, is_polled
from condor_ledger.reports.figures import Award
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.transform.staleness import BUILD_AGAIN, OF_OTHER_VERSION

# A pledge that hovers at the threshold must not be news each night.
_PLEDGE_MARGIN = 0.05
_MEND_AND_RUN = f"{MEND_VIEW} Then run: condor-ledger run"


@dataclass
class Verdict:
    findings: list[Finding] = field(default_factory=list)
    # Whether everything was looked at, so that a finding which is absent has cleared.
    is_whole: bool = False
    # The rows that the findings came from, which the status and the metrics show too.
    sources: list[Row] = field(default_factory=list)
    queues: list[Row] = field(default_factory=list)
    open_holes: list[Row] = field(default_factory=list)
    pledge_paces: list[Row] = field(default_factory=list)
    awards: dict[str, Award] = field(default_factory=dict)
    # The months that APEL holds as they no longer are.
    outdated_months: list[str] = field(default_factory=list)

    def add(self, findings: Iterable[Finding]) -> None:
        """Of two with one key, the first stays. Those that need attention come first."""
        by_key = {each.key: each for each in self.findings}
        for each in findings:
            by_key.setdefault(each.key, each)
        self.findings = sorted(by_key.values(), key=lambda each: not each.needs_attention)

    def replace(self, kind: str, findings: Iterable[Finding]) -> None:
        self.findings = [each for each in self.findings if each.kind != kind]
        self.add(findings)

    def of_kind(self, kind: str) -> list[Finding]:
        return [each for each in self.findings if each.kind == kind]

    @property
    def problems(self) -> list[Finding]:
        return [each for each in self.findings if each.needs_attention]


def _state_findings(books: Books, *, is_being_built: bool) -> Iterator[Finding]:
    root, stale = books.warehouse.root, books.staleness()
    if stale.text and not is_being_built:
        yield finding("stale", "", stale.text, BUILD_AGAIN)
    if stale.is_of_other_version:
        yield notice("upgrade", "", OF_OTHER_VERSION, "Run: condor-ledger run")
    if books.warehouse.erasing.exists() and not is_being_built:
        text = "An erasure is unfinished, so the tables may still name the person."
        yield finding("erasure", "", text, "Finish it with: condor-ledger rebuild")
    if root.stat().st_mode & stat.S_IRWXO:
        text = f"Every account can read {root}, which holds personal data."
        yield notice(
            "exposure", "", text, f"As its owner, run: chmod -R o= {shlex.quote(str(root))}"
        )


def _lag_findings(books: Books, verdict: Verdict) -> Iterator[Finding]:
    """Pledges and awards that are falling behind."""
    lags = []
    for row in verdict.pledge_paces:
        share = row["done_hepspec_hours"] / row["pledged_hepspec_hours"]
        text = (
            f"The pledge to {row['vo']} is falling behind: the last {row['days']} days delivered "
            f"{share:.0%} of it."
        )
        advice = (
            "Look for idle cores in the view farm_states, and for unscored hosts in: "
            "condor-ledger status"
        )
        lags.append((share, notice("pledge", row["vo"], text, advice)))
    for name, award in verdict.awards.items():
        if award.target_share and (reached := award.total.share) is not None:
            text = (
                f"The award of the funder {name} is falling behind: in the last {award.days} days "
                f"its work had {reached:.1%} of its hosts' {award.total.base}, "
                f"against a target of {award.target_share:.1%}."
            )
            advice = (
                f"Give its work more room on those hosts. See: condor-ledger report --funder {name}"
            )
            lags.append((reached / award.target_share, notice("award", name, text, advice)))
    for share, lagging in lags:
        margin = _PLEDGE_MARGIN if was_told(books.warehouse, lagging) else 0
        if share < min(books.config.alerts.pledge_share + margin, 1) - 1e-9:
            yield lagging


def judge_tables(books: Books, *, remembers: bool = True) -> Verdict:
    """Only what a build can bring about. Whether things happen on time is the nightly run's to tell."""
    verdict = Verdict()
    with books.queries() as queries:
        queries.supply_sources(books.config)
        _add_tables(verdict, books, queries, remembers)
    verdict.add(of_outlets.hold_findings(Gate(books, remembers=remembers)))
    return verdict


def _add_tables(verdict: Verdict, books: Books, queries: QuerySession, remembers: bool) -> None:
    verdict.open_holes = [hole for hole in all_holes(queries) if hole["is_open"]]
    verdict.add(of_sources.hole_findings(verdict.open_holes, queries))
    verdict.add(
        finding("view", name, fault_text(name, cause), _MEND_AND_RUN, fails_runs=True)
        for name, cause in site_view_faults(books.warehouse).items()
    )
    found = of_tables(books, queries, remembers=remembers)
    verdict.add(found.findings)
    verdict.pledge_paces, verdict.awards = found.paces, found.awards


def _add_rest(verdict: Verdict, books: Books, max_age_hours: float, remembers: bool) -> None:
    config = books.config
    with books.queries() as queries:
        queries.supply_sources(config)
        verdict.sources = queries.rows("source_states")
        if any(source.queue for source in config.sources.values()):
            polled = queries.rows("queue_states")
            verdict.queues = [row for row in polled if config.source(row.pop("section")).queue]
        verdict.add(of_sources.source_findings(verdict.sources, max_age_hours))
        verdict.add(of_sources.queue_findings(verdict.queues, max_age_hours))
        verdict.add(of_sources.load_findings(books, queries))
        _add_tables(verdict, books, queries, remembers)
    verdict.add(of_sources.counter_findings(books))
    verdict.add(_lag_findings(books, verdict))
    gate = Gate(books, remembers=remembers)
    verdict.add([*of_outlets.hold_findings(gate), *of_outlets.month_findings(books)])
    currency = Currency(books, remembers=remembers)
    states = currency.states() if config.site else []
    verdict.outdated_months = [state.month for state in states if state.is_outdated]
    verdict.add(of_outlets.apel_findings(config, states, currency.skipped_months, gate))


def judge(
    books: Books, max_age_hours: float | None = None, *, caller: str = "", remembers: bool = True
) -> Verdict:
    """All findings. Books that cannot be read are one too. Without `remembers` it writes nothing.

    `caller` names a command that has just built, and that knows better than its record how it fares.
    """
    config, verdict = books.config, Verdict()
    warehouse = Warehouse(config.warehouse.expanduser().resolve())
    # No poll can clear the last one's failure once there is nothing to poll.
    polls = any(is_polled(config, stream) for stream in configured_streams(config))
    recorded = [each for each in attempts.read_attempts(warehouse) if polls or each.name != "poll"]
    for attempt in (each for each in recorded if each.name != caller):
        verdict.add(attempts.findings_of(warehouse, attempt, config.schedule.timeout_hours))
    # A load that comes in while a command is at work is that command's to build.
    is_being_built = bool(caller) or any(
        each.name != attempts.VERIFY and attempts.is_under_way(warehouse, each) for each in recorded
    )
    try:
        verdict.add(_state_findings(books, is_being_built=is_being_built))
        age_hours = config.alerts.max_age_hours if max_age_hours is None else max_age_hours
        _add_rest(verdict, books, age_hours, remembers)
        verdict.is_whole = True
    except DamageError as error:
        verdict.add([attempts.damage_finding(error)])
    except (LedgerError, duckdb.Error, OSError) as error:
        if not (known := as_ledger_error(error)):
            raise
        verdict.add([finding("tables", "", str(known), "")])
    return verdict
