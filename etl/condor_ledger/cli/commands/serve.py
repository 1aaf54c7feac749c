"""The command `serve`."""

from typing import Annotated

import typer

from condor_ledger.cli.options import ConfigOption


def serve(
    host: Annotated[
        str,
        typer.Option("--host", metavar="HOST", help="Any but loopback needs a login proxy."),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 picks a free one.")
    ] = 8618,
    config: ConfigOption = None,
) -> None:
    """Serve the dashboard, and print its link. It only reads."""
    from condor_ledger.config.loading import load_config
    from condor_ledger.web.server import serve

    serve(load_config(config), host, port, lambda link: print(f"Open {link}", flush=True))
