"""What an export did, and the words for what it left out or assumed."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from condor_ledger.text import counted

# Work that belongs in the export and is missing from it.
_PROBLEMS = {
    "unscored": "Left out: {work} on hosts without a score, such as {example}. "
    "Add the hosts to the host table, then run and export again.",
    "default_score": "Left out: {work} whose score is only the site default, such as on {example}. "
    "Add the hosts to the host table, or publish the guess with --default-scores.",
    "held_elsewhere": "Left out: {work} whose end has moved, and which APEL still counts in "
    "{example}. Export that month, and then this one again.",
    "no_wall_time": "Left out: {jobs} without a credible wall time. "
    "See: condor-ledger explain {shell_example}",
}
_WARNINGS = {
    "assumed_score": "Assumed: the site's default score for {work}.",
    "assumed_host": "Assumed: the last host's score for {work}, which include earlier runs that "
    "have no epoch.",
    "assumed_cores": "Assumed: one core for {jobs} whose ads name no count, such as {example}.",
    "assumed_cpu_time": "Assumed: no CPU time for {jobs} where it is unknown, such as {example}.",
    "assumed_submit_host": "Assumed: a SubmitHost from the schedd's name for {jobs}, such as "
    "{example}. Check each CE's submit_host and routes_to.",
    "assumed_no_grid_vo": "No VO is known for {work}, such as {example}, so the portal will not "
    "show that grid work. Extend vo_map or [[mapping]].",
    "assumed_no_local_vo": "No VO is known for {work}, such as {example}. Extend [[mapping]].",
    "mixed_cores": "Assumed: the last run's cores for all runs of {jobs}, such as {example}. "
    "Readers will not arrive at their {core_hours:,.2f} core-hours.",
}
# What does not belong in the export.
_NOTES = {
    "local": "Not included: {work} that came through no CE. Add them with --local.",
    "offsite": "Not included: {work} that ran at other sites.",
    "not_billable": "Not included: {jobs} that ran on the submit host or in another system.",
    "never_ran": "Not included: {jobs} that never ran.",
}


@dataclass
class Uncovered:
    jobs: int = 0
    core_hours: float = 0
    hepspec_hours: float = 0
    example: str = ""


@dataclass
class Export:
    """With any `problems` the export needs attention, whether or not it wrote `files`."""

    month: str
    files: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Whether its month, which is in UTC, has still to end or to be read to its end.
    is_early: bool = False
    # The work that is left out, or rests on an assumption, by reason.
    coverage: dict[str, Uncovered] = field(default_factory=dict)
    # The same in words. These stand among the problems and the warnings too.
    left_out: dict[str, str] = field(default_factory=dict)
    assumed: dict[str, str] = field(default_factory=dict)

    def add_coverage(self, rows: Iterable[Mapping[str, Any]]) -> None:
        for row in rows:
            work = self.coverage.setdefault(row["reason"], Uncovered(example=row["example"]))
            work.jobs += row["jobs"]
            work.core_hours += row["core_hours"]
            work.hepspec_hours += row["hepspec_hours"]

    def word_coverage(self) -> None:
        self.left_out, self.assumed = self._worded(_PROBLEMS), self._worded(_WARNINGS)
        self.problems += self.left_out.values()
        self.warnings += self.assumed.values()
        self.notes += self._worded(_NOTES).values()

    def _worded(self, templates: Mapping[str, str]) -> dict[str, str]:
        texts = {}
        for name, template in templates.items():
            if found := self.coverage.get(name):
                jobs = counted(found.jobs, "job")
                work = f"{found.core_hours:,.2f} core-hours of {jobs}"
                words = {"jobs": jobs, "work": work, "shell_example": shlex.quote(found.example)}
                texts[name] = template.format_map(vars(found) | words)
        return texts
