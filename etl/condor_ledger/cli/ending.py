"""Turns errors into messages and exit statuses."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from condor_ledger.errors import as_ledger_error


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
        if not (known := as_ledger_error(error)):
            raise
        from condor_ledger.cli.output import complain

        complain(str(known))
        sys.exit(known.exit_status)
