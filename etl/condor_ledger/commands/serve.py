"""Serve the dashboard, and print its link. It only reads."""

from typing import Annotated

import typer

from condor_ledger.cli.options import ConfigOption
from condor_ledger.pipeline.opening import open_books
from condor_ledger.web.server import serve


def command(
    host: Annotated[
        str,
        typer.Option("--host", metavar="HOST", help="Any but loopback needs a login proxy."),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 picks a free one.")
    ] = 8618,
    config: ConfigOption = None,
) -> None:
    settings = open_books(config, finishes_erasure=False).config
    serve(settings, host, port, lambda link: print(f"Open {link}", flush=True))
