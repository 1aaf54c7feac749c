"""Figures that are more likely a slip than the truth, whichever month they are in."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from datetime import date
from decimal import Decimal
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


def remembered_rows(books: Books, model: str, table: str, *, remembers: bool) -> list[Row]:
    """Those of a model that reads one stored table. Amounts come as text."""
    part = books.manifest.tables.get(table)
    inputs = part.sha256 if part else None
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
    rows: list[Row],
    closed: Collection[str],
    approved: dict[str, Any],
    currency: str,
    this_month: str,
) -> Iterator[Hold]:
    """A month that is under way has too few jobs for a share, and nothing bills it yet."""
    lines, unpaid = [], {}
    for row in (row for row in rows if row["month"] < this_month and row["month"] not in closed):
        month, whole, part = row["month"], Decimal(row["amount"]), Decimal(row["unpaid_amount"])
        if part - Decimal(approved.get(month, 0)) > whole * _MOST_UNPAID_SHARE:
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


def _scope(rate: Row) -> tuple[str, str]:
    names = [rate["resource"], rate["project"], rate["host"], rate["gpu_model"], rate["condition"]]
    return "rates", " for ".join(filter(None, names))


def _factor_of(project: Row) -> tuple[str, str]:
    return "projects", f"the rate_factor of {project['project']}"


def _priced(version: Version) -> dict[tuple[str, str], list[tuple[date, date, Any]]]:
    """For each thing that has a rate or a score, its spans of days with their values."""
    found = defaultdict(list)
    for row in version.rows["rates"]:
        found[_scope(row)].append((row["valid_from"], row["valid_to"], row["rate"]))
    for row in (row for row in version.rows["host_table"] if row["score_per_core"]):
        span = (row["valid_from"], row["valid_to"], row["score_per_core"])
        found["host_table", row["pattern"] or row["cpu_model"]].append(span)
    for row in (row for row in version.rows["projects"] if row["rate_factor"]):
        found[_factor_of(row)].append((date.min, date.max, row["rate_factor"]))
    for name in ("default", "reference"):
        if score := version.rows["settings"][0][f"{name}_score"]:
            found["settings", f"benchmarks.{name}"].append((date.min, date.max, score))
    return {key: sorted(spans) for key, spans in found.items()}


def _step(key: tuple[str, str], before: Any, after: tuple[date, date, Any]) -> Iterator[Step]:
    first, last, value = after
    is_correction = key[0] in ("host_table", "settings") and before > _CREDIBLE_SCORE
    if (value > before * _MOST_FACTOR or value * _MOST_FACTOR < before) and not is_correction:
        yield Step(*key, shown(before), shown(value), first, last)


def steps_within(version: Version) -> set[Step]:
    return {
        step
        for key, spans in _priced(version).items()
        for earlier, later in pairwise(spans)
        for step in _step(key, earlier[2], later)
    }


def steps_between(before: Version, after: Version, *, is_accepted: bool) -> set[Step]:
    """The values that were typed over others, for the same days."""
    earlier = _priced(before)
    # A project's first rate of its own follows the general one, unless it makes the work free.
    for row in (row for row in after.rows["rates"] if row["project"] and row["rate"]):
        earlier.setdefault(_scope(row), earlier.get(_scope(row | {"project": None}), []))
    for row in after.rows["projects"]:
        earlier.setdefault(_factor_of(row), [(date.min, date.max, Decimal(1))])
    # What was doubted itself has no standing.
    doubted = {(step.table, step.subject, step.after) for step in steps_within(before)}
    return {
        step
        for key, spans in _priced(after).items()
        for first, last, value in spans
        for since, until, old in earlier.get(key, ())
        if since <= last and first <= until and (is_accepted or (*key, shown(old)) not in doubted)
        for step in _step(key, old, (max(first, since), min(last, until), value))
    }


def steep_steps(steps: set[Step], months_of_hosts: Callable[[], list[Row]]) -> Iterator[Hold]:
    # A row that both follows and replaces a value is one step.
    steps = {*{step[:5]: step for step in sorted(steps)}.values()}
    if not steps:
        return
    worked = {row["pattern"]: row["months"] for row in months_of_hosts()}
    lines, spans = [], set[tuple[str, str]]()
    for step in sorted(steps):
        place = f"In {PLACES[step.table]}, " if step.table in PLACES else ""
        since = f" from {step.valid_from}" if step.valid_from > date.min else ""
        lines.append(f"{place}{step.subject} goes from {step.before} to {step.after}{since}")
        first, last = (day.isoformat()[:7] for day in (step.valid_from, step.valid_to))
        if step.table == "host_table":
            spans |= {(m, m) for m in worked.get(step.subject, ()) if first <= m <= last}
        else:
            spans.add((first, last))
    headline = (
        "A new rate or score is more than double, or less than half, the one that it follows:"
    )
    yield Hold("step", headline, lines, spans=spans)
