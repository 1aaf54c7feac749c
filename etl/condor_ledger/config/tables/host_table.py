"""The admin's table of benchmark scores by host or by CPU model."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, field_validator, model_validator

from condor_ledger.config.model import HIGHEST_SCORE_PER_CORE, benchmark_type
from condor_ledger.config.tables.cells import Positive, Word
from condor_ledger.config.tables.rows import DatedRow
from condor_ledger.config.tables.spreadsheet import read_table
from condor_ledger.resources import constant

_LONGEST_PATTERN = 1000
_SI2K_PER_HEPSPEC = constant("si2k_per_hepspec")


def _pattern(host: str) -> str:
    pattern = host.lower().rpartition("@")[2].rstrip(".")
    if len(pattern) > _LONGEST_PATTERN:
        raise ValueError(
            f"is longer than the limit of {_LONGEST_PATTERN:,} characters. Correct it."
        )
    if not re.fullmatch(r"[\w.*?\[\]!:-]+", pattern):
        raise ValueError(f"{pattern!r} is no host name or pattern. Give each its own row.")
    if re.search(r"\[[^\]]*(\d\d-|-\d\d)", pattern):
        raise ValueError(
            f"{pattern!r}: [...] matches one character. For wn[01-16] write wn0[1-9] and wn1[0-6]."
        )
    return pattern


HostPattern = Annotated[str, AfterValidator(_pattern)]


class HostScore(DatedRow):
    table_name = "the host table"
    sheet = "hosts"
    needs_one_of = ("score", "cores", "gpu_model")
    named_by_one_of = ("host", "cpu_model")

    host: HostPattern | None = None
    cpu_model: str | None = None
    # Of one core, or of the whole machine if `cores` is given.
    score: Positive | None = None
    cores: Positive | None = None
    type: Word | None = None
    gpu_model: str | None = None

    @property
    def key(self) -> str:
        return self.host or f"The CPU model {(self.cpu_model or '').lower()}"

    @property
    def score_per_core(self) -> float | None:
        return self.score and self.score / (self.cores or 1) / (
            _SI2K_PER_HEPSPEC if self.type == "SI2K" else 1
        )

    @field_validator("cores")
    @classmethod
    def _is_whole(cls, cores: float) -> float:
        if not cores.is_integer():
            raise ValueError(
                f"is {cores}, but must be a whole number. Is the score's comma unquoted?"
            )
        return cores

    @field_validator("type")
    @classmethod
    def _benchmark(cls, spelling: str) -> str:
        return "SI2K" if spelling.lower() == "si2k" else benchmark_type(spelling)

    @model_validator(mode="after")
    def _is_credible(self) -> Self:
        if self.score_per_core and self.score_per_core > HIGHEST_SCORE_PER_CORE:
            raise ValueError(
                f"no core scores {self.score_per_core:,.0f}. For a whole machine's score, fill in cores."
            )
        if self.host == "*" and self.cpu_model:
            raise ValueError("* takes every host, whatever its CPU model. Empty one of the two")
        if self.host is None and self.score is None:
            raise ValueError("a CPU model needs a score. Fill it in or delete the row")
        if self.score is None and self.cores and re.search(r"[*?\[]", self.host or ""):
            raise ValueError(
                "a pattern needs a score. To declare cores alone, give each host its row."
            )
        return self


def read_host_table(
    path: Path, default_type: str, date_order: str | None = None
) -> list[dict[str, Any]]:
    """The rows of the input host_table."""
    return [
        row.model_dump(include={"cores", "gpu_model", "valid_from", "valid_to", "line"})
        # Beside a host, a CPU model is only a remark.
        | {"cpu_model": None if row.host else row.cpu_model}
        | {"pattern": row.host, "score_per_core": row.score_per_core}
        | {"benchmark_type": "HEPSPEC" if row.type == "SI2K" else row.type or default_type}
        for row in read_table(path, HostScore, date_order=date_order)
    ]
