"""The command `import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from condor_ledger.cli.options import ConfigOption, read_config

if TYPE_CHECKING:
    pass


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
    from condor_ledger.cli.outcome import perform
    from condor_ledger.cli.output import warn
    from condor_ledger.operations.import_ import run_import

    settings = read_config(config)
    if source != "import" and settings.sources and source not in settings.sources:
        warn(f"{source} is no source of the configuration, so its ads count as a batch schedd's.")
    perform(lambda progress: run_import(settings, paths, source, progress))
