"""What the commands share: the configuration option, and how a command ends."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from condor_ledger.config.model import Config

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        "-c",
        metavar="FILE",
        help="The configuration. Default: $CONDOR_LEDGER_CONFIG, ./condor-ledger.toml, "
        "then /etc/condor-ledger/condor-ledger.toml.",
        show_default=False,
    ),
]


def read_config(path: Path | None, *, finishes_erasure: bool = True) -> "Config":
    from condor_ledger.config.loading import load_config
    from condor_ledger.storage.warehouse import Warehouse

    config = load_config(path)
    if finishes_erasure and Warehouse(config.warehouse).erasing.exists():
        from condor_ledger.operations.forget import finish_interrupted_erasure

        finish_interrupted_erasure(config)
    return config
