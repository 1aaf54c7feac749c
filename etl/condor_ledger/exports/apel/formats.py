"""APEL's record formats, as SQL that writes a record and says whether the server would take it.

The limits are those of the server's database, most of which its parser does not check.
"""

from dataclasses import dataclass

from condor_ledger.resources import sql_text
from condor_ledger.storage.database import identifier, quoted

_INT32 = 2**31 - 1
# The parser reads a normalised duration as a double.
_EXACT_DOUBLE = 2**53


@dataclass(frozen=True)
class Field:
    name: str
    # The longest text, or the largest number.
    most: int = 255
    is_text: bool = False
    is_required: bool = True
    # Written as {HEPscore23: 12.5}.
    has_benchmark: bool = False

    def line(self, value: str | None = None) -> str:
        """SQL for the field's line, which is NULL if it has no value."""
        value = value or identifier(self.name)
        if self.has_benchmark:
            value = f"""'{{' || "ServiceLevelType" || ': ' || {value} || '}}'"""
        return f"'{self.name}: ' || {value} || chr(10)"

    def rules(self) -> dict[str, str]:
        """Each possible fault, with the SQL that finds it."""
        value = identifier(self.name)
        rules = {f"{self.name} is missing": f"{value} is null"} if self.is_required else {}
        if self.is_text:
            return rules | {
                f"{self.name} is not a short line of ASCII": f"strlen({value}) > {self.most} "
                f"or regexp_matches({value}, '[^ -~]|%%')"
            }
        outside = f"{value} not between 0 and {self.most}"
        return rules | {f"{self.name} is outside 0 to {self.most:,}": outside}


def _text(name: str, most: int = 255, *, is_required: bool = False) -> Field:
    return Field(name, most, is_text=True, is_required=is_required)


@dataclass(frozen=True)
class Format:
    name: str
    header: str
    fields: tuple[Field, ...]
    # A record replaces the one on the server that has the same values here.
    key: tuple[str, ...]
    # The fields that are 0 in a record that withdraws its key. Without any, it cannot be.
    amounts: tuple[str, ...]
    rules: tuple[tuple[str, str], ...] = ()

    def records_query(self) -> str:
        """One row per record, with the text that ends in its %% line, or with its fault."""
        key_lines = ", ".join(Field(name).line() for name in self.key)
        rules = {fault: test for field in self.fields for fault, test in field.rules().items()}
        rules |= dict(self.rules)
        faults = " ".join(f"when {test} then {quoted(fault)}" for fault, test in rules.items())
        return f"""
            select
                concat({key_lines}) as key,
                concat({", ".join(field.line() for field in self.fields)}, '%%', chr(10)) as text,
                (md5_number_lower(text) >> 32)::uinteger as digest,
                {self._zeroed_text()} as zeroed_text,
                case {faults} end as fault,
                "SubmitHost" as submit_host,
                vo_name as vo,
                job_count::bigint as jobs,
                hepspec_hours
            from ({sql_text(f"exports/apel_{self.name}")})
        """

    def _zeroed_text(self) -> str:
        """SQL for the record that would withdraw this one."""
        if not self.amounts:
            return "null::text"
        lines = (
            field.line("0" if field.name in self.amounts else None)
            for field in self.fields
            if field.name in self.key + self.amounts
        )
        return f"concat({', '.join(lines)}, '%%', chr(10))"


_SITE = _text("Site", is_required=True)
_SUBMIT_HOST = _text("SubmitHost", is_required=True)
_MONTH = (Field("Month", 12), Field("Year", 9999))
_VO = (_text("VO"), _text("VOGroup"), _text("VORole"))
_SIZE = (Field("Processors", _INT32), Field("NodeCount", _INT32))

SUMMARIES = Format(
    "summaries",
    "APEL-normalised-summary-message: v0.4",
    (
        *(_SITE, *_MONTH, _text("GlobalUserName"), *_VO, _SUBMIT_HOST),
        _text("Infrastructure", 20, is_required=True),
        *_SIZE,
        Field("EarliestEndTime", _EXACT_DOUBLE),
        Field("LatestEndTime", _EXACT_DOUBLE),
        Field("WallDuration", _EXACT_DOUBLE),
        Field("CpuDuration", _EXACT_DOUBLE),
        Field("NormalisedWallDuration", _EXACT_DOUBLE, has_benchmark=True),
        Field("NormalisedCpuDuration", _EXACT_DOUBLE, has_benchmark=True),
        Field("NumberOfJobs", _INT32),
    ),
    key=(
        *("Site", "Month", "Year", "GlobalUserName", "VO", "VOGroup", "VORole", "SubmitHost"),
        *("Infrastructure", "ServiceLevelType", "Processors", "NodeCount"),
    ),
    amounts=(
        *("WallDuration", "CpuDuration", "NormalisedWallDuration", "NormalisedCpuDuration"),
        "NumberOfJobs",
    ),
    rules=(("the benchmark has no type", '"ServiceLevelType" is null'),),
)

JOBS = Format(
    "jobs",
    "APEL-individual-job-message: v0.4",
    (
        *(_SITE, _SUBMIT_HOST, _text("MachineName"), _text("Queue", 100)),
        _text("LocalJobId", is_required=True),
        *(_text("LocalUserId"), _text("GlobalUserName"), _text("FQAN"), *_VO),
        Field("WallDuration", _INT32),
        Field("CpuDuration", _INT32),
        *_SIZE,
        Field("StartTime", _EXACT_DOUBLE),
        Field("EndTime", _EXACT_DOUBLE),
        _text("InfrastructureType", 20, is_required=True),
        Field("MemoryReal", _INT32, is_required=False),
        Field("ServiceLevel", 9_999_999, has_benchmark=True),
    ),
    key=("Site", "LocalJobId", "EndTime"),
    # The server would go on counting a zeroed job, and keep the summary that it made of it.
    amounts=(),
    rules=(
        *SUMMARIES.rules,
        ("ServiceLevel rounds to 0", '"ServiceLevel" = 0'),
        # The server allows two days from its own local time.
        ("EndTime is in the future", '"EndTime" > epoch(now()) + 86400'),
        (
            "another job has the same LocalJobId and EndTime",
            'count(*) over (partition by lower("LocalJobId"), "EndTime") > 1',
        ),
    ),
)

SYNC = Format(
    "sync",
    "APEL-sync-message: v0.1",
    (_SITE, _SUBMIT_HOST, Field("NumberOfJobs", _INT32), *_MONTH),
    key=("Site", "SubmitHost", "Month", "Year"),
    amounts=("NumberOfJobs",),
)
