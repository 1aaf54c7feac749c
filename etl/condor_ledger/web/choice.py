"""All that a URL can ask for, checked, and the relations that it stands for."""

from datetime import date, timedelta
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from condor_ledger.periods import add_months, first_day
from condor_ledger.resources import constant
from condor_ledger.sqlmodels.columns import measures
from condor_ledger.sqlmodels.graph import VIEWS
from condor_ledger.storage.database import quoted

# Stands in a URL for a VO, a project or the like that a job does not have.
NONE = "(none)"
MOST_PERIODS = 1100
_RECENT_DAYS = 30
_REACH_DAYS = constant("reach_days")
_STEP_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_GENERATION = "(select arg_max(generation, last_day) from capacity where capacity.host = jobs.host)"
# Each is a column of the stored totals, or an expression on one. Only jobs know the last two.
DIMENSIONS = {
    "vo": "vo",
    "project": "project",
    "department": "(select department from projects where projects.project = used.project)",
    "user": "owner",
    "schedd": "schedd",
    "ce": "ce",
    "size": "size",
    "hardware": "hardware",
    "host": "host",
}
_JOB_TESTS = {
    "outcome": "outcome = {}",
    "waste": "wasted_core_hours > 0 and waste_cause(outcome, holds) = {}",
    "hold": "list_contains(list_transform(hold_reasons(holds_by_reason, hold_code, holds), "
    "lambda held: held.key), {}) and (holds > 0 or hold_code > 0)",
    "id": "global_job_id = {}",
    "flag": "list_contains(flags, {})",
}
MEASURES = (*measures(), "jobs")

Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
Day = Annotated[date, Field(ge=date(1970, 1, 1), lt=date(2100, 1, 1))]


def a_year_before(day: date) -> date:
    return day.replace(day.year - 1, day=28 if (day.month, day.day) == (2, 29) else day.day)


class Choice(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)

    first: Day | None = Field(None, alias="from")
    last: Day | None = Field(None, alias="to")
    measure: Literal[MEASURES] = "core_hours"  # type: ignore[valid-type]
    step: Literal["day", "month", "quarter", "year"] = "month"
    by: Literal[tuple(DIMENSIONS)] = "vo"  # type: ignore[valid-type]
    top: int = Field(6, ge=1, le=7)
    cumulative: bool = False
    against: Literal["nothing", "last_year", "pledge"] = "nothing"
    vo: Text | None = None
    project: Text | None = None
    department: Text | None = None
    user: Text | None = None
    schedd: Text | None = None
    ce: Text | None = None
    size: Text | None = None
    hardware: Text | None = None
    host: Text | None = None
    pledge: Text | None = None
    outcome: Text | None = None
    waste: Text | None = None
    hold: Text | None = None
    flag: Text | None = None
    # What is typed to find a job, and a whole GlobalJobId.
    job: Text | None = None
    id: Text | None = None
    queued: bool = False
    page: int = Field(1, ge=1, le=1000)
    rows: Literal["50", "500", "5000"] = "50"

    def changed(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def arguments(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    @property
    def filters(self) -> dict[str, str]:
        names = (*DIMENSIONS, "pledge", *_JOB_TESTS, "job")
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def only_filters(self) -> Self:
        return type(self)(first=self.first, last=self.last, **self.filters)  # type: ignore[arg-type,call-arg]

    @property
    def days(self) -> tuple[date, date]:
        assert self.first and self.last
        return self.first, self.last

    def recent(self) -> Self:
        """For what is read from the jobs themselves, and so grows with the days."""
        first, last = self.days
        return self.changed(first=max(first, last - timedelta(_RECENT_DAYS - 1)))

    @property
    def is_in_totals(self) -> bool:
        return self.filters.keys() <= {*DIMENSIONS, "pledge"} - {"hardware", "host"}

    def periods(self) -> list[tuple[date, date]]:
        """The first and the last day of each step, cut to the chosen days."""
        first, last = self.days
        if self.step == "day":
            return [(first + timedelta(n),) * 2 for n in range((last - first).days + 1)]
        starts, month = [first], f"{first:%Y-%m}"
        while (start := first_day(month := add_months(month, 1))) <= last:
            starts += [start] * ((start.month - 1) % _STEP_MONTHS[self.step] == 0)
        return [(a, b - timedelta(1)) for a, b in pairwise([*starts, last + timedelta(1)])]

    def _tests(self, first: date, last: date) -> str:
        tests = [_in_months(first, last), f"day between date '{first}' and date '{last}'"]
        tests += [_test(name, value) for name, value in self.filters.items()]
        return "\n    and ".join(tests)

    def _jobs(self, first: date, last: date) -> str:
        hardware = f", {_GENERATION} as hardware" * ("hardware" in (self.by, *self.filters))
        more = f"ended_at::date as day, size_class(cores, gpus) as size, 1 as jobs{hardware}"
        return f"from (select *, {more} from jobs) as used\nwhere {self._tests(first, last)}"

    def _usage(self, first: date, last: date) -> str:
        source = f"from usage_totals as used\nwhere {self._tests(first, last)}"
        if not self.is_in_totals or self.by in ("hardware", "host"):
            source = self._jobs(first, last)
        return f"select *, {DIMENSIONS[self.by]} as party, {self.measure} as amount\n{source}"

    def relation(self, name: str) -> str | None:
        """SQL for one of the inputs that sql/inputs.toml lists under the choice."""
        first, last = self.days
        match name:
            case "chosen_usage":
                return self._usage(first, last)
            case "last_years_usage":
                # With the days the wrong way round, nothing is read.
                days = (
                    (first, last) if self.against == "last_year" else (last + timedelta(1), first)
                )
                return self._usage(*map(a_year_before, days))
            case "chosen_jobs":
                return self._jobs(first, last)
            case "chosen_runs":
                return (
                    f"from job_runs where month = '{last:%Y-%m}' and job_ended_at::date = '{last}'"
                )
            case "later_ce_jobs":
                months = _in_months(first - timedelta(2), last + timedelta(_REACH_DAYS))
                return f"from ce_jobs where {months}"
            case "chosen_host_failures":
                return f"from host_failures where {_in_months(first, last)}"
            case "chosen_utilisation":
                return _utilisation(first, last)
            case "chosen_queued_jobs":
                names = self.filters.keys() & {"job", "vo", "project", "user", "schedd", "ce"}
                tests = [_test(name, self.filters[name]) for name in sorted(names)]
                return f"from queued_jobs where {' and '.join(tests) or 'true'}"
            case "chosen_periods":
                rows = ", ".join(f"(date '{a}', date '{b}')" for a, b in self.periods())
                return f"from (values {rows}) as periods(first_day, last_day)"
            case "choice":
                shown = {"vo": self.vo or self.pledge, "project": self.project, "host": self.host}
                values = [f"{quoted(v) if v else 'null::text'} as {n}" for n, v in shown.items()]
                has_pledge = self.against == "pledge" and self.filters.keys() <= {
                    "vo",
                    "project",
                    "pledge",
                }
                return (
                    f"select date '{first}' as first_day, date '{last}' as last_day, {self.top} as top, "
                    f"{self.rows} as page_rows, {self.page} as page, {has_pledge} as shows_pledge, "
                    f"{', '.join(values)}"
                )
        return None


def _in_months(first: date, last: date) -> str:
    return f"month between '{first:%Y-%m}' and '{last:%Y-%m}'"


def _utilisation(first: date, last: date) -> str:
    """The view's own SQL, kept from reading the runs of jobs that ended before these months."""
    texts = {"job_runs": f"from main.job_runs where month >= '{first:%Y-%m}'"}
    texts |= {name: VIEWS.text(name) for name in ("run_days", "host_days", "utilisation")}
    ctes = ",\n".join(f"{name} as not materialized (\n{text})" for name, text in texts.items())
    return f"with {ctes}\nfrom utilisation where {_in_months(first, last)}"


def _test(name: str, value: str) -> str:
    if name in _JOB_TESTS:
        return _JOB_TESTS[name].format(quoted(value))
    if name == "job":
        return _job_test(value.strip())
    if name == "pledge":
        return f"{quoted(value.lower())} in (lower(vo), lower(project)) and not is_offsite"
    if value == NONE:
        return f"{DIMENSIONS[name]} is null"
    if name in ("vo", "project"):
        return f"lower({name}) = {quoted(value.lower())}"
    return f"{DIMENSIONS[name]} = {quoted(value)}"


def _job_test(text: str) -> str:
    cluster, dot, proc = text.partition(".")
    if all(
        part.isascii() and part.isdecimal() and len(part) < 16 for part in (cluster, proc or "0")
    ):
        return f"cluster_id = {int(cluster)}" + (
            f" and proc_id = {int(proc)}" if dot and proc else ""
        )
    if text.count("#") == 2:
        return f"(global_job_id = {quoted(text)} or ce_job_id = {quoted(text)})"
    return f"contains(global_job_id, {quoted(text)})"
