"""Load history files or exports in any format, then build.

Example: condor_history -long | condor-ledger import -
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from condor_ledger.books import Books
from condor_ledger.cli.books import working_on
from condor_ledger.cli.options import ConfigOption
from condor_ledger.cli.outcome import end_with
from condor_ledger.cli.output import warn
from condor_ledger.pipeline import steps
from condor_ledger.sources.extract import import_files, stream_of_import
from condor_ledger.sources.imports import Files
from condor_ledger.sources.summaries import portal
from condor_ledger.sources.summaries.opening import store_totals
from condor_ledger.sources.summaries.reading import read_totals
from condor_ledger.text import counted


def _import_summaries(books: Books, paths: Sequence[Path]) -> steps.Outcome:
    """Load monthly totals from before the books opened."""
    files = [read_totals(books.config, path) for path in paths]
    books.create()
    outcome = steps.build_and_tell(books, [store_totals(books.warehouse, found) for found in files])
    manifest = books.manifest
    months = sorted({key.month for found in files for key in found.totals})
    if own := [month for month in months if manifest.totals(month).jobs]:
        outcome.warnings.append(
            f"The books have jobs of their own in {counted(len(own), 'month')} from {own[0]} on, "
            "so the imported totals of those do not count."
        )
    if any(found.layout == portal.LAYOUT for found in files):
        outcome.warnings.append(portal.UNITS)
    outcome.notes.append(
        f"The totals of {counted(len(months) - len(own), 'month')} are opening balances. See them "
        'with: condor-ledger sql "from opening_balances"'
    )
    return outcome


def command(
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
    with working_on(config) as books:
        if summaries:
            outcome = _import_summaries(books, paths)
        else:
            if source != "import" and books.config.sources and source not in books.config.sources:
                warn(
                    f"{source} is no source of the configuration, so its ads count as a batch schedd's."
                )
            stream, files = stream_of_import(source), Files(paths)
            books.create()
            load = import_files(books.config, books.warehouse, stream, files, books.progress)
            outcome = steps.build_and_tell(books, [load])
    end_with(outcome)
