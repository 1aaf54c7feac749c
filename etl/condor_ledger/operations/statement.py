"""Writes each project's statement for a period, and the file of cost centres."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.operations.report import checked_period, require_folder
from condor_ledger.progress import Progress
from condor_ledger.reports.logo import read_logo
from condor_ledger.reports.statements.figures import Statement
from condor_ledger.reports.statements.gather import gather_statements
from condor_ledger.reports.statements.render import cost_centres_csv, files_of
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.files import write_durably
from condor_ledger.storage.threads import map_in_threads
from condor_ledger.storage.warehouse import Warehouse
from condor_ledger.text import suggestion
from condor_ledger.transform.billing_rules import read_billing_rows
from condor_ledger.transform.fingerprints import digest_of


@dataclass(frozen=True)
class WrittenStatements:
    paths: list[tuple[Statement, list[Path]]]
    # None unless the statements are those of all projects.
    cost_centres: Path | None
    without_project: Statement | None


def _folder_names(projects: Sequence[str]) -> dict[str, str]:
    """A job's owner chooses these names, so each is made safe, and apart from the others."""
    plain = {
        name: "-".join(
            re.findall(
                r"\w+", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
            )
        )[:60]
        for name in projects
    }
    uses = Counter(stem.lower() for stem in plain.values())
    return {
        name: stem
        if stem and uses[stem.lower()] == 1
        else f"{stem or 'project'}-{digest_of(name)[:8]}"
        for name, stem in plain.items()
    }


def _chosen(config: Config, statements: list[Statement], names: Sequence[str]) -> list[Statement]:
    spellings = {
        row["spelling"]: row["project"] for row in read_billing_rows(config)["project_names"]
    }
    chosen: dict[str | None, Statement] = {}
    for name in names:
        wanted = spellings.get(name.lower(), name)
        found = [each for each in statements if (each.project or "").lower() == wanted.lower()]
        if not found:
            hint = suggestion(name, (str(each.project).lower() for each in statements))
            advice = hint if hint.startswith("Did") else "Leave out --project to see which have."
            raise UsageError(
                f"The project {name!r} has no usage or allocation in this period. {advice}"
            )
        chosen |= {
            each.project: each for each in [e for e in found if e.project == wanted] or found
        }
    return list(chosen.values())


def _refuse_ties(config: Config, statements: Sequence[Statement]) -> None:
    for statement in statements:
        for line in (line for line in statement.lines if line.is_refused):
            if statement.occasion.status != "closed":
                raise UsageError(
                    f"{config.rates}: {line.cause} for jobs of {statement.project or 'no project'} in "
                    f"{line.month}, so no statement was written. "
                    "Let one rate apply, and run: condor-ledger run"
                )


def write_statements(
    config: Config,
    period_text: str | None,
    out_dir: Path,
    progress: Progress,
    only: Sequence[str] = (),
) -> WrittenStatements:
    """Each project's files go in a folder of its own. Without `period_text` it is last month."""
    period = checked_period(period_text, config.reports.pledge_year_start_month)
    require_folder(out_dir)
    everyone = gather_statements(config, Warehouse.open(config.warehouse), period)
    of_projects = [each for each in everyone if each.project is not None]
    folders = _folder_names([str(each.project) for each in of_projects])
    chosen = _chosen(config, of_projects, only) if only else of_projects
    _refuse_ties(config, chosen if only else everyone)
    logo = read_logo(config.reports.logo) if config.reports.logo else None
    task = progress.task("statements", "projects")
    task.expect(len(chosen))

    def write(statement: Statement) -> tuple[Statement, list[Path]]:
        stem = folders[str(statement.project)]
        paths = []
        for suffix, content in files_of(statement, logo).items():
            paths.append(out_dir / stem / f"{stem}-{period.name}.{suffix}")
            write_durably(paths[-1], content)
        task.advance(1, 1)
        return statement, paths

    written = list(map_in_threads(write, chosen, ResourceBudget(config.limits).threads))
    task.finish()
    if only:
        return WrittenStatements(written, None, None)
    write_durably(path := out_dir / f"cost-centres-{period.name}.csv", cost_centres_csv(everyone))
    return WrittenStatements(written, path, next((e for e in everyone if e.project is None), None))
