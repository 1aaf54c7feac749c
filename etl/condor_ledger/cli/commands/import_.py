"""The command `import`."""

from pathlib import Path
from typing import Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config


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
    summaries: Annotated[
        bool,
        typer.Option(
            "--summaries",
            help="The files hold monthly totals from before the books: the EGI portal's, or APEL's.",
        ),
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Load history files or exports in any format, then build.

    Example: condor_history -long | condor-ledger import -
    """
    from condor_ledger.cli.outcome import perform
    from condor_ledger.cli.output import warn
    from condor_ledger.operations.import_ import import_summaries, run_import

    settings = read_config(config)
    if summaries:
        perform(lambda progress: import_summaries(settings, paths, progress))
    if source != "import" and settings.sources and source not in settings.sources:
        warn(f"{source} is no source of the configuration, so its ads count as a batch schedd's.")
    perform(lambda progress: run_import(settings, paths, source, progress))
