"""Every number of one report. The JSON file is this model, and each other format shows it.

Give a new figure a default, since the reports of months that are closed already lack it.
"""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel

from condor_ledger.periods import span_title


class Figure(BaseModel, defer_build=True):
    """Most runs make no report, so its parts get their validators when they are first used."""


class Hours(Figure):
    jobs: int
    core_hours: float
    cpu_hours: float
    gpu_hours: float
    # None where none of the work has a benchmark score.
    hepspec_hours: float | None
    unscaled_core_hours: float


class Usage(Hours):
    useful_core_hours: float
    wasted_core_hours: float
    cpu_efficiency: float | None
    user_count: int


class Total(Usage):
    held_jobs: int
    unbilled_jobs: int
    estimated_core_hours: float
    # Of jobs whose CPU time is unknown.
    untimed_core_hours: float
    first_ended_at: datetime | None
    last_ended_at: datetime | None


class Group(Usage):
    vo: str | None
    project: str | None
    # Only of usage that has neither.
    accounting_group: str | None = None


class User(Group):
    owner: str | None


class Origin(Usage):
    origin: Literal["grid", "local", "offsite"]


class Outcome(Usage):
    outcome: str


class Month(Hours):
    month: str
    pledged_hepspec_hours: float | None
    toward_pledge_hepspec_hours: float | None


class Fulfilment(Figure):
    vo: str | None
    pledged_hepspec_hours: float
    delivered_hepspec_hours: float
    beyond_pledge_hepspec_hours: float
    unscaled_core_hours: float
    fulfilment: float


class Pledges(Figure):
    first_month: str
    vos: list[Fulfilment]
    total: Fulfilment


class Generation(Figure):
    generation: str
    hosts: int
    installed_core_hours: float
    used_core_hours: float
    utilisation: float


class Work(Figure):
    """The work of the jobs that ended in the period, and the work that was done in it."""

    vo: str | None
    project: str | None
    ended_core_hours: float
    ended_hepspec_hours: float
    done_core_hours: float
    done_hepspec_hours: float
    # The part of done_core_hours whose jobs have not reached a history.
    provisional_core_hours: float


class Outlook(Figure):
    """A pledge in the month that is under way."""

    vo: str
    pledged_hepspec_hours: float
    done_hepspec_hours: float
    projected_hepspec_hours: float


class Wait(Figure):
    size: str
    jobs: int
    median_wait_seconds: float
    p90_wait_seconds: float


class Score(Figure):
    benchmark_source: str
    benchmark_type: str
    core_hours: float


class Energy(Figure):
    on_site_core_hours: float
    on_site_gpu_hours: float
    watts_per_core: float
    watts_per_gpu: float | None
    pue: float
    co2_grams_per_kwh: float | None
    energy_kwh: float
    co2_kg: float | None


class Adjustment(Hours):
    month: str
    # Whether the month is one of the period's own, whose figures hold the change already.
    is_in_period: bool
    cause: str
    vo: str | None
    project: str | None
    jobs_affected: int


class Completeness(Figure):
    is_finished: bool
    is_complete: bool
    # The end of the ledger's oldest job, if the months shown start before that.
    records_begin_on: date | None
    # What can still be put right, what the site has accepted as lost, and what is worth knowing.
    problems: list[str]
    accepted: list[str]
    remarks: list[str]


class Earlier(Figure):
    """The same number of months, just before the period or a year before it."""

    first_month: str
    last_month: str
    core_hours: float
    hepspec_hours: float
    gpu_hours: float = 0


class Department(Figure):
    department: str | None
    jobs: int
    core_hours: float
    gpu_hours: float
    last_year_core_hours: float


class GpuModel(Figure):
    gpu_model: str | None
    jobs: int
    gpu_hours: float


class AwardShare(Figure):
    """Hours on the awarded hosts: the funder's work, all work, and what they could have run."""

    month: str
    funded_hours: float
    used_hours: float
    installed_hours: float
    # The work on hosts and days of unknown capacity. It stands in for that capacity.
    unsized_hours: float

    @property
    def base(self) -> str:
        """What the target is a share of."""
        return "capacity" if self.installed_hours else "use"

    @property
    def share(self) -> float | None:
        whole = self.installed_hours + self.unsized_hours
        return self.funded_hours / whole if whole else None

    @property
    def share_of_capacity(self) -> float | None:
        return self.share if self.installed_hours else None


class Award(Figure):
    hosts: list[str]
    unit: str
    target_share: float | None
    days: int
    total: AwardShare
    # From the start of the funder's year.
    months: list[AwardShare]
    all_months: AwardShare


class Proof(BaseModel, frozen=True):
    """What lets an outsider check a closed month."""

    digest: str
    # Of the program that closed it.
    version: str

    @property
    def text(self) -> str:
        return (
            f"condor-ledger {self.version} closed this month with the digest {self.digest}. The site "
            "can give an auditor the lines from which that digest and these figures follow."
        )


class Figures(Figure):
    format: int
    site: str
    funder: str | None
    title: str
    covered_vos: list[str]
    covered_projects: list[str]
    period: str
    first_month: str
    last_month: str
    # The period's last day, or the last day with jobs while it is unfinished.
    counted_until: date
    is_restated: bool
    total: Total
    groups: list[Group]
    vos: list[Group]
    projects: list[Group]
    users: list[User]
    origins: list[Origin]
    outcomes: list[Outcome]
    waits: list[Wait]
    trend: list[Month]
    earlier: Earlier | None
    pledges: Pledges | None
    pledges_year_to_date: Pledges | None
    generations: list[Generation]
    energy: Energy | None
    adjustments: list[Adjustment]
    scores: list[Score]
    defaulted_core_hours: float
    unmapped_core_hours: float
    completeness: Completeness
    work: list[Work] = []
    outlook: list[Outlook] = []
    last_year: Earlier | None = None
    # The months shown whose totals come from another system.
    imported_months: list[str] = []
    # The headline unit, if the configuration chose one.
    unit: Literal["core_hours", "gpu_hours", "hepspec_hours"] | None = None
    closing: Proof | None = None
    departments: list[Department] = []
    gpu_models: list[GpuModel] = []
    award: Award | None = None
    timezone: str = "UTC"

    @property
    def period_title(self) -> str:
        return span_title(self.first_month, self.last_month)

    @property
    def has_scores(self) -> bool:
        return bool(self.total.hepspec_hours)

    @property
    def has_groups(self) -> bool:
        return bool(self.vos or self.projects) or any(
            group.accounting_group for group in self.groups
        )

    @property
    def leads_with_scores(self) -> bool:
        """Whether HEPSPEC-hours are the main unit. They mislead if most work has no score."""
        if self.unit:
            return self.unit == "hepspec_hours"
        is_mostly_scaled = all(m.unscaled_core_hours <= m.core_hours / 2 for m in self.trend)
        is_scored = any(month.hepspec_hours for month in self.trend)
        return is_scored and (is_mostly_scaled or self.pledges is not None)

    @property
    def main_measure(self) -> str:
        return self.unit or ("hepspec_hours" if self.leads_with_scores else "core_hours")

    def main_hours(self, of: "Hours | Earlier") -> float:
        return getattr(of, self.main_measure) or 0

    @property
    def status(self) -> str:
        if not self.completeness.is_finished:
            return "unfinished"
        return "complete" if self.completeness.is_complete else "incomplete"

    def as_json(self, indent: int | None = None) -> str:
        """A report that was frozen before a figure existed stays without it."""
        return self.model_dump_json(indent=indent, exclude_unset=True)

    def without_users(self) -> "Figures":
        return self.model_copy(update={"users": []})
