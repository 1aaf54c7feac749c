"""Works out what is held. The books may hold a mistake; what leaves the site may not."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, Literal

from condor_ledger.books import Books
from condor_ledger.errors import DamageError, LedgerError, UsageError
from condor_ledger.gate import distrust
from condor_ledger.gate.causes import causes_of
from condor_ledger.gate.forgotten import forgotten_outlets
from condor_ledger.gate.holds import Hold
from condor_ledger.gate.moves import (
    Move,
    Side,
    built_again,
    moves_between,
    unsent_moves,
    without_newcomers,
)
from condor_ledger.gate.versions import Version, name_of
from condor_ledger.ledger.entries import append_entry, entries_in, list_entries, read_entry
from condor_ledger.ledger.outlets import months_with, settled_months
from condor_ledger.ledger.rule_versions import accepted_number, version_numbers
from condor_ledger.storage.database import program_digest
from condor_ledger.storage.memos import recall, remember

MOST_LINES = 12
# These are about the jobs and the ledger, and say nothing against the rules.
_NOT_OF_THE_RULES = ("unpaid", "restore")
_OF_SETTLED_MONTHS = ("change", "upgrade", "sent", "restore")
Outlet = Literal["closed", "published", "mailed"]


class HeldError(LedgerError):
    """A month waits for an approval."""


def way_on(hold: Hold) -> str:
    return (
        f"Nothing is closed, published or mailed for the months concerned. If this is right, run: "
        f"condor-ledger approve. If not, {hold.remedy}, and run: condor-ledger run"
    )


class Gate:
    """It judges the latest build. Without `remembers` it writes nothing."""

    def __init__(self, books: Books, *, remembers: bool = True) -> None:
        self._books, self._remembers = books, remembers
        self._listed = list_entries(books.warehouse)
        self._closed = months_with("close", self._listed)
        self._settled = settled_months(books.config, self._listed)
        self._numbers = version_numbers(self._listed)
        self._accepted = accepted_number(self._listed)
        self._currency = books.config.billing.currency or "in charges"
        self.built = self._version(books.manifest.rules_number)

    def _version(self, number: int) -> Version | None:
        """None if its entry was set aside."""
        warehouse = self._books.warehouse
        return (
            Version(warehouse, read_entry(warehouse, number)) if number in self._numbers else None
        )

    @property
    def is_current(self) -> bool:
        """Whether the tables follow today's rules and this program."""
        is_of_program = self._books.manifest.code_digest == program_digest()
        return bool(
            is_of_program and self.built and self.built.entry.subject == name_of(self._books.rules)
        )

    def _approved(self, name: str) -> dict[str, Any]:
        approvals = entries_in(self._books.warehouse, self._listed, "approve")
        return {k: v for e in approvals for k, v in e.details["released"].get(name, {}).items()}

    def _standing_versions(self) -> dict[int, list[str]]:
        """Each settled month stands under the accepted rules, or the later ones that it left under."""
        standing = dict.fromkeys(self._settled, self._accepted or self._numbers[0])
        in_force = 0
        for series in self._listed:
            if series.topic == "rules":
                in_force = series.last
            elif series.topic in ("close", "publish") and series.subject in standing:
                standing[series.subject] = max(standing[series.subject], in_force)
        months = defaultdict(list)
        for month, number in standing.items():
            months[number].append(month)
        return months

    def _moves_since(
        self, earlier: Version | None, built: Version, months: list[str]
    ) -> list[Move]:
        books, manifest = self._books, self._books.manifest
        if earlier is None:
            return unsent_moves(books, months)
        if earlier.entry.subject == built.entry.subject:
            return []
        days = {name: day.parts for name, day in manifest.days.items() if name[:7] in months}
        memo, inputs = f"moves-{earlier.entry.number}", [built.entry.subject, months, days]
        if (known := recall(books.warehouse.root, memo, inputs)) is not None:
            return [Move(**each) for each in known]
        try:
            with built_again(books, *earlier.in_place_of(books.rules), months) as before:
                after = Side(books.warehouse, manifest, built.rows)
                moves = moves_between(books, before, after, months)
            moves = without_newcomers(books, moves, earlier, built)
        except UsageError:
            return unsent_moves(books, months)
        if self._remembers:
            kept = [each.model_dump(mode="json") for each in moves]
            remember(books.warehouse.root, memo, inputs, kept)
        return moves

    def _hold_on(self, name: str, cause: str, moves: list[Move], causes: list[str]) -> Hold:
        return Hold(
            name,
            f"{cause} moves settled months:",
            [move.text(self._currency) for move in sorted(moves, key=lambda each: each.month)],
            causes,
            {(move.month, move.month) for move in moves},
        )

    def _changes(self, built: Version) -> Iterator[Hold]:
        moves, causes = list[Move](), list[str]()
        for number, months in self._standing_versions().items():
            earlier = self._version(number)
            if found := self._moves_since(earlier, built, months):
                moves += found
                causes += causes_of(earlier, built) if earlier else ()
        if moves:
            yield self._hold_on("change", "A change of the rules", moves, [*dict.fromkeys(causes)])

    def _upgrades(self, built: Version) -> Iterator[Hold]:
        moves, causes = list[Move](), list[str]()
        for number in (n for n in self._numbers if self._accepted < n <= built.entry.number):
            details = read_entry(self._books.warehouse, number).details
            if (known := details.get("moves_of_upgrade", [])) is None:
                # A month that has left under this version has nothing to be held against.
                since = [each for each in self._listed if each.first > number]
                sent = months_with("close", since) | months_with("publish", since)
                found = unsent_moves(self._books, {*self._settled} - sent)
            else:
                found = [Move(**each) for each in known]
            moves += found
            causes += [f"version {details['version']}; see CHANGELOG.md"] * bool(found)
        if moves:
            hold = self._hold_on("upgrade", "A new version of the program", moves, causes)
            hold.remedy = "correct the configuration until that cancels it, approve both"
            yield hold

    def _steps(self, built: Version) -> set[distrust.Step]:
        steps, accepted = distrust.steps_within(built), self._version(self._accepted)
        left = [each for each in self._listed if each.topic in ("close", "publish")]
        if accepted:
            known = {step[:5] for step in distrust.steps_within(accepted)}
            steps = {step for step in steps if step[:5] not in known}
        else:
            # What an earlier release has sent under a rate is no news.
            last = max((each.subject for each in left if each.first < self._numbers[0]), default="")
            steps = {step for step in steps if step.valid_from.isoformat()[:7] > last}
        # Until something has left the site, the value that was typed over has no standing.
        if left and (before := accepted or self._version(self._numbers[0])):
            steps |= distrust.steps_between(before, built, self._worked, is_accepted=bool(accepted))
        return steps

    @cached_property
    def _months_taken_back(self) -> list[str]:
        """Those that the latest approval took back. The rules that they left under are lost."""
        last = [each for each in self._listed if each.topic in ("accept", "approve")][-1:]
        approvals = entries_in(self._books.warehouse, last, "approve")[-1:]
        months = {m for each in approvals for m in each.details["released"].get("restore", ())}
        # A closing among them has also sent the corrections of the months before it.
        last_closed = max(months & self._closed, default="")
        return sorted(months | {month for month in self._closed if month < last_closed})

    def _worked(self) -> dict[str, list[str]]:
        with self._books.queries() as queries:
            return {row["pattern"]: row["months"] for row in queries.rows("host_table_months")}

    @cached_property
    def holds(self) -> list[Hold]:
        books, built, holds = self._books, self.built, list[Hold]()
        rows_of = partial(distrust.remembered_rows, books, remembers=self._remembers)
        is_priced = "priced_days" in books.manifest.tables
        charges = rows_of("month_charges", "priced_days") if is_priced else []
        amounts = {row["month"]: row["amount"] for row in charges}
        holds += forgotten_outlets(books, amounts, self._currency)
        if self._months_taken_back and (moves := unsent_moves(books, self._months_taken_back)):
            holds.append(self._hold_on("sent", "Against what was sent, today's build", moves, []))
        if built and built.entry.number != self._accepted:
            holds += [*self._upgrades(built), *self._changes(built)]
            holds += distrust.steep_steps(self._steps(built), self._worked)
        if scores := rows_of("high_scores", "host_totals"):
            holds += distrust.high_scores(scores, self._approved("score"))
        if charges:
            approved = self._approved("unpaid")
            holds += distrust.unpaid_charges(
                charges, approved, self._currency, books.config.this_month
            )
        return holds

    def _bars(self, hold: Hold, month: str, outlet: Outlet) -> bool:
        if outlet == "published":
            # APEL's months are in UTC, and reach into those next to the books' own.
            months = {day[:7] for day in self._books.manifest.utc_months().get(month, ())}
        elif outlet == "closed":
            # It books the changes to closed months, and its reports show the figures of any earlier one.
            earlier = self._closed if hold.name == "unpaid" else (span[0] for span in hold.spans)
            months = {each for each in earlier if each < month}
        else:
            months = set()
        return any(map(hold.concerns, {month, *months}))

    def holds_on(self, month: str, outlet: Outlet) -> list[Hold]:
        return [hold for hold in self.holds if self._bars(hold, month, outlet)]

    @property
    def bar_to_erasure(self) -> Hold | None:
        """An erasure fixes each job's VO and project, and does not reach what the ledger forgot."""
        return next((hold for hold in self.holds if hold.name in _OF_SETTLED_MONTHS), None)

    def let_pass(self, month: str, outlet: Outlet) -> None:
        if holds := self.holds_on(month, outlet):
            texts = [hold.text(MOST_LINES) for hold in holds]
            raise HeldError(
                "\n".join([f"{month} is held, and was not {outlet}.", *texts, way_on(holds[0])])
            )

    def accept_if_harmless(self) -> None:
        """Later rules are then held against these. Needs the build lock."""
        with suppress(DamageError):
            is_new = self._books.manifest.rules_number != self._accepted or self._months_taken_back
            if self.built and is_new and all(h.name in _NOT_OF_THE_RULES for h in self.holds):
                append_entry(self._books.warehouse, "accept", str(self.built.entry.number))

    def approve(self, account: str, note: str) -> None:
        """Needs the build lock, and a current build."""
        details = {
            "account": account,
            "loads": self._books.manifest.last_loads,
            "shown": [hold.text() for hold in self.holds],
            "released": {hold.name: hold.released for hold in self.holds},
        }
        number = str(self._books.manifest.rules_number)
        append_entry(self._books.warehouse, "approve", number, note, details)
