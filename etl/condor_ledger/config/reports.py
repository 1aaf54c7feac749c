"""The keys under [reports] and [funders.NAME]."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, Strict, model_validator

from condor_ledger.config.keys import Location, Names, Positive, Section, key


def _funder_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,63}", name, re.ASCII):
        raise ValueError(
            "a funder's name becomes a folder, so it is up to 64 letters, digits, dashes and "
            "underscores; put the full name in title"
        )
    return name


def check_addresses(
    addresses: list[str], example: str = '["a@example.org", "b@example.org"]'
) -> list[str]:
    for address in addresses:
        if not re.fullmatch(r"[^\s@,;<>]+@[^\s@,;<>]+", address):
            raise ValueError(f"{address!r} is not one mail address; write {example}")
    return addresses


FunderName = Annotated[str, AfterValidator(_funder_name)]
Addresses = Annotated[Names, AfterValidator(lambda listed: check_addresses(listed))]
Unit = Literal["core_hours", "gpu_hours", "hepspec_hours"]
MonthNumber = Annotated[int, Strict(), Field(ge=1, le=12)]
_UNIT = "The headline unit: `core_hours`, `gpu_hours` or `hepspec_hours`."


class Funder(Section):
    title: str | None = key("The funder's full name. Default: the section's name.")
    logo: Location | None = key("A PNG, JPEG or SVG file for the report's first page.")
    vos: Names = key("The VOs that it pays for, in any letter case.", [])
    projects: Names = key("The projects that it pays for, in any letter case.", [])
    departments: Names = key("Departments of the project table whose projects it pays for.", [])
    unit: Unit | None = key(f"{_UNIT} Default: that under `[reports]`.")
    year_start_month: MonthNumber | None = key(
        "The month in which its year starts. Default: `pledge_year_start_month`."
    )
    hosts: Names = key("Names or patterns of the hosts that its award paid for.", [])
    target_share: Annotated[Positive, Field(le=1)] | None = key(
        "The share of those hosts' capacity that its work is owed, such as 0.2."
    )
    email: Addresses = key("Who is sent this funder's report by the monthly job.", [])

    @model_validator(mode="after")
    def _pays_for_something(self) -> Self:
        if not (self.vos or self.projects or self.departments):
            raise ValueError("it pays for nothing; set vos, projects or departments")
        if self.target_share and not self.hosts:
            raise ValueError("target_share needs hosts, the machines of which it is a share")
        return self


class Reports(Section):
    title: str | None = key("The site's full name. Default: `site`.")
    logo: Location | None = key("A PNG, JPEG or SVG file for the site's own report.")
    email: Addresses = key("Who is sent the site's report by the monthly job.", [])
    unit: Unit | None = key(f"{_UNIT} Default: HEPSPEC-hours if most work has a score.")
    pledge_year_start_month: MonthNumber = key(
        "The month in which the pledge year starts, from 1 to 12.", 4
    )
    watts_per_core: Positive | None = key("The power of a busy core. Turns on the energy figures.")
    watts_per_gpu: Positive | None = key("The power of a busy GPU.")
    pue: Annotated[Positive, Field(ge=1)] = key(
        "Power usage effectiveness: the machine room's power / the machines'.", 1.0
    )
    co2_grams_per_kwh: Annotated[float, Strict(), Field(ge=0, allow_inf_nan=False)] | None = key(
        "The carbon intensity of the site's electricity. Turns on the CO2 figure."
    )

    @model_validator(mode="after")
    def _energy_has_its_base(self) -> Self:
        dependent = sorted({"watts_per_gpu", "pue", "co2_grams_per_kwh"} & self.model_fields_set)
        if dependent and self.watts_per_core is None:
            raise ValueError(f"{dependent[0]} needs watts_per_core")
        return self
