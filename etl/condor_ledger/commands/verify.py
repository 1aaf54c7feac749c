"""Prove that the ledger is unchanged, and that the tables follow from it."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer

from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import complain, say, warn
from condor_ledger.health.attempts import VERIFY
from condor_ledger.pipeline.confirming import faults_of_report
from condor_ledger.pipeline.verifying import verify
from condor_ledger.text import counted


def _confirm(report: Path, config: Path | None) -> NoReturn:
    with working_on(config) as books:
        month, faults = faults_of_report(books, report)
    for fault in faults:
        complain(f"{fault}.")
    verb = "do not hold" if faults else "hold"
    say(f"The books {verb} the closing of {month} that {report} shows.")
    raise typer.Exit(1 if faults else 0)


def command(
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="REPORT.json", help="Only confirm that the books hold this report's closing."
        ),
    ] = None,
    config: ConfigOption = None,
) -> None:
    if against:
        _confirm(against, config)
    with working_on(config, on_record_as=VERIFY) as books:
        result = verify(books)
    for each in result.findings:
        (complain if each.needs_attention else warn)(str(each))
    checked = f"{counted(result.records, 'record')} and {counted(result.files, 'file')}"
    verdict = "The books do not balance." if result.has_errors else "The books balance."
    if not (result.has_errors or result.is_derived_again):
        verdict = "The ledger is as it was written."
    say(f"Checked {checked}, and derived {counted(result.days, 'day')} again. {verdict}")
    raise typer.Exit(1 if result.has_errors else 0)
