"""The job exit hook: save the ad on standard input in a folder. Never fails."""

from pathlib import Path
from typing import Annotated

import typer

from condor_ledger import hook as standalone


def command(
    reason: Annotated[
        str, typer.Argument(metavar="REASON", help="exit, remove, hold or evict.")
    ] = "exit",
    folder: Annotated[
        Path | None, typer.Option("--dir", metavar="DIR", help="Where to drop the record.")
    ] = None,
    script: Annotated[
        bool, typer.Option("--script", help="Print the hook as one Python 3.9 file.")
    ] = False,
) -> None:
    if script:
        print(Path(standalone.__file__).read_text(encoding="utf-8"), end="")
    else:
        standalone.main([*(["--dir", str(folder)] if folder else []), reason])
