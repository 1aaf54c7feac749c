"""Sets the portal's figures beside our books and our publications, and explains each difference."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from condor_ledger.books import Books
from condor_ledger.errors import UsageError
from condor_ledger.exports.apel.published_keys import apel_queries
from condor_ledger.exports.month import Month
from condor_ledger.ledger.entries import read_entries
from condor_ledger.ledger.publications import JOBS, Publication, publications_in
from condor_ledger.periods import parse_month, this_utc_month
from condor_ledger.sources.summaries import portal
from condor_ledger.sources.summaries.reading import read_totals
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.database import quoted

_PUBLISH = "Publish the month again: condor-ledger export apel {month}"
_NEXT_STEPS = {
    "not yet published": _PUBLISH,
    "rescored since": _PUBLISH,
    "withdrawn since": _PUBLISH,
    "VO or CE changed": f"{_PUBLISH} --old-keys zero",
    "changed since": f"An older version published it, and kept no list of its jobs. {_PUBLISH}",
    "left out: local": "Nothing. If this is grid work, name it under [[apel.grid_jobs]].",
    "left out: offsite": "Nothing. The site that ran these jobs accounts for them.",
    "left out: unscored": "Add their hosts to the host table, then run and publish again.",
    "left out: default score": "Add their hosts to the host table, or set include_default_scores.",
    "left out: no wall time": "Look into each with: condor-ledger explain JOB",
    "left out: beyond APEL's limits": "See which with: condor-ledger export apel {month} --dry-run",
    "published without a VO": "The portal drops such rows. Extend vo_map, then run and publish again.",
    "published but not shown": f"The portal lags by a day or two. If this stays, a message "
    f"was lost. {_PUBLISH}",
    "shown but never sent by us": "Another publisher sent it. Do not publish the same work too, "
    "unless APEL support first deletes theirs.",
    "unexplained": "None of our publications gave the portal's figure. Check that no other publisher "
    "sends this CE's work, then ask APEL support.",
}
_BY_DESIGN = ("left out: local", "left out: offsite")


@dataclass(frozen=True)
class Figure:
    jobs: int = 0
    hepspec_hours: float = 0

    def __sub__(self, other: "Figure") -> "Figure":
        return Figure(self.jobs - other.jobs, self.hepspec_hours - other.hepspec_hours)

    def matches(self, other: "Figure") -> bool:
        """The portal may round to whole hours, and a job record's score has three decimals."""
        slack = 0.5 + 1e-4 * abs(other.hepspec_hours)
        return self.jobs == other.jobs and abs(self.hepspec_hours - other.hepspec_hours) <= slack


@dataclass(frozen=True)
class Difference:
    cause: str
    # Over a line's differences, these add up to the books less the portal.
    jobs: int
    hepspec_hours: float
    next_step: str
    query: str


@dataclass
class Line:
    month: str
    ce: str | None
    vo: str | None
    books: Figure
    published: Figure
    portal: Figure
    differences: list[Difference] = field(default_factory=list)
    agrees: bool = True

    def _condition(self) -> str:
        names = {"submit_host": self.ce, "vo": self.vo}
        tests = [f"lower({n}) = {quoted(v)}" if v else f"{n} is null" for n, v in names.items()]
        return " and ".join([f"month = '{self.month}'", *tests])

    def add(self, cause: str, size: Figure, *, lists_jobs: bool = False) -> None:
        query = f"from apel_published where {self._condition()}"
        if lists_jobs:
            query = f"from apel_differences where {self._condition()} and cause = {quoted(cause)}"
        step = _NEXT_STEPS[cause].format(month=self.month)
        self.differences.append(Difference(cause, size.jobs, size.hepspec_hours, step, query))


@dataclass
class Reconciliation:
    site: str
    units: str
    lines: list[Line]
    # The portal's months in which the books have no job, and nothing was published.
    earlier_months: list[str]
    warnings: list[str]

    @property
    def agrees(self) -> bool:
        return all(line.agrees for line in self.lines)


def _figure(row: Row, side: str = "") -> Figure:
    return Figure(row[f"{side}jobs"], row[f"{side}hepspec_hours"])


def _explain_books(line: Line, causes: list[Row], has_job_list: bool) -> None:
    explained = line.books
    for row in causes:
        line.add(row["cause"], _figure(row), lists_jobs=True)
        explained -= _figure(row)
    if not explained.matches(line.published):
        cause = "left out: beyond APEL's limits" if has_job_list else "changed since"
        line.add(cause, explained - line.published)


def _explain_portal(line: Line, states: list[Row]) -> None:
    if line.portal.matches(line.published):
        return
    if not states:
        cause = "shown but never sent by us"
    elif line.vo is None:
        cause = "published without a VO"
    elif any(map(line.portal.matches, [Figure(), *map(_figure, states)])):
        cause = "published but not shown"
    else:
        cause = "unexplained"
    line.add(cause, line.published - line.portal)


def _lines_of(month: Month, publications: list[Publication], shown: list[Row]) -> Iterator[Line]:
    causes: dict[tuple[str, str], list[Row]] = defaultdict(list)
    states: dict[tuple[str, str], list[Row]] = defaultdict(list)
    with apel_queries(month, publications) as queries:
        queries.supply_values("listed_months", [month.name])
        queries.supply("portal_totals", shown)
        totals = queries.rows("reconciled_totals")
        for found, model in ((causes, "reconciled_causes"), (states, "published_states")):
            for row in queries.rows(model):
                found[row["ce"], row["vo"]].append(row)
    has_job_list = not publications or publications[-1].path(JOBS) is not None
    for row in totals:
        key = row["ce"], row["vo"]
        books, published, on_portal = (_figure(row, s) for s in ("book_", "published_", "portal_"))
        line = Line(month.name, *key, books, published, on_portal)
        _explain_books(line, causes[key], has_job_list)
        _explain_portal(line, states[key])
        due = line.books
        for each in line.differences:
            due -= Figure(each.jobs, each.hepspec_hours) if each.cause in _BY_DESIGN else Figure()
        line.agrees = line.portal.matches(due)
        yield line


def _withhold_advice_to_publish(lines: list[Line]) -> None:
    """In a month that only another publisher sent, ours would count twice."""
    if any(line.published != Figure() for line in lines):
        return
    if any(line.portal != Figure() for line in lines):
        step = "Do not publish this month: another publisher has, and the work would count twice."
        for line in lines:
            line.differences = [
                replace(each, next_step=step) if each.cause == "not yet published" else each
                for each in line.differences
            ]


def reconcile(books: Books, path: Path, only_month: str | None = None) -> Reconciliation:
    only_month = only_month and parse_month(only_month)
    config, warehouse, manifest = books.config, books.warehouse, books.manifest
    found = read_totals(config, path)
    if found.layout != portal.LAYOUT:
        raise UsageError(f"{path} holds {found.layout}. Give the portal's own JSON or CSV.")
    shown: dict[str, list[Row]] = defaultdict(list)
    for key, (jobs, _, _, hours) in found.totals.items():
        shown[key.month].append({"ce": key.ce, "vo": key.vo, "jobs": jobs, "hepspec_hours": hours})
    publications = publications_in(read_entries(warehouse, "publish"))
    ours = {
        name for name, days in manifest.utc_months().items() if any(t.jobs for t in days.values())
    }
    ours |= {each.month for each in publications}
    months = (
        [only_month] if only_month else [m for m in ours if min(shown) <= m <= this_utc_month()]
    )
    earlier = sorted(name for name in shown if name < min(ours, default="9999"))
    if not only_month:
        months = sorted({*months, *shown} - set(earlier))
    if not months:
        raise UsageError(
            f"{path} ends with {max(shown)}, before the books begin. Download it again, or keep its "
            f"totals with: condor-ledger import --summaries {shlex.quote(str(path))}"
        )
    lines = []
    for name in months:
        own = [each for each in publications if each.month == name]
        of_month = list(_lines_of(Month(name, config, warehouse, manifest), own, shown[name]))
        _withhold_advice_to_publish(of_month)
        lines += of_month
    stale = books.staleness()
    return Reconciliation(
        config.site, portal.UNITS, lines, earlier, stale.problems + stale.warnings
    )
