"""Writes each project's statement for a period, and the finance office's files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from condor_ledger.billing import frozen
from condor_ledger.billing.figures import Statement
from condor_ledger.billing.finance import finance_files
from condor_ledger.billing.gather import gather_statements
from condor_ledger.billing.render import files_of
from condor_ledger.books import Books
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.ledger.closing_digests import seals_by_month
from condor_ledger.periods import Period
from condor_ledger.reports.frozen import closings_by_month
from condor_ledger.reports.logo import Logo, read_logo
from condor_ledger.reports.writing import checked_period
from condor_ledger.storage.budget import ResourceBudget
from condor_ledger.storage.staging import require_folder, staging
from condor_ledger.storage.threads import map_in_threads
from condor_ledger.text import suggestion
from condor_ledger.transform.billing_rules import read_billing_rows


@dataclass(frozen=True)
class WrittenStatements:
    paths: list[tuple[Statement, list[Path]]]
    # The finance office gets these only with the statements of all projects.
    finance_paths: list[Path]
    without_project: Statement | None


def _chosen(config: Config, statements: list[Statement], names: Sequence[str]) -> list[Statement]:
    spellings = {
        row["spelling"]: row["project"] for row in read_billing_rows(config)["project_names"]
    }
    chosen: dict[str | None, Statement] = {}
    for name in names:
        wanted = spellings.get(name.lower()) or name
        # A closed month's statement may bear what has since become an alias.
        own_names = [((each.project or "").lower(), each) for each in statements]
        found = [each for own, each in own_names if own == name.lower()] or [
            each for own, each in own_names if own == wanted.lower() or spellings.get(own) == wanted
        ]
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


@dataclass(frozen=True)
class Statements:
    period: Period
    everyone: list[Statement]
    # Those that were asked for.
    chosen: list[Statement]
    logo: Logo | None
    # What a closing froze, by the folder that it goes in.
    frozen_files: dict[str, dict[str, bytes]]

    def files(self, statement: Statement) -> dict[str, bytes]:
        return self.frozen_files.get(statement.folder) or files_of(statement, self.logo)

    @property
    def finance_files(self) -> dict[str, bytes]:
        is_billed = any(each.occasion.is_billed for each in self.everyone)
        return self.frozen_files.get("") or finance_files(
            self.period, self.everyone, is_billed=is_billed
        )


def statements_of(books: Books, period_text: str | None, only: Sequence[str] = ()) -> Statements:
    """Without `period_text` it is last month."""
    config = books.config
    period = checked_period(config, period_text)
    files: dict[str, dict[str, bytes]] = defaultdict(dict)
    closing = closings_by_month(books.warehouse).get(period.name)
    if seal := frozen.seal_of(config, closing, seals_by_month(books.warehouse).get(period.name)):
        everyone = frozen.frozen_statements(books.warehouse, seal)
        for name, content in frozen.frozen_files(books.warehouse, seal).items():
            files[name.rpartition("/")[0]][name] = content
    else:
        everyone = gather_statements(config, books.warehouse, period)
    of_projects = [each for each in everyone if each.project is not None]
    chosen = _chosen(config, of_projects, only) if only else of_projects
    _refuse_ties(config, chosen if only else everyone)
    logo = read_logo(config.reports.logo) if config.reports.logo else None
    return Statements(period, everyone, chosen, logo, files)


def write_statements(
    books: Books, period_text: str | None, out_dir: Path, only: Sequence[str] = ()
) -> WrittenStatements:
    """Each project's files go in a folder of its own."""
    require_folder(out_dir)
    found = statements_of(books, period_text, only)
    task = books.progress.task("statements", "projects")
    task.expect(len(found.chosen))
    with staging(books.warehouse, out_dir) as stage:

        def write(statement: Statement) -> tuple[Statement, list[Path]]:
            paths = [stage.write(name, data) for name, data in found.files(statement).items()]
            task.advance(1, 1)
            return statement, paths

        written = map_in_threads(write, found.chosen, ResourceBudget(books.config.limits).threads)
        task.finish()
        if only:
            return WrittenStatements(written, [], None)
        paths = [stage.write(name, data) for name, data in found.finance_files.items()]
    return WrittenStatements(
        written, paths, next((e for e in found.everyone if e.project is None), None)
    )
