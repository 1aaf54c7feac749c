"""Every number of one project's statement."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel

from condor_ledger.periods import Period
from condor_ledger.reports.figures import Proof


class Line(BaseModel, defer_build=True):
    kind: Literal["charge", "unpriced", "correction"]
    month: str
    owner: str | None
    # None for a manual charge.
    resource: str | None
    quantity: float | None
    core_hours: float | None
    rate: Decimal | None
    amount: Decimal | None
    cause: str | None
    is_refused: bool
    name: str | None = None
    is_estimated: bool = False
    is_disputed: bool = False


class Posting(BaseModel, defer_build=True):
    """What one account pays for one month. It is a correction unless that month reports it."""

    month: str
    reported_in: str
    account: str | None
    amount: Decimal


class Advice(BaseModel, defer_build=True):
    owner: str | None
    resource: Literal["memory", "cores", "gpus"]
    jobs: int
    # Memory is in MiB.
    asked: float
    peak: float
    advised: float


class MemberUsage(BaseModel, defer_build=True):
    owner: str | None
    jobs: int
    core_hours: float
    gpu_hours: float
    hepspec_hours: float
    memory_gib_hours: float
    cpu_hours: float
    timed_core_hours: float
    wasted_core_hours: float
    asked_memory_gib_hours: float
    unused_memory_gib_hours: float


class UsageChange(BaseModel, defer_build=True):
    month: str
    cause: str
    jobs: int
    core_hours: float
    gpu_hours: float


class DayEnd(BaseModel, defer_build=True):
    day: date
    used: Decimal


class Balance(BaseModel, defer_build=True):
    unit: str
    granted: Decimal
    used: Decimal
    valid_from: date | None
    valid_to: date | None
    as_of: date
    runs_out_on: date | None
    name: str | None
    host: str | None
    used_after_end: Decimal
    used_per_day: float
    has_successor: bool
    days: list[DayEnd] = []

    @property
    def remaining(self) -> Decimal:
        return self.granted - self.used


class Details(BaseModel, defer_build=True):
    """A row of the project table."""

    title: str | None = None
    pi: str | None = None
    emails: list[str] = []
    department: str | None = None
    cost_centre: str | None = None
    rate_factor: Decimal | None = None


@dataclass(frozen=True)
class Occasion:
    """What all statements of one period share."""

    site: str
    period: Period
    is_billed: bool
    currency: str
    status: Literal["closed", "open", "incomplete", "unfinished"]
    caveats: list[str]
    proof: Proof | None = None
    timezone: str = "UTC"
    contact: str | None = None
    revenue_account: str = ""
    paper: str = "a4"


@dataclass
class Statement:
    occasion: Occasion
    # None for the usage of no project, which only the finance office sees.
    project: str | None
    details: Details = field(default_factory=Details)
    lines: list[Line] = field(default_factory=list)
    members: list[MemberUsage] = field(default_factory=list)
    usage_changes: list[UsageChange] = field(default_factory=list)
    balances: list[Balance] = field(default_factory=list)
    postings: list[Posting] = field(default_factory=list)
    advice: list[Advice] = field(default_factory=list)
    number: str = ""
    # The name of its folder, with which its files' names start too.
    folder: str = ""

    @property
    def title(self) -> str:
        return self.details.title or self.project or ""

    def lines_of(self, kind: str) -> list[Line]:
        return [line for line in self.lines if line.kind == kind]

    def amount(self, *kinds: str) -> Decimal:
        lines = (line for line in self.lines if line.kind in kinds or not kinds)
        return sum((line.amount or Decimal(0) for line in lines), Decimal("0.00"))
