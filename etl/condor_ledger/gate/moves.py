"""How far other rules, or another version of the program, move the figures of some months.

Both sides are built from the same loads, so a late job or a fuller copy moves nothing.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from condor_ledger.books import Books
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.gate.versions import Version
from condor_ledger.ledger.entries import list_entries, read_entry
from condor_ledger.ledger.index import read_index
from condor_ledger.ledger.outlets import months_with
from condor_ledger.sqlmodels.session import Row
from condor_ledger.storage.manifest import Head, Manifest
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import counted
from condor_ledger.transform.build import assemble
from condor_ledger.transform.plan import planned
from condor_ledger.transform.publications import apel_rules
from condor_ledger.transform.rules import Rows, Rules
from condor_ledger.transform.stand_in import stand_in_for

# A smaller difference comes from the order in which hours were added.
_NEGLIGIBLE = 1e-4
_HOURS = {
    "core_hours": "core-hours",
    "cpu_hours": "CPU-hours",
    "gpu_hours": "GPU-hours",
    "hepspec_hours": "HEPSPEC-hours",
}


class Move(BaseModel):
    month: str
    jobs: int = 0
    core_hours: float = 0
    cpu_hours: float = 0
    gpu_hours: float = 0
    hepspec_hours: float = 0
    amount: Decimal = Decimal(0)
    # What goes from one VO or project to another.
    reassigned_jobs: int = 0
    reassigned_core_hours: float = 0
    reassigned_amount: Decimal = Decimal(0)
    # What goes from one account to another, within a project.
    redirected_amount: Decimal = Decimal(0)
    apel_keys: int = 0
    earlier_currency: str = ""

    def text(self, currency: str) -> str:
        parts = [f"{self.jobs:+,} jobs"]
        parts += [
            f"{getattr(self, name):+,.2f} {unit}"
            for name, unit in _HOURS.items()
            if name == "core_hours" or abs(getattr(self, name)) > _NEGLIGIBLE
        ]
        parts += [f"{self.amount:+,.2f} {currency}"] if self.amount else []
        moved = [counted(self.reassigned_jobs, "job")] if self.reassigned_jobs else []
        if self.reassigned_core_hours > _NEGLIGIBLE:
            moved.append(f"{self.reassigned_core_hours:,.2f} core-hours")
        moved += [f"{self.reassigned_amount:,.2f} {currency}"] if self.reassigned_amount else []
        clauses = [", ".join(parts)]
        clauses += [f"another VO or project gets {', '.join(moved)}"] if moved else []
        if self.redirected_amount:
            clauses.append(f"another account pays {self.redirected_amount:,.2f} {currency}")
        clauses += [f"APEL differs under {counted(self.apel_keys, 'key')}"] * bool(self.apel_keys)
        clauses += [f"its charges were in {self.earlier_currency}"] * bool(self.earlier_currency)
        return f"{self.month}: {'; '.join(clauses)}"


@dataclass(frozen=True)
class Side:
    warehouse: Warehouse
    manifest: Manifest
    # Those of its version of the rules.
    rows: dict[str, Rows]

    def days_of(self, month: str) -> dict[str, object]:
        """Those with jobs of this UTC month."""
        names = self.manifest.utc_months().get(month, {})
        return {name: self.manifest.days[name].parts for name in names}


def _differences(
    before: Iterable[Row], after: Iterable[Row], figures: Collection[str]
) -> list[Row]:
    """Each key that differs, with the change in each figure."""
    changes: dict[tuple[Any, ...], Row] = {}
    for sign, rows in ((-1, before), (1, after)):
        for row in rows:
            key = tuple(value for name, value in row.items() if name not in figures)
            change = changes.setdefault(key, row | dict.fromkeys(figures, 0))
            for name in figures:
                change[name] += sign * (row[name] or 0)
    return [row for row in changes.values() if any(abs(row[n]) > _NEGLIGIBLE for n in figures)]


def _by_project(charges: Rows) -> Rows:
    return [row | {"account": None} for row in charges]


def _reassigned(changes: list[Row], name: str) -> Any:
    gained = sum(row[name] for row in changes if row[name] > 0)
    return min(gained, gained - sum(row[name] for row in changes))


def _figures(books: Books, side: Side, months: list[str]) -> tuple[Rows, Rows]:
    with QuerySession(side.warehouse, side.manifest, books.config.limits) as queries:
        queries.supply_values("listed_months", months)
        charges = queries.rows("account_charges") if queries.has_rows("stored.priced_days") else []
        return queries.rows("settled_usage"), [row for row in charges if row["month"] in months]


def _apel_keys(books: Books, side: Side, months: list[str], *, keeps_flags: bool) -> Iterator[Rows]:
    records = side.rows["apel_settings"][0]["records"]
    with QuerySession(side.warehouse, side.manifest, books.config.limits, "days_listed") as queries:
        first_day = None if keeps_flags else date.min
        for name, rows in apel_rules(books.config, books.warehouse, first_day, side.rows).items():
            queries.supply(f"stored.{name}", rows)
        for month in months:
            queries.supply_values("listed_days", map(date.fromisoformat, side.days_of(month)))
            queries.supply_values("listed_months", [month])
            yield [row | {"records": records} for row in queries.rows("settled_apel_keys")]


def moves_between(books: Books, before: Side, after: Side, months: list[str]) -> list[Move]:
    (old_usage, old_charges), (usage, charges) = (
        _figures(books, side, months) for side in (before, after)
    )
    changes: dict[str, dict[str, Any]] = defaultdict(dict)
    for rows, figures in (
        (_differences(old_usage, usage, ["jobs", *_HOURS]), ["jobs", *_HOURS]),
        (_differences(_by_project(old_charges), _by_project(charges), ["amount"]), ["amount"]),
    ):
        for month in {row["month"] for row in rows}:
            own = [row for row in rows if row["month"] == month]
            for name in figures:
                changes[month][name] = sum(row[name] for row in own)
                changes[month][f"reassigned_{name}"] = _reassigned(own, name)
    by_project = defaultdict(list)
    for row in _differences(old_charges, charges, ["amount"]):
        by_project[row["month"], row["project"]].append(row)
    for (month, _), rows in by_project.items():
        if amount := _reassigned(rows, "amount"):
            changes[month]["redirected_amount"] = (
                changes[month].get("redirected_amount", 0) + amount
            )
    was, now = (side.rows["billing_settings"][0]["currency"] for side in (before, after))
    for row in old_charges if was and was != now else ():
        changes[row["month"]]["earlier_currency"] = was
    has_same_keys = all(
        before.rows[name] == after.rows[name]
        for name in ("apel_settings", "submit_hosts", "grid_job_rules")
    )
    published = [
        month
        for month in sorted(months_with("publish", list_entries(books.warehouse)) & {*months})
        if not (has_same_keys and before.days_of(month) == after.days_of(month))
    ]
    # Turning `nightly` on drops the flags that a month was exported with.
    keeps_flags = len({side.rows["apel_settings"][0]["nightly"] for side in (before, after)}) > 1
    sides = [
        list(_apel_keys(books, side, published, keeps_flags=keeps_flags))
        for side in (before, after)
        if published
    ]
    for month, old, new in zip(published, *sides, strict=True):
        if keys := _differences(old, new, ["jobs", "hepspec_hours"]):
            changes[month]["apel_keys"] = len(keys)
    return [Move(month=month, **figures) for month, figures in sorted(changes.items())]


@contextmanager
def built_again(
    books: Books,
    rules: Rules,
    rows: dict[str, Rows],
    months: list[str],
    loads: dict[str, int] | None = None,
) -> Iterator[Side]:
    """These months as this program and these rules give them, by default from the built loads."""
    built = books.manifest
    if loads is not None:
        heads = {stream: Head(number=number, checksum="") for stream, number in loads.items()}
        built = Manifest(heads=heads, entry_count=built.entry_count)
    with stand_in_for(books.warehouse, built) as warehouse:
        index = read_index(warehouse, built, as_built=True)
        with planned(warehouse, rules, index=index) as plan:
            # APEL's months reach into the days next to the books' own.
            steps = (0,) if plan.session.calendar.is_utc else (-1, 0, 1)
            plan.days = {
                day
                for day in plan.days
                if any(f"{day + timedelta(days=step):%Y-%m}" in months for step in steps)
            }
            manifest, _ = assemble(plan, {}, books.progress)
        yield Side(warehouse, manifest, rows)


def _loads_behind(warehouse: Warehouse, months: Collection[str]) -> dict[str, int]:
    """How far the streams had been read when a figure of these months last left, or was approved."""
    for series in reversed(list_entries(warehouse)):
        is_outlet = series.topic == "close" or (
            series.topic == "publish" and series.subject in months
        )
        for number in (
            reversed(series.numbers) if is_outlet or series.topic in ("rules", "approve") else ()
        ):
            details = read_entry(warehouse, number).details
            if "loads" in details or (is_outlet and "completes" not in details):
                return dict(details.get("loads", {}))
    return {}


def without_newcomers(books: Books, moves: list[Move], old: Version, new: Version) -> list[Move]:
    """A late job may need a new host or member. Adding those moves nothing that has left the site."""
    if not (moves and (loads := _loads_behind(books.warehouse, [move.month for move in moves]))):
        return moves
    files = read_index(books.warehouse, books.manifest, as_built=True).files
    calendar = books.manifest.calendar
    late = {
        f"{calendar.day_of(datetime.combine(day, moment)):%Y-%m}"
        for file in files.select(["kind", "stream", "number", "days"]).to_pylist()
        if file["kind"] == "job" and file["number"] > loads.get(file["stream"], 0)
        for day in file["days"]
        for moment in (time.min, time.max)
    }
    if not (months := [move.month for move in moves if move.month in late]):
        return moves
    with (
        built_again(books, *old.in_place_of(books.rules), months, loads) as before,
        built_again(books, *new.in_place_of(books.rules), months, loads) as after,
    ):
        moved = {move.month for move in moves_between(books, before, after, months)}
    return [move for move in moves if move.month in moved or move.month not in months]


def unsent_moves(books: Books, months: Collection[str]) -> list[Move]:
    """Where the other side cannot be built, the books are held against what was sent."""
    with books.queries() as queries:
        return [Move(**row) for row in queries.rows("unsent_changes") if row["month"] in months]
