"""The manager's tables of what usage costs, and of what each project was granted."""

import re
from decimal import Decimal
from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, ValidationInfo, field_validator, model_validator

from condor_ledger.config.tables.cells import Amount, Number, Word, context_of, currencies_in
from condor_ledger.config.tables.host_table import HostPattern
from condor_ledger.config.tables.rows import ANY_HEADER, DatedRow

RESOURCES = ("core_hours", "gpu_hours", "hepspec_hours", "memory_gib_hours")
_HIGHEST_RATE, _HIGHEST_GRANT = 10**8, 10**15


def _one_of(names: tuple[str, ...]) -> AfterValidator:
    def check(cell: str, info: ValidationInfo) -> str:
        name = re.sub(r"_hour$", "_hours", re.sub(r"[\s_-]+", "_", cell.lower()))
        currency = context_of(info).currency or ""
        name = "money" if name == currency.lower() else name
        if name not in names:
            raise ValueError(f"{cell!r} is unknown. Write one of: {', '.join(names)}.")
        return name

    return AfterValidator(check)


class Rate(DatedRow):
    table_name = "the rate table"
    sheet = "rates"
    refused_headers = ANY_HEADER
    other_headers: ClassVar[dict[str, str]] = {"price": "rate"}
    verbatim_columns = ("condition",)

    resource: Annotated[Word, _one_of(RESOURCES)]
    rate: Amount
    project: str | None = None
    host: HostPattern | None = None
    condition: Word | None = None
    included_per_core: Amount | None = None
    name: str | None = None
    gpu_model: str | None = None
    free_per_month: Number | None = None

    @property
    def key(self) -> str:
        scope = [
            self.project and self.project.lower(),
            self.host,
            self.gpu_model and self.gpu_model.lower(),
            self.condition,
        ]
        return " for ".join(filter(None, [f"A rate of {self.resource}", *scope]))

    @field_validator("rate", "included_per_core")
    @classmethod
    def _fits(cls, rate: Decimal) -> Decimal:
        if rate >= _HIGHEST_RATE:
            raise ValueError(f"{rate:,} is too high. Give the price of one hour.")
        return round(rate, 9)

    @field_validator("free_per_month")
    @classmethod
    def _is_credible(cls, hours: float) -> float:
        if hours >= _HIGHEST_GRANT:
            raise ValueError(f"{hours:,.0f} is too high. To make it all free, give the rate 0.")
        return hours

    @model_validator(mode="after")
    def _includes_only_memory(self) -> Self:
        if self.included_per_core and self.resource != "memory_gib_hours":
            raise ValueError("included_per_core is in GiB, and goes with memory_gib_hours alone")
        return self


class Allocation(DatedRow):
    table_name = "the allocation table"
    sheet = "allocations"
    has_thousands = True
    refused_headers = ANY_HEADER
    overlap_advice = " For a top-up, give its row a name, or add the amounts in one row."

    project: str
    unit: Annotated[Word, _one_of((*RESOURCES, "money"))]
    amount: Amount
    name: str | None = None
    host: HostPattern | None = None

    @property
    def key(self) -> str:
        named, hosts = (
            f" {self.name.lower()}" if self.name else "",
            f" on {self.host}" if self.host else "",
        )
        return f"{self.project.lower()}'s allocation{named} of {self.unit}{hosts}"

    @field_validator("amount", mode="before")
    @classmethod
    def _is_in_its_unit(cls, cell: str, info: ValidationInfo) -> str:
        if currencies_in(cell) and info.data.get("unit", "money") != "money":
            raise ValueError(f"{cell!r} is money, and its unit is hours. Correct one of them.")
        return cell

    @field_validator("amount")
    @classmethod
    def _fits(cls, amount: Decimal) -> Decimal:
        if not 0 < round(amount, 6) < _HIGHEST_GRANT:
            raise ValueError(f"is {amount}, which grants nothing or too much. Correct the row.")
        return round(amount, 6)
