"""The command `verify`."""

import typer

from condor_ledger.cli.options import ConfigOption, read_config


def verify(config: ConfigOption = None) -> None:
    """Prove that the ledger is unchanged, and that the tables follow from it."""
    from condor_ledger.cli.output import complain, say, warn
    from condor_ledger.cli.progress_bars import showing_progress
    from condor_ledger.operations.verify import verify
    from condor_ledger.text import counted

    with showing_progress() as progress:
        result = verify(read_config(config), progress)
    for finding in result.findings:
        (complain if finding.is_error else warn)(str(finding))
    checked = f"{counted(result.records, 'record')} and {counted(result.files, 'file')}"
    verdict = "The books do not balance." if result.has_errors else "The books balance."
    if not (result.has_errors or result.is_derived_again):
        verdict = "The ledger is as it was written."
    say(f"Checked {checked}, and derived {counted(result.days, 'day')} again. {verdict}")
    raise typer.Exit(1 if result.has_errors else 0)
