"""Prove that the ledger is unchanged, and that the tables follow from it."""

import typer

from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.output import complain, say, warn
from condor_ledger.health.attempts import VERIFY
from condor_ledger.pipeline.verifying import verify
from condor_ledger.text import counted


def command(config: ConfigOption = None) -> None:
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
