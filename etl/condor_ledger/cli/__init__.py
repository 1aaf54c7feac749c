"""The terminal: arguments, output and exit statuses."""

import gc
import os
import sys


def main() -> None:
    # A worker's slot waits for the hook, so it skips even the argument parser.
    if sys.argv[1:2] == ["hook"] and not {"--help", "-h", "--script"} & set(sys.argv):
        from condor_ledger import hook

        sys.exit(hook.main(sys.argv[2:]))

    # Python has no stream for a descriptor that the caller closed.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    # NumPy's linear algebra is never used, and would start more threads than `limits` allows.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's allocator would hand back pages that the next block needs, and the kernel clear them anew.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "10000")
    # Looking for garbage less often saves a tenth of a second, most of it during the imports.
    gc.set_threshold(300_000)
    from condor_ledger.cli.ending import reporting_errors

    with reporting_errors():
        if sys.argv[1:2] == ["sql"]:
            from condor_ledger.cli.quick_sql import answer_at_once

            if answer_at_once(sys.argv[2:]):
                return
        from condor_ledger.cli.app import app

        app(prog_name="condor-ledger")
