"""The commands that change the books."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config

if TYPE_CHECKING:
    from condor_ledger.operations.nightly import Outcome
    from condor_ledger.progress import Progress

app = typer.Typer()


def _perform(operation: "Callable[[Progress], Outcome]") -> None:
    from condor_ledger.cli.outcome import finish_with
    from condor_ledger.cli.output import showing_progress

    with showing_progress() as progress:
        outcome = operation(progress)
    finish_with(outcome)


@app.command()
def run(
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Read only this source. Can be repeated."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Extract what is new, build what changed, and run the checks."""
    from condor_ledger.operations import nightly

    _perform(lambda progress: nightly.run(read_config(config), progress, source or ()))


@app.command("import")
def import_(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input."),
    ],
    source: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="The source that the ads belong to. Name the CE for a CE's ads."
        ),
    ] = "import",
    config: ConfigOption = None,
) -> None:
    """Load history files or exports in any format, then build.

    Example: condor_history -long | condor-ledger import -
    """
    from condor_ledger.cli.output import warn
    from condor_ledger.operations import nightly

    settings = read_config(config)
    if source != "import" and settings.sources and source not in settings.sources:
        warn(f"{source} is no source of the configuration, so its ads count as a batch schedd's.")
    _perform(lambda progress: nightly.run_import(settings, paths, source, progress))


@app.command()
def rebuild(config: ConfigOption = None) -> None:
    """Derive every table again from the ledger. Asks no schedd."""
    from condor_ledger.operations import nightly

    _perform(lambda progress: nightly.rebuild(read_config(config), progress))


@app.command()
def void(
    load: Annotated[str, typer.Argument(metavar="LOAD", help="A load_id from the view loads.")],
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the record.")] = "",
    for_good: Annotated[
        bool, typer.Option("--for-good", help="Even if its files were deleted.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Reverse a mistaken load. Its records can then be loaded again.

    Example: condor-ledger void import:3 --note "another site's history"
    """
    from condor_ledger.operations import corrections

    _perform(
        lambda progress: corrections.void(
            read_config(config), load, note, progress, for_good=for_good
        )
    )


@app.command()
def resolve(
    gap: Annotated[
        str, typer.Argument(metavar="GAP", help="A gap's id, or a load's for its rejects.")
    ],
    note: Annotated[
        str, typer.Option(metavar="TEXT", help="Why it is accepted. Reports quote this.")
    ],
    config: ConfigOption = None,
) -> None:
    """Accept a gap or rejected records that cannot be recovered.

    Example: condor-ledger resolve ap1:14:history --note "spool disk replaced"
    """
    from condor_ledger.operations import corrections

    _perform(lambda progress: corrections.resolve(read_config(config), gap, note, progress))
