"""Turns errors into messages and exit statuses."""

import errno
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from condor_ledger.errors import LedgerError


def _as_ledger_error(error: Exception) -> LedgerError | None:
    """Faults of the machine, which deserve a message and no traceback."""
    safe = "The ledger is as the last complete load left it"
    if isinstance(error, OSError):
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = "Free some space" if is_full else "Check the path and its permissions"
        subject = error.filename or "Writing"
        return LedgerError(
            f"{subject}: {error.strerror or error}. {safe}. {advice}, then run again."
        )
    duckdb = sys.modules.get("duckdb")
    if duckdb and isinstance(error, duckdb.Error):
        if isinstance(error, duckdb.BinderException | duckdb.ParserException):
            return None
        is_memory = isinstance(error, duckdb.OutOfMemoryException)
        advice = (
            "Raise limits.memory_mib"
            if is_memory
            else "Check the disk's free space, and run: condor-ledger verify"
        )
        return LedgerError(f"{str(error).splitlines()[0]}\n{safe}. {advice}")
    return error if isinstance(error, LedgerError) else None


@contextmanager
def reporting_errors() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except Exception as error:
        if not (known := _as_ledger_error(error)):
            raise
        from condor_ledger.cli.output import complain

        complain(str(known))
        sys.exit(known.exit_status)
