"""The command `run`."""

from typing import Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config


def run(
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Read only this source. Can be repeated."),
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Show what the configuration would change. Read and write nothing."
        ),
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Extract what is new, build what changed, and run the checks.

    It then publishes to APEL and sends alerts, if the configuration asks for that.
    """
    from condor_ledger.cli.progress_bars import showing_progress
    from condor_ledger.errors import UsageError

    # Finishing an erasure builds, which would apply the very change that is being tried.
    settings = read_config(config, finishes_erasure=not dry_run)
    if dry_run:
        from condor_ledger.cli.preview import print_preview
        from condor_ledger.operations.preview import preview

        if source:
            raise UsageError("A dry run reads no source. Leave out --source.")
        with showing_progress() as progress:
            found = preview(settings, progress)
        print_preview(settings, found)
        raise typer.Exit(1 if found.problems else 0)

    from condor_ledger.cli.outcome import print_outcome
    from condor_ledger.cli.output import say
    from condor_ledger.operations.run import run
    from condor_ledger.scheduling.alerts import alert

    with showing_progress() as progress:
        outcome = run(settings, progress, source or ())
    print_outcome(outcome)
    if mailed := alert(settings):
        say(f"Mailed an alert to {', '.join(mailed)}.")
    raise typer.Exit(1 if outcome.problems else 0)
