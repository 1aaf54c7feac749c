"""How a command or a task comes by the books."""

import re
from contextlib import suppress
from pathlib import Path

from condor_ledger.books import Books
from condor_ledger.config.loading import load_config, read_text
from condor_ledger.config.places import config_path
from condor_ledger.errors import UsageError
from condor_ledger.health.attempts import record_failure
from condor_ledger.progress import Progress
from condor_ledger.storage.access import act_as_owner
from condor_ledger.storage.files import write_privately
from condor_ledger.storage.warehouse import Warehouse

_WAREHOUSE_KEY = re.compile(r"""(?m)^\s*warehouse\s*=\s*(["'])(.+?)\1""")


def _record_refusal(path: Path | None, command: str, error: UsageError) -> None:
    """A configuration that cannot be used still shows where its warehouse is."""
    with suppress(UsageError, OSError, RuntimeError, ValueError):
        if file := config_path(path):
            named = _WAREHOUSE_KEY.search(read_text(file, "the configuration"))
            root = file.absolute().parent / Path(named[2] if named else "warehouse").expanduser()
            if (warehouse := Warehouse(root)).ledger.is_dir():
                act_as_owner(root)
                record_failure(warehouse, command, error)


def open_books(
    path: Path | None = None,
    progress: Progress | None = None,
    *,
    on_record_as: str = "",
    finishes_erasure: bool = True,
) -> Books:
    """From here on the process is the warehouse's owner, if it was root, and writes nothing for others.

    `on_record_as` names an unattended command, whose refusal of the configuration is a finding.
    """
    write_privately()
    try:
        config = load_config(path)
    except UsageError as error:
        if on_record_as:
            _record_refusal(path, on_record_as, error)
        raise
    act_as_owner(config.warehouse)
    books = Books(config, progress)
    if finishes_erasure and Warehouse(config.warehouse).erasing.exists():
        # A command that only reads has no other use for the build's modules.
        from condor_ledger.pipeline.building import finish_interrupted_erasure

        finish_interrupted_erasure(books)
    return books
