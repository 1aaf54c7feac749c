"""Every configuration key, with its type, default and description."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    Field,
    PrivateAttr,
    Strict,
    field_validator,
    model_validator,
)

from condor_ledger.config.alerts import Alerts
from condor_ledger.config.apel import Apel
from condor_ledger.config.billing import Billing
from condor_ledger.config.dashboard import Dashboard
from condor_ledger.config.keys import (
    AttributeName,
    Attributes,
    Location,
    Names,
    Positive,
    Section,
    key,
)
from condor_ledger.config.reports import Funder, FunderName, Reports
from condor_ledger.config.retention import Retention
from condor_ledger.config.schedule import Schedule
from condor_ledger.errors import UsageError
from condor_ledger.periods import zone_rules
from condor_ledger.resources import constant
from condor_ledger.text import suggestion

MACHINE_ADS = "machine-ads"
HIGHEST_SCORE_PER_CORE = constant("highest_score_per_core")
_BENCHMARK_TYPES = {
    **dict.fromkeys(("hepscore23", "hepscore", "hs23"), "HEPscore23"),
    **dict.fromkeys(("hepspec", "hepspec06", "hs06"), "HEPSPEC"),
}


def benchmark_type(spelling: str) -> str:
    if found := _BENCHMARK_TYPES.get(re.sub(r"[\s_-]", "", spelling.lower())):
        return found
    raise ValueError(f"{spelling!r} is no known benchmark; use HEPscore23 or HEPSPEC")


def source_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", name, re.ASCII):
        raise ValueError(
            "a source's name is up to 64 letters, digits, dots, dashes and underscores"
        )
    if name == MACHINE_ADS:
        raise ValueError("this name is kept for the machine ads under [benchmarks]")
    return name


def time_zone(name: str) -> str:
    if name.upper() in ("UTC", "ETC/UTC", "GMT"):
        return "UTC"
    with suppress(KeyError, ValueError, OSError):
        if re.fullmatch(r"[A-Z][a-z]+(/[\w+-]+)+|US/\w+", name, re.ASCII):
            return zone_rules(name).key
    zones = sorted(zone for zone in available_timezones() if "/" in zone)
    wanted = name.lower().replace(" ", "_")
    meant = [zone for zone in zones if wanted in (zone.lower(), zone.lower().rpartition("/")[2])]
    hint = meant or get_close_matches(name, zones, 1, 0.8) or ["America/Chicago"]
    raise ValueError(f'{name!r} is no time zone. Write an area and a city, like "{hint[0]}"')


Score = Annotated[Positive, Field(le=HIGHEST_SCORE_PER_CORE)]


class Access(Section):
    """How to reach and authenticate to HTCondor daemons."""

    collector: str | None = key("The collector to ask, as `host` or `host:port`.")
    timeout: Positive = key("Seconds that one query may take.", 600.0)
    condor_config: Location | None = key("An HTCondor configuration file for these queries alone.")
    token_directory: Location | None = key("A folder of IDTOKENS for these queries alone.")
    htcondor: dict[AttributeName, str | int | bool] = key(
        "HTCondor settings for these queries alone, such as `SCITOKENS_FILE`.", {}
    )


class Source(Access):
    kind: Literal["batch", "ce"] = key("`batch` for an access point, `ce` for a CE.", "batch")
    history: Location | None = key("The schedd's HISTORY file. Its rotations are read too.")
    per_job_dir: Location | None = key("The schedd's PER_JOB_HISTORY_DIR.")
    delete_per_job_files: bool = key(
        "Delete per-job files once they are committed. Only if nothing else reads them.", False
    )
    epochs: Annotated[bool, Strict()] | Location = key(
        "The schedd's JOB_EPOCH_HISTORY file. Remote schedds are asked for their epochs "
        "unless this is `false`.",
        True,
    )
    queue: Annotated[bool, Strict()] | Location = key(
        "`true` to ask the schedd for its queue before each read of its history, or a file of "
        "`condor_q -allusers -long` output.",
        False,
    )
    hook_dir: Location | None = key("The folder that the job exit hook writes to.")
    schedd: str | None = key("The schedd to query. Leave out for every schedd of the collector.")
    ignore_schedds: Names = key("Names or patterns of the collector's schedds to leave out.", [])
    rescan_days: Positive = key("Days between reads of a remote schedd's whole history.", 7.0)
    routes_to: Names = key("The schedds that this CE routes to. Default: its own schedd name.", [])
    router: str | None = key("This CE's JOB_ROUTER_NAME, where several routers feed one schedd.")
    submit_host: str | None = key("This CE's SubmitHost in APEL records: its APEL_CE_ID.")

    @property
    def is_remote(self) -> bool:
        return bool(self.collector or self.schedd)

    @property
    def has_files(self) -> bool:
        return any((self.history, self.per_job_dir, self.hook_dir, isinstance(self.epochs, Path)))

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.kind != "ce":
            if self.routes_to or self.router:
                raise ValueError('routes_to and router describe a CE; add kind = "ce"')
            if not (self.is_remote or self.has_files):
                raise ValueError("it names no input; set history, per_job_dir or collector")
        has_history_files = self.history or self.per_job_dir
        if isinstance(self.queue, Path) and not has_history_files:
            raise ValueError("a queue file needs history or per_job_dir; else set queue = true")
        if self.queue and not (has_history_files or self.is_remote):
            raise ValueError("queue needs a history to go with it; set history or collector")
        if self.queue is True and self.kind == "ce" and not (self.is_remote or self.condor_config):
            raise ValueError(
                "queue = true would ask this machine's batch schedd, and not the CE; "
                'add condor_config = "/etc/condor-ce/condor_config"'
            )
        if self.delete_per_job_files and not self.per_job_dir:
            raise ValueError("delete_per_job_files needs per_job_dir")
        return self


class Benchmarks(Access):
    table: Location | None = key("The host table.")
    machine_ads: Location | None = key("A file of `condor_status -long` output, read on every run.")
    default: Score | None = key("The score per core of an on-site machine that has no other.")
    reference: Score | None = key("The score per core that a ratio attribute of 1 stands for.")
    type: Annotated[str, AfterValidator(benchmark_type)] = key(
        "The benchmark of scores that name none: `HEPscore23` or `HEPSPEC`.", "HEPSPEC"
    )
    cpu_model_attribute: AttributeName = key(
        "The machine attribute that names its CPU. A machine without it gets a label from its stock "
        "attributes.",
        "CpuModelName",
    )
    per_core_attributes: Attributes = key("Machine attributes that hold a score per core.", [])
    per_slot_attributes: Attributes = key("Machine attributes that hold a slot's score.", [])
    per_machine_attributes: Attributes = key("Machine attributes that hold a machine's score.", [])
    ratio_attributes: Attributes = key("Machine attributes that hold a ratio to `reference`.", [])

    @property
    def score_attributes(self) -> dict[str, str]:
        """Each attribute that the site names, with what its score is for."""
        measures = ("per_core", "per_slot", "per_machine", "ratio")
        return {name: each for each in measures for name in getattr(self, f"{each}_attributes")}

    @model_validator(mode="after")
    def _ratios_have_a_reference(self) -> Self:
        if self.ratio_attributes and not self.reference:
            raise ValueError("ratio_attributes needs reference, the score that 1 stands for")
        return self


class Mapping(Section):
    accounting_group: str = key("Pattern for the job's accounting group.", "*")
    owner: str = key("Pattern for the job's Owner.", "*")
    project_name: str = key("Pattern for the job's ProjectName.", "*")
    schedd: str = key("Pattern for the job's schedd.", "*")
    vo: str | None = key("The VO, or a whole FQAN, of matching jobs that have none.")
    project: str | None = key("The project of matching jobs.")

    @model_validator(mode="after")
    def _assigns_something(self) -> Self:
        if not (self.vo or self.project):
            raise ValueError("it assigns nothing; set vo or project")
        return self


class Column(Section):
    attribute: AttributeName = Field(description="The job attribute to read.")
    type: Literal["text", "number", "integer", "boolean"] = key(
        "`text`, `number`, `integer` or `boolean`.", "text"
    )


class Limits(Section):
    threads: Annotated[int, Strict(), Field(ge=1)] | None = key(
        "Threads to use. Default: all cores."
    )
    memory_mib: Annotated[int, Strict(), Field(ge=512)] = key(
        "Memory to aim for, in MiB. Larger work spills to disk.", 1800
    )


class Config(Section):
    site: str = key("The site's name, as reports and APEL should show it.", "")
    warehouse: Location = Field(
        Path("warehouse"), validate_default=True, description="The warehouse's folder."
    )
    timezone: Annotated[str, AfterValidator(time_zone)] = key(
        "The time zone of the books' days and months, and of the schedule, like `America/Chicago`.",
        "UTC",
    )
    date_order: Literal["month-first", "day-first"] | None = key(
        "`month-first` or `day-first`. It settles days such as 7/1/2026 in tables."
    )
    vo_map: Location | None = key("The CE's `apel_acct_group.map`, unchanged.")
    use_wlcg_groups: bool = key("Take the VO from token groups, like APEL_USE_WLCG_GROUPS.", False)
    local_sites: Names = key("GLIDEIN site names that mean this site, besides `site`.", [])
    drop_attributes: Names = key("Names or patterns of further attributes never to store.", [])
    views: Location | None = key("A folder of the site's own views, one `NAME.sql` each.")
    pledges: Location | None = key("The table of pledges.")
    projects: Location | None = key("The table of projects, with their PIs and cost centres.")
    members: Location | None = key("The table of who belongs to which project, and when.")
    rates: Location | None = key("The table of what usage costs.")
    allocations: Location | None = key("The table of the hours or money granted to projects.")
    funding: Location | None = key("The table of the accounts that pay for each project.")
    manual_charges: Location | None = key("The table of credits, refunds and fees.")
    billing: Billing = Billing()
    reports: Reports = Reports()
    funders: dict[FunderName, Funder] = key("A section for each funder that gets a report.", {})
    apel: Apel = Apel()
    alerts: Alerts = Alerts()
    retention: Retention = Retention()
    dashboard: Dashboard = Dashboard()
    benchmarks: Benchmarks = Benchmarks()
    sources: dict[Annotated[str, AfterValidator(source_name)], Source] = key(
        "A section for each source.", {}
    )
    generations: dict[str, Names] = key(
        "Names of hardware generations, each with its host patterns.", {}
    )
    mapping: list[Mapping] = key("Rules that give local jobs a VO or a project.", [])
    columns: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Column] = key(
        "Further columns of `jobs`, each from an attribute.", {}
    )
    schedule: Schedule = Field(default_factory=dict, validate_default=True)
    limits: Limits = Limits()

    _file: Path | None = PrivateAttr(None)

    @property
    def file(self) -> Path | None:
        """The file that this configuration came from, if any."""
        return self._file

    @field_validator("columns", mode="before")
    @classmethod
    def _bare_attribute_names(cls, columns: Any) -> Any:
        if not isinstance(columns, dict):
            return columns
        return {name: {"attribute": c} if isinstance(c, str) else c for name, c in columns.items()}

    @model_validator(mode="after")
    def _departments_have_a_table(self) -> Self:
        for name, funder in self.funders.items():
            if funder.departments and not self.projects:
                raise ValueError(
                    f"funders.{name}.departments needs projects, the table that gives them"
                )
        return self

    @model_validator(mode="after")
    def _funders_have_folders_of_their_own(self) -> Self:
        """The monthly job puts two folders beside theirs, and many file systems ignore case."""
        holders = {name: f"the monthly job's folder {name}" for name in ("statements", "exports")}
        for name in self.funders:
            if (holder := holders.setdefault(name.lower(), f"funders.{name}")) != f"funders.{name}":
                raise ValueError(f"funders.{name} would share its folder with {holder}; rename it")
        return self

    @model_validator(mode="after")
    def _billing_has_its_tables(self) -> Self:
        if self.funding and not self.is_billed:
            raise ValueError("funding splits charges, and needs rates or manual_charges")
        for name in ("limits_file", "allocation_notices"):
            if getattr(self.billing, name) and not self.allocations:
                raise ValueError(f"billing.{name} needs allocations, the table that grants them")
        if self.billing.allocation_notices and not self.projects:
            raise ValueError("billing.allocation_notices needs projects, with the PIs' addresses")
        return self

    @model_validator(mode="after")
    def _viewers_have_a_funder(self) -> Self:
        for name in self.dashboard.funders.keys() - self.funders.keys():
            raise ValueError(
                f"dashboard.funders names {name}, which has no section [funders.{name}]"
            )
        return self

    @property
    def billing_tables(self) -> dict[str, Path]:
        names = ("projects", "members", "rates", "allocations", "funding", "manual_charges")
        return {name: path for name in names if (path := getattr(self, name))}

    @property
    def is_billed(self) -> bool:
        return bool(self.rates or self.manual_charges)

    @property
    def today(self) -> date:
        return datetime.now(UTC).astimezone(zone_rules(self.timezone)).date()

    @property
    def this_month(self) -> str:
        return f"{self.today:%Y-%m}"

    def source(self, name: str) -> Source:
        if name not in self.sources:
            raise UsageError(f"There is no source {name!r}. {suggestion(name, self.sources)}")
        return self.sources[name]
