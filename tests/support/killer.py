"""killer.py TEMPLATE OUT COMMAND...: copy a site to OUT/N, and SIGKILL the command at each step N.

A step is any call that changes a name on disk or makes the ledger durable. Derived parts are named
by nothing until a build is published, so only the first of them counts. The modules are imported
once and each command is a fork, which halves the time. KILL_EVERY=5 takes every fifth step.
"""

import os
import shutil
import signal
import sys
from itertools import count

import condor_ledger.operations.run  # noqa: F401
from condor_ledger.cli import main


def die_at(step):
    steps, parts = count(1), count()

    def deadly(function, counts=lambda *_: True):
        def call(*arguments, **options):
            if counts(*arguments) and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **options)

        return call

    os.replace = deadly(os.replace, lambda _, to: "/parts/" not in str(to) or not next(parts))
    os.link = deadly(os.link)
    os.unlink = deadly(os.unlink, lambda path: os.path.exists(path) and "/parts/" not in str(path))
    os.fsync = deadly(os.fsync, lambda fd: "/ledger/" in os.readlink(f"/proc/self/fd/{fd}"))


if __name__ == "__main__":
    template, out = sys.argv.pop(1), sys.argv.pop(1)
    for step in count(1, int(os.environ.get("KILL_EVERY", 1))):
        folder = shutil.copytree(template, f"{out}/{step}")
        if (child := os.fork()) == 0:
            os.chdir(folder)
            die_at(step)
            try:
                main()
            except SystemExit as stop:
                os._exit(stop.code or 0)
        if (status := os.waitpid(child, 0)[1]) != signal.SIGKILL:
            sys.exit(os.waitstatus_to_exitcode(status))
