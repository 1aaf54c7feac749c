"""All that a URL can ask for, checked, and the relations that it stands for."""

import json
import re
from datetime import date, timedelta
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter

from condor_ledger.periods import add_months, first_day
from condor_ledger.resources import constant
from condor_ledger.sqlmodels.columns import measures
from condor_ledger.sqlmodels.graph import VIEWS
from condor_ledger.storage.database import quoted

# Stands in a URL for a VO, a project or the like that a job does not have.
NONE = "(none)"
MOST_PERIODS, LAST_PAGE = 1100, 1000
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
ANY_PLEDGE, ANY_FAILURE = "any", "failed or killed"
OUTCOMES = ("succeeded", "failed", "killed by a signal", "removed", ANY_FAILURE)
SORTED_BY = (
    *("ended_at", "owner", "host", "outcome", "exit_code", "cores", "gpus", "request_memory_mib"),
    *("used_memory_mib", "wall_seconds", "core_hours", "hepspec_hours"),
)
_OF_QUEUES = ("job", "vo", "project", "user", "schedd", "ce", "host", "status")
MEASURES = (*measures(), "jobs")

Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
Day = Annotated[date, Field(ge=date(1970, 1, 1), lt=date(2100, 1, 1))]


def _checked_exclusion(text: str) -> str:
    dimension, *_ = TypeAdapter(list[Text]).validate_json(text) or [""]
    if dimension not in DIMENSIONS:
        raise ValueError("it must start with what the names are of")
    return text


def a_year_before(day: date) -> date:
    return day.replace(day.year - 1, day=28 if (day.month, day.day) == (2, 29) else day.day)


class Choice(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True)

    first: Day | None = Field(None, alias="from")
    last: Day | None = Field(None, alias="to")
    measure: Literal[MEASURES] = "core_hours"  # type: ignore[valid-type]
    step: Literal["day", "week", "month", "quarter", "year"] = "month"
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
    # A list in JSON: a dimension, and the names that are left out.
    besides: Annotated[str, AfterValidator(_checked_exclusion)] | None = None
    # Of a job in a queue.
    status: Text | None = None
    # What is typed to find a job, and a whole GlobalJobId.
    job: Text | None = None
    id: Text | None = None
    queued: bool = False
    page: int = Field(1, ge=1, le=LAST_PAGE)
    sort: Literal[SORTED_BY] = "ended_at"  # type: ignore[valid-type]
    ascending: bool = False
    # A download is not cut into pages. No address can say so.
    _is_whole_list: bool = False
    rows: Literal["50", "500", "5000"] = "50"

    def changed(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def arguments(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)

    @property
    def filters(self) -> dict[str, str]:
        names = (*DIMENSIONS, "pledge", "besides", *_JOB_TESTS, "job", *["status"] * self.queued)
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def only_filters(self) -> Self:
        return type(self)(first=self.first, last=self.last, queued=self.queued, **self.filters)  # type: ignore[arg-type,call-arg]

    @property
    def days(self) -> tuple[date, date]:
        assert self.first and self.last
        return self.first, self.last

    def recent(self) -> Self:
        """For what is read from the jobs themselves, and so grows with the days."""
        first, last = self.days
        return self.changed(first=max(first, last - timedelta(_RECENT_DAYS - 1)))

    def whole_list(self, first: date, last: date) -> Self:
        whole = self.changed(first=first, last=last, sort="ended_at", ascending=False)
        whole._is_whole_list = True
        return whole

    @property
    def _dimensions(self) -> set[str]:
        """The filters, each by what it tests."""
        return {json.loads(v)[0] if name == "besides" else name for name, v in self.filters.items()}

    @property
    def is_in_totals(self) -> bool:
        return self._dimensions <= {*DIMENSIONS, "pledge"} - {"hardware", "host"}

    def periods(self) -> list[tuple[date, date]]:
        """The first and the last day of each step, cut to the chosen days."""
        first, last = self.days
        if self.step == "day":
            return [(first + timedelta(n),) * 2 for n in range((last - first).days + 1)]
        starts, month = [first], f"{first:%Y-%m}"
        if self.step == "week":
            starts += [
                first + timedelta(n) for n in range(7 - first.weekday(), (last - first).days + 1, 7)
            ]
        while self.step != "week" and (start := first_day(month := add_months(month, 1))) <= last:
            starts += [start] * ((start.month - 1) % _STEP_MONTHS[self.step] == 0)
        return [(a, b - timedelta(1)) for a, b in pairwise([*starts, last + timedelta(1)])]

    def _tests(self, first: date, last: date) -> str:
        tests = [_in_months(first, last), f"day between date '{first}' and date '{last}'"]
        tests += [_test(name, value) for name, value in self.filters.items() if name != "status"]
        return "\n    and ".join(tests)

    def _jobs(self, first: date, last: date) -> str:
        hardware = f", {_GENERATION} as hardware" * ("hardware" in (self.by, *self._dimensions))
        more = f"book_day(ended_at) as day, size_class(cores, gpus) as size, 1 as jobs{hardware}"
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
            case "chosen_jobs" | "advised_jobs":
                return self._jobs(first, last)
            case "listed_jobs":
                order = (
                    f"{self.sort} {'asc' if self.ascending else 'desc'} nulls last, global_job_id"
                )
                page = f" limit {self.rows} offset {(self.page - 1) * int(self.rows)}"
                return f"from chosen_jobs order by {order}{page * (not self._is_whole_list)}"
            case "runs_of_days":
                ends = f"book_day(job_ended_at) between '{first}' and '{last}'"
                return f"from job_runs where {_in_months(first, last)} and {ends}"
            case "later_ce_jobs":
                months = _in_months(first - timedelta(2), last + timedelta(_REACH_DAYS))
                return f"from ce_jobs where {months}"
            case "chosen_ce_jobs":
                return f"from ce_jobs where {_job_test(self.job or '', is_routed=False)}"
            case "chosen_host_failures":
                return f"from host_failures where {_in_months(first, last)}"
            case "chosen_utilisation" | "chosen_gpu_utilisation":
                return _utilisation(name.removeprefix("chosen_"), first, last)
            case "chosen_queued_jobs" | "chosen_missing_jobs":
                tests = [_test(n, value) for n, value in self.filters.items() if n in _OF_QUEUES]
                rows = (
                    f"select *, split_part(ce_job_id, '#', 2) as routed_from_job_id from {name[7:]}"
                )
                return f"from ({rows}) where {' and '.join(tests) or 'true'}"
            case "chosen_periods":
                rows = ", ".join(f"(date '{a}', date '{b}')" for a, b in self.periods())
                return f"from (values {rows}) as periods(first_day, last_day)"
            case "choice":
                shown = {"project": self.project, "owner": self.user, "host": self.host}
                shown["first_whole_month"] = add_months(f"{first - timedelta(1):%Y-%m}", 1)
                shown["last_whole_month"] = add_months(f"{last + timedelta(1):%Y-%m}", -1)
                values = [f"{quoted(v) if v else 'null::text'} as {n}" for n, v in shown.items()]
                span = f"date '{first}' as first_day, date '{last}' as last_day"
                return f"select {span}, {self.top} as top, {', '.join(values)}"
        return None


def _in_months(first: date, last: date) -> str:
    return f"month between '{first:%Y-%m}' and '{last:%Y-%m}'"


def _utilisation(view: str, first: date, last: date) -> str:
    """The view's own SQL, kept from reading the runs of jobs that ended before these months."""
    texts = {"job_runs": f"from main.job_runs where month >= '{first:%Y-%m}'"}
    texts |= {name: VIEWS.text(name) for name in ("run_days", "host_days", view)}
    ctes = ",\n".join(f"{name} as not materialized (\n{text})" for name, text in texts.items())
    return f"with {ctes}\nfrom {view} where {_in_months(first, last)}"


def _test(name: str, value: str) -> str:
    if (name, value) == ("outcome", ANY_FAILURE):
        return "outcome in ('failed', 'killed by a signal') and runs > 0"
    if name in _JOB_TESTS:
        return _JOB_TESTS[name].format(quoted(value))
    if name == "job":
        return _job_test(value, is_routed=True)
    if name == "pledge":
        wanted = "is not null" if value == ANY_PLEDGE else f"= {quoted(value.lower())}"
        return f"pledge_of(used.day, used.vo, used.project, used.is_offsite) {wanted}"
    if name == "besides":
        dimension, *names = json.loads(value)
        tests = " or ".join(_test(dimension, each) for each in names)
        return f"({tests or 'false'}) is not true"
    column = DIMENSIONS.get(name, name)
    return f"{column} is null" if value == NONE else f"{column} = {quoted(value)}"


def _job_test(typed: str, *, is_routed: bool) -> str:
    """With `is_routed`, a job is also found by the id of its CE job."""
    text = typed.strip().strip("\"'\u201c\u201d")
    if short := re.fullmatch(r"(\d{1,15})(?:\.(\d{1,15})?)?", text, re.ASCII):
        own = f"cluster_id = {int(short[1])}" + (
            f" and proc_id = {int(short[2])}" if short[2] else ""
        )
        of_ce = f"routed_from_job_id = '{int(short[1])}.{int(short[2] or 0)}'"
    else:
        own, of_ce = (
            f"{name} = {quoted(text)}"
            if text.count("#") == 2
            else f"contains({name}, {quoted(text)})"
            for name in ("global_job_id", "ce_job_id")
        )
    return f"({own} or {of_ce})" if is_routed else own
