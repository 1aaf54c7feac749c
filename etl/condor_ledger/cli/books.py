"""Opens the books for a command, and shows its progress."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from condor_ledger.books import Books
from condor_ledger.errors import DamageError
from condor_ledger.health.attempts import record_damage, record_unreadable_tables
from condor_ledger.pipeline.opening import open_books
from condor_ledger.progress import Progress
from condor_ledger.storage.warehouse import Warehouse


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Bars on a terminal, and plain lines in a log."""
    if not sys.stderr.isatty():
        yield Progress()
        return
    # A log has no use for the bars' library.
    from condor_ledger.cli.progress_bars import TerminalProgress

    progress = TerminalProgress()
    try:
        yield progress
    finally:
        progress.clear()


@contextmanager
def working_on(config: Path | None, **options: Any) -> Iterator[Books]:
    """Damage that the block meets stays on record. Print the results after it."""
    with showing_progress() as progress:
        books = open_books(config, progress, **options)
        try:
            yield books
        except DamageError as error:
            record_damage(Warehouse(books.config.warehouse), error)
            raise
        except duckdb.Error as error:
            record_unreadable_tables(Warehouse(books.config.warehouse), error)
            raise
