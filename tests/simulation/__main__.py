"""PYTHONPATH=tests python -m simulation FIRST_SEED LAST_SEED [--schedds N] [--keep FOLDER]"""

import argparse
import logging
import sys
import traceback
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from simulation.schedule import Schedule
from simulation.verdict import Verdict
from support.services import smtp_server

parser = argparse.ArgumentParser(description="Play seeded schedules, and check the books.")
parser.add_argument("first_seed", type=int)
parser.add_argument("last_seed", type=int)
parser.add_argument("--schedds", type=int, default=10)
parser.add_argument("--keep", type=Path, help="Leave each site in this folder, and print its log.")
options = parser.parse_args()

logging.disable()
tried, failed = Counter(), 0
for seed in range(options.first_seed, options.last_seed + 1):
    with TemporaryDirectory() as folder, smtp_server() as mailbox:
        schedule = Schedule(
            seed, (options.keep or Path(folder)) / str(seed), options.schedds, mailbox
        )
        try:
            schedule.play()
            verdict = Verdict(schedule)
            faults, tried = verdict.faults, tried + verdict.tried
        except Exception:
            faults = [traceback.format_exc()]
    if options.keep:
        print(*schedule.log, sep="\n")
    failed += bool(faults)
    print(f"seed {seed}:", "\n  ".join(faults) or "ok", flush=True)
for what, times in sorted(tried.items()):
    print(f"{times:7,} {what}")
sites = options.last_seed - options.first_seed + 1
print(f"{failed} of {sites} sites failed, with {sites * options.schedds:,} schedules in all.")
sys.exit(bool(failed))
