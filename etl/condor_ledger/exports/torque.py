"""Torque/PBS accounting logs: one file for each UTC day."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from condor_ledger.books import Books
from condor_ledger.catalog.queries import QuerySession
from condor_ledger.errors import UsageError
from condor_ledger.exports.holes import declare_holes
from condor_ledger.exports.month import Month
from condor_ledger.exports.result import Export
from condor_ledger.storage.staging import Stage, staging

_OUR_FIRST_LINE = re.compile(rb"[\d/]{10} [\d:]{8};[DE];\d+\[\d+\]\.[^;]+;(user|requestor)=")


@dataclass
class TorqueExport(Export):
    # Lines by their record type, E or D.
    records: Counter[str] = field(default_factory=Counter)


def export_torque(
    books: Books, name: str, out_dir: Path, *, include_offsite: bool = False
) -> TorqueExport:
    """Write the month's logs, in place of those of an earlier export."""
    month = Month.open(books, name)
    folder = month.check_folder(out_dir)
    paths = {day: folder / f"{day:%Y%m%d}" for day in month.days()}
    for path in paths.values():
        _check_replaceable(path)
    export = TorqueExport(month.name)
    declare_holes(month, export)
    task = books.progress.task("Torque logs", "records")
    task.expect(len(paths))
    with month.queries() as queries, staging(books.warehouse, folder) as stage:
        queries.supply_row("torque_settings", include_offsite=include_offsite)
        export.add_coverage(queries.rows("torque_coverage"))
        for day, path in paths.items():
            records: Counter[str] = Counter()
            if month.has("jobs", day):
                queries.supply_period(day, day)
                records = _write_log(queries, stage, path.name)
            if records:
                export.files.append(path)
            else:
                # The jobs of an earlier export may have been voided since.
                path.unlink(missing_ok=True)
            export.records += records
            task.advance(records.total(), 1)
    task.finish()
    export.word_coverage()
    if not export.files:
        export.problems.append(
            f"No job that ran here or was removed ended in {month.name}, so nothing was written. "
            "Check the month, and see: condor-ledger status"
        )
    return export


def _check_replaceable(path: Path) -> None:
    """A site that came from Torque may name the folder of its real logs."""
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            head = file.readline(1000)
        if not head or _OUR_FIRST_LINE.match(head):
            return
    raise UsageError(f"{path} exists, and no export wrote it. Move it, or name another folder.")


def _write_log(queries: QuerySession, stage: Stage, name: str) -> Counter[str]:
    records: Counter[str] = Counter()
    with (
        stage.placing(name) as temporary,
        temporary.open("w", encoding="ascii", newline="\n") as log,
    ):
        for record_type, line in queries.stream("torque_lines"):
            records[record_type] += 1
            log.write(f"{line}\n")
    return records
