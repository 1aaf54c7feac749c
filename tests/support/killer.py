"""killer.py TEMPLATE OUT COMMAND...: copy a site to OUT/N, and SIGKILL the command at each step N.

A step is any call that changes a name on disk, or fills a record of the ledger. Derived parts and
an erasure's waiting files are named by nothing until their commit, so only the first of each counts.
Each command is a fork, which saves the imports. KILL_EVERY=5 takes every fifth step,
unless THOROUGH is set.
"""

import os
import shutil
import signal
import sys
from itertools import count

import condor_ledger.commands.run  # noqa: F401
from condor_ledger.cli import main


def die_at(step):
    steps, unnamed = count(1), {"/parts/": count(), "/erasing/": count()}

    def deadly(function, counts=lambda *_: True):
        def call(*arguments, **options):
            if counts(*arguments) and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **options)

        return call

    def is_new_state(path):
        folder = next((name for name in unnamed if name in str(path)), None)
        return not folder or not next(unnamed[folder])

    os.replace, os.link = deadly(os.replace, lambda _, to: is_new_state(to)), deadly(os.link)
    os.unlink = deadly(os.unlink, lambda path: os.path.exists(path) and is_new_state(path))
    os.fsync = deadly(os.fsync, lambda fd: os.readlink(f"/proc/self/fd/{fd}").endswith(".pending"))


if __name__ == "__main__":
    template, out = sys.argv.pop(1), sys.argv.pop(1)
    every = 1 if os.environ.get("THOROUGH") else int(os.environ["KILL_EVERY"])
    for step in count(every, every):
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
