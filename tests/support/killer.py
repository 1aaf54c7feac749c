"""killer.py TEMPLATE OUT: for N = 1, 2, ... copy a site to OUT/N and SIGKILL its run at step N.

A step is any call that changes a name on disk or makes the ledger durable. The modules are
imported once and each run is a fork, which halves the time.
"""

import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

from condor_ledger.config.loading import load_config
from condor_ledger.operations.run import run
from condor_ledger.progress import Progress


def die_at(step):
    steps = count(1)

    def deadly(function, counts=lambda *_: True):
        def call(*arguments, **options):
            if counts(*arguments) and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **options)

        return call

    os.replace, os.link = deadly(os.replace), deadly(os.link)
    os.unlink = deadly(os.unlink, lambda path: os.path.exists(path))
    os.fsync = deadly(os.fsync, lambda fd: "/ledger/" in os.readlink(f"/proc/self/fd/{fd}"))


if __name__ == "__main__":
    for step in count(1):
        folder = Path(shutil.copytree(sys.argv[1], f"{sys.argv[2]}/{step}"))
        if (child := os.fork()) == 0:
            die_at(step)
            run(load_config(folder / "condor-ledger.toml"), Progress())
            os._exit(0)
        if (status := os.waitpid(child, 0)[1]) != signal.SIGKILL:
            sys.exit(os.waitstatus_to_exitcode(status))
