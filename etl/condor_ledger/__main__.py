"""The command as a process of its own."""

import atexit
import os
import sys
from contextlib import suppress

from condor_ledger.cli import main


def run() -> None:
    """At its end Python would take all objects and databases apart, which the kernel does far sooner."""
    status: object = None

    # This comes after Python has waited for its threads, and has run the later exit handlers.
    @atexit.register
    def leave() -> None:
        if isinstance(status, int):
            with suppress(OSError):
                sys.stdout.flush()
                sys.stderr.flush()
            os._exit(status)

    try:
        main()
        status = 0
    except SystemExit as end:
        status = end.code
        raise


if __name__ == "__main__":
    run()
