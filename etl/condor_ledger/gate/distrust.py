"""Figures that are more likely a slip than the truth, whichever month they are in."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from condor_ledger.books import Books
from condor_ledger.gate.causes import PLACES, shown
from condor_ledger.gate.holds import Hold
from condor_ledger.gate.versions import Version
from condor_ledger.resources import constant
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.memos import recall, remember

_CREDIBLE_SCORE = constant("credible_score_per_core")
_MOST_UNPAID_SHARE = Decimal("0.01")
_MOST_FACTOR = 2
_OF_A_SCOPE = ("project", "host", "gpu_model", "condition")
# A table, and what some of its rows give a rate or a score to.
Key = tuple[str, str]
# For each pattern or CPU model of the host table, the months in which its hosts had work.
Worked = Callable[[], dict[str, list[str]]]


def remembered_rows(books: Books, model: str, table: str, *, remembers: bool) -> list[Row]:
    """Those of a model that reads one stored table, and the closings. Amounts come as text."""
    part = books.manifest.tables.get(table)
    inputs = [part and part.sha256, books.manifest.closed_tables]
    if not part and books.manifest.has(table):
        return []
    if (rows := recall(books.warehouse.root, model, inputs) if part else None) is None:
        with books.queries() as queries:
            found = queries.rows(model)
        rows = [{n: str(v) if type(v) is Decimal else v for n, v in row.items()} for row in found]
        if remembers and part:
            remember(books.warehouse.root, model, inputs, rows)
    return list(rows)


def high_scores(rows: list[Row], approved: Collection[str]) -> Iterator[Hold]:
    scores = {f"{row['host']} scores {row['score']:,.2f}": sorted(row["months"]) for row in rows}
    if new := {text: months for text, months in scores.items() if text not in approved}:
        yield Hold(
            "score",
            f"Some hosts score over {_CREDIBLE_SCORE} a core, which no machine does:",
            [f"{text} in {', '.join(months)}" for text, months in new.items()],
            spans={(month, month) for months in new.values() for month in months},
            released=dict.fromkeys(new, True),
            remedy="give the cores of a whole machine's score in the host table",
        )


def unpaid_charges(
    rows: list[Row], approved: dict[str, Any], currency: str, this_month: str
) -> Iterator[Hold]:
    """A month that is under way has too few jobs for a share, and nothing bills it yet."""
    lines, unpaid = [], {}
    for row in (row for row in rows if row["month"] < this_month):
        month, whole, part = row["month"], Decimal(row["amount"]), Decimal(row["unpaid_amount"])
        news = min(part - Decimal(approved.get(month, 0)), Decimal(row["unsent_unpaid_amount"]))
        if news > whole * _MOST_UNPAID_SHARE:
            lines.append(f"{month}: {part:,.2f} of {whole:,.2f} {currency}")
            unpaid[month] = str(part)
    if unpaid:
        yield Hold(
            "unpaid",
            f"Over {_MOST_UNPAID_SHARE:.0%} of a month's charges have no project to pay them:",
            lines,
            spans={(month, month) for month in unpaid},
            released=unpaid,
            remedy="give those jobs a project (see the view charges)",
        )


class Step(NamedTuple):
    """A rate or a score that is far from the one that it follows."""

    table: str
    subject: str
    before: str
    after: str
    valid_from: date
    valid_to: date


class Newcomer(NamedTuple):
    """A row of a new scope, with the values that its work may have had until then."""

    key: Key
    valid_from: date
    valid_to: date
    value: Any
    former_values: list[Any]


def _scope(rate: Row) -> Key:
    return "rates", " for ".join(filter(None, (rate[name] for name in ("resource", *_OF_A_SCOPE))))


def _hosts_of(score: Row) -> Key:
    return "host_table", score["pattern"] or score["cpu_model"]


def _factor_of(project: Row) -> Key:
    return "projects", f"the rate_factor of {project['project']}"


def _priced(version: Version) -> dict[Key, list[tuple[date, date, Any]]]:
    """For each thing that has a rate or a score, its spans of days with their values."""
    found = defaultdict(list)
    for row in version.rows["rates"]:
        found[_scope(row)].append((row["valid_from"], row["valid_to"], row["rate"]))
    for row in (row for row in version.rows["host_table"] if row["score_per_core"]):
        span = (row["valid_from"], row["valid_to"], row["score_per_core"])
        found[_hosts_of(row)].append(span)
    for row in (row for row in version.rows["projects"] if row["rate_factor"]):
        found[_factor_of(row)].append((date.min, date.max, row["rate_factor"]))
    for name in ("default", "reference"):
        if score := version.rows["settings"][0][f"{name}_score"]:
            found["settings", f"benchmarks.{name}"].append((date.min, date.max, score))
    return {key: sorted(spans) for key, spans in found.items()}


def _factor_between(one: Any, other: Any) -> Any:
    low, high = sorted((one, other))
    return high / low if low else math.inf if high else 1


def _step(key: Key, before: Any, after: tuple[date, date, Any]) -> Iterator[Step]:
    first, last, value = after
    is_correction = key[0] in ("host_table", "settings") and before > _CREDIBLE_SCORE
    if _factor_between(before, value) > _MOST_FACTOR and not is_correction:
        yield Step(*key, shown(before), shown(value), first, last)


def steps_within(version: Version) -> set[Step]:
    return {
        step
        for key, spans in _priced(version).items()
        for earlier, later in pairwise(spans)
        for step in _step(key, earlier[2], later)
    }


def _covers(wider: Row, row: Row, names: Iterable[str]) -> bool:
    return all(
        not wider[name] or fnmatchcase((row[name] or "").lower(), wider[name].lower())
        if name in ("host", "pattern")
        else wider[name] in (None, row[name])
        for name in names
    )


def _new_rates(
    before: Version, after: Version, known: Collection[Key], kept: Collection[Key]
) -> Iterator[Newcomer]:
    # A rate that makes work free is no slip.
    for row in (row for row in after.rows["rates"] if row["rate"] and _scope(row) not in known):
        values = [
            old["rate"]
            for old in before.rows["rates"]
            if old["resource"] == row["resource"]
            and (_covers(old, row, _OF_A_SCOPE) or _scope(old) not in kept)
        ]
        yield Newcomer(_scope(row), row["valid_from"], row["valid_to"], row["rate"], values)


def _new_scores(
    before: Version, after: Version, known: Collection[Key], worked: Worked
) -> Iterator[Newcomer]:
    hosts = [row for row in after.rows["host_table"] if row["score_per_core"] and row["pattern"]]
    hosts = [row for row in hosts if row["valid_from"] > date.min and _hosts_of(row) not in known]
    months = worked() if hosts else {}
    for row in hosts:
        first, last = row["valid_from"], row["valid_to"]
        # A host that had no work before is new, and follows nothing.
        if any(month < first.isoformat()[:7] for month in months.get(row["pattern"], ())):
            values = [
                old["score_per_core"]
                for old in before.rows["host_table"]
                if old["score_per_core"] and old["pattern"] and _covers(old, row, ["pattern"])
            ]
            yield Newcomer(_hosts_of(row), first, last, row["score_per_core"], values)


def steps_between(
    before: Version, after: Version, worked: Worked, *, is_accepted: bool
) -> set[Step]:
    """The values that were typed over others, for the same days."""
    earlier, later = _priced(before), _priced(after)
    newcomers = [
        *_new_rates(before, after, earlier, later),
        *_new_scores(before, after, earlier, worked),
    ]
    for new in (new for new in newcomers if new.former_values):
        # It is in doubt only if it is far from them all.
        nearest = min(new.former_values, key=partial(_factor_between, new.value))
        earlier.setdefault(new.key, []).append((new.valid_from, new.valid_to, nearest))
    for row in after.rows["projects"]:
        earlier.setdefault(_factor_of(row), [(date.min, date.max, Decimal(1))])
    # What was doubted itself has no standing.
    doubted = {(step.table, step.subject, step.after) for step in steps_within(before)}
    return {
        step
        for key, spans in later.items()
        for first, last, value in spans
        for since, until, old in earlier.get(key, ())
        if since <= last and first <= until and (is_accepted or (*key, shown(old)) not in doubted)
        for step in _step(key, old, (max(first, since), min(last, until), value))
    }


def steep_steps(steps: set[Step], worked: Worked) -> Iterator[Hold]:
    # A row that both follows and replaces a value is one step.
    steps = {*{step[:5]: step for step in sorted(steps)}.values()}
    if not steps:
        return
    months = worked()
    lines, spans = [], set[tuple[str, str]]()
    for step in sorted(steps):
        place = f"In {PLACES[step.table]}, " if step.table in PLACES else ""
        since = f" from {step.valid_from}" if step.valid_from > date.min else ""
        lines.append(f"{place}{step.subject} goes from {step.before} to {step.after}{since}")
        first, last = (day.isoformat()[:7] for day in (step.valid_from, step.valid_to))
        if step.table == "host_table":
            spans |= {(m, m) for m in months.get(step.subject, ()) if first <= m <= last}
        else:
            spans.add((first, last))
    headline = (
        "A new rate or score is more than double, or less than half, the one that it follows:"
    )
    yield Hold("step", headline, lines, spans=spans)
