"""The admin's table of the capacity pledged to each VO."""

from pathlib import Path
from typing import Any

from pydantic import field_validator

from condor_ledger.config.tables.cells import Number
from condor_ledger.config.tables.header import PERIODS
from condor_ledger.config.tables.rows import DatedRow
from condor_ledger.config.tables.spreadsheet import read_table

# All of WLCG pledges some tens of millions.
_HIGHEST_PLEDGE = 1e9


class Pledge(DatedRow):
    table_name = "the pledge table"
    sheet = "pledges"
    refused_headers = f"units?|{PERIODS}"

    vo: str
    # A rate: the benchmark score that is to be at work at every hour.
    hepspec: Number

    @property
    def key(self) -> str:
        return self.vo.lower()

    @field_validator("vo")
    @classmethod
    def _is_a_vo(cls, vo: str) -> str:
        if "/" in vo:
            raise ValueError(f"{vo!r} is an FQAN. Write the VO's name alone, like atlas.")
        return vo

    @field_validator("hepspec")
    @classmethod
    def _is_a_rate(cls, hepspec: float) -> float:
        if hepspec > _HIGHEST_PLEDGE:
            raise ValueError(
                f"{hepspec:,.0f} is too high. Give the capacity, not capacity x hours."
            )
        return hepspec


def pledge_rows(path: Path | None, date_order: str | None) -> list[dict[str, Any]]:
    """The rows of the stored pledge_table. A site without one has none."""
    pledges = read_table(path, Pledge, date_order=date_order) if path else []
    return [pledge.model_dump(exclude={"line"}) for pledge in pledges]
