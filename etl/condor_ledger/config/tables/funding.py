"""The finance office's tables: which accounts pay for a project, and the charges that are typed in."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import ClassVar

from pydantic import field_validator

from condor_ledger.config.tables.cells import Month, Percent, SignedAmount
from condor_ledger.config.tables.rows import ANY_HEADER, DatedRow, Row

_HIGHEST_AMOUNT = 10**12


class Funding(DatedRow):
    table_name = "the funding table"
    sheet = "funding"
    refused_headers = ANY_HEADER
    other_headers: ClassVar[dict[str, str]] = {
        "percentage": "percent",
        "percent_(%)": "percent",
        "%": "percent",
    }

    project: str
    account: str
    percent: Percent

    @property
    def key(self) -> str:
        return f"The share of {self.account} in {self.project.lower()}"

    @field_validator("percent")
    @classmethod
    def _fits(cls, percent: Decimal) -> Decimal:
        if percent > 100:
            raise ValueError(f"is {percent}, and can be 100 at most.")
        return round(percent, 6)


def refuse_wrong_sums(shares: Sequence[Funding]) -> None:
    """Each names its project in one spelling."""
    steps: dict[str, list[tuple[date, bool, int]]] = defaultdict(list)
    for place, share in enumerate(shares):
        steps[share.project.lower()] += [
            (share.valid_from, False, place),
            (share.valid_to, True, place),
        ]
    for own in steps.values():
        total = Decimal(0)
        for day, is_end, place in sorted(own):
            share = shares[place]
            total += -share.percent if is_end else share.percent
            when = f" on {day}" * (day > date.min)
            if total > 100:
                share.refuse(
                    f"the shares of {share.project} add up to {total.normalize():f}%{when}. "
                    "Lower one, or end it with valid_to."
                )
    if any(share.percent for share in shares) and all(share.percent <= 1 for share in shares):
        shares[0].refuse("no share is over 1%, so these may be fractions. For 0.6, write 60.")


class ManualCharge(Row):
    table_name = "the table of manual charges"
    sheet = "manual_charges"
    has_thousands = True
    refused_headers = ANY_HEADER
    other_headers: ClassVar[dict[str, str]] = {"description": "reason"}

    month: Month
    project: str
    amount: SignedAmount
    reason: str

    @field_validator("month")
    @classmethod
    def _is_in_the_books(cls, month: date) -> date:
        if not 1970 <= month.year < 2100:
            raise ValueError(f"lies in the year {month.year}. Write it like 2026-03.")
        return month

    @field_validator("amount")
    @classmethod
    def _fits(cls, amount: Decimal) -> Decimal:
        if abs(amount) >= _HIGHEST_AMOUNT:
            raise ValueError(f"{amount:,} is too high. Correct the row.")
        return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
