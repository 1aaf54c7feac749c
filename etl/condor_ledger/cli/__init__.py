"""The command line. Commands import their work when they run, so that `--help` is instant."""

import gc
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def _tune_libraries() -> None:
    """Settings for this whole process, which a library must not make for its caller."""
    # NumPy's linear algebra is never used, and would start a thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and long lists make many objects, and little garbage.
    gc.set_threshold(50_000)
    # Each block needs the memory that the last one freed. Keeping it saves a page fault per ad.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "2000")
    if sys.platform == "linux":
        import ctypes

        if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
            set_option(_M_TRIM_THRESHOLD, 2**27)
            set_option(_M_MMAP_THRESHOLD, 2**25)


def main() -> None:
    # A worker's slot waits for the hook, so it skips even the argument parser.
    if sys.argv[1:2] == ["hook"] and not {"--help", "-h", "--script"} & set(sys.argv):
        from condor_ledger import hook

        sys.exit(hook.main(sys.argv[2:]))

    _tune_libraries()
    from condor_ledger.cli.app import run_app

    run_app()
