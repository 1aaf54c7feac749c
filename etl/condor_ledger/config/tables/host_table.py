"""The admin's table of benchmark scores by host."""

import re
from datetime import date
from pathlib import Path
from typing import NamedTuple

from condor_ledger.config.model import HIGHEST_SCORE_PER_CORE, benchmark_type
from condor_ledger.config.tables.spreadsheet import Row, read_table, refuse_overlaps

SI2K_PER_HEPSPEC = 250


class HostScore(NamedTuple):
    pattern: str
    score_per_core: float
    cores: float | None
    benchmark_type: str
    valid_from: date
    valid_to: date
    line: int


def _host_score(row: Row, default_type: str) -> HostScore:
    pattern = row.required("host").lower().rpartition("@")[2].rstrip(".")
    if not re.fullmatch(r"[\w.*?\[\]!:-]+", pattern):
        row.refuse(f"host {pattern!r} is no host name or pattern. Give each its own row.")
    if re.search(r"\[[^\]]*(\d\d-|-\d\d)", pattern):
        row.refuse(
            f"[...] in {pattern!r} matches one character. For wn[01-16] write wn0[1-9] and wn1[0-6]."
        )
    row.required("score")
    cores = row.number("cores")
    score = (row.number("score") or 0) / (cores or 1)
    spelling = row.text("type") or default_type
    if spelling.lower() == "si2k":
        score, spelling = score / SI2K_PER_HEPSPEC, "HEPSPEC"
    if cores and not cores.is_integer():
        row.refuse(f"cores is {cores}, but must be a whole number. Is the score's comma unquoted?")
    if score > HIGHEST_SCORE_PER_CORE:
        row.refuse(f"no core scores {score:,.0f}. For a whole machine's score, fill in cores.")
    try:
        kind = benchmark_type(spelling)
    except ValueError as error:
        row.refuse(f"type {error}.")
    return HostScore(pattern, score, cores, kind, *row.validity(), row.line)


def read_host_table(path: Path, default_type: str) -> list[HostScore]:
    rows = read_table(
        path,
        "the host table",
        required=["host", "score"],
        optional=["cores", "type", "valid_from", "valid_to"],
        numeric=["score", "cores"],
    )
    scores = [_host_score(row, default_type) for row in rows]
    refuse_overlaps((score.pattern, row) for score, row in zip(scores, rows, strict=True))
    return scores
