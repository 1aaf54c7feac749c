"""The admin's table of the capacity pledged to each VO."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from condor_ledger.config.tables.spreadsheet import Row, read_table, refuse_overlaps

# All of WLCG pledges some tens of millions.
_HIGHEST_PLEDGE = 1e9


class Pledge(NamedTuple):
    vo: str
    # A rate: the benchmark score that is to be at work at every hour.
    hepspec: float
    valid_from: date
    valid_to: date


def _pledge(row: Row) -> Pledge:
    vo = row.required("vo")
    if "/" in vo:
        row.refuse(f"vo {vo!r} is an FQAN. Write the VO's name alone, like atlas.")
    if vo.lower().rstrip(":") in ("total", "totals", "sum", "grand total"):
        row.refuse(f"{vo!r} would count as one more VO, and double the pledge. Delete the row.")
    row.required("hepspec")
    hepspec = row.number("hepspec", may_be_zero=True) or 0.0
    if hepspec > _HIGHEST_PLEDGE:
        row.refuse(f"hepspec {hepspec:,.0f} is too high. Give the capacity, not capacity x hours.")
    return Pledge(vo, hepspec, *row.validity())


def read_pledges(path: Path) -> list[Pledge]:
    rows = read_table(
        path,
        "the pledge table",
        required=["vo", "hepspec"],
        optional=["valid_from", "valid_to"],
        numeric=["hepspec"],
    )
    pledges = [_pledge(row) for row in rows]
    refuse_overlaps((pledge.vo.lower(), row) for pledge, row in zip(pledges, rows, strict=True))
    return pledges
