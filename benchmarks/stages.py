"""Runs a command, and prints as its last line the CPU seconds of each stage of an import."""

import atexit
import functools
import json
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from condor_ledger import cli

seconds: Counter[str] = Counter()
_inner = threading.local()


def _time(owner: object, name: str, stage: str, clock: Callable[[], float]) -> None:
    """A stage's time leaves out that of the stages which it calls."""
    work = getattr(owner, name)

    @functools.wraps(work)
    def timed(*arguments: Any, **named: Any) -> Any:
        began, outer, _inner.seconds = clock(), getattr(_inner, "seconds", 0), 0
        try:
            return work(*arguments, **named)
        finally:
            spent = clock() - began
            seconds[stage] += spent - _inner.seconds
            _inner.seconds = outer + spent

    setattr(owner, name, timed)


def main() -> None:
    from condor_ledger.classads import blocks, inspection, parser, scanner, values
    from condor_ledger.ledger import writer
    from condor_ledger.pipeline import steps

    for owner, names, stage in (
        (blocks.BannerSplitter, "_read_more _advance", "reading the file"),
        (scanner.Scanner, "scan", "the scanner"),
        (
            inspection.Inspection,
            "__init__ records_with_cut_values without_secrets",
            "doubtful values",
        ),
        (values.Values, "__init__", "expressions"),
        (parser.Parser, "parse", "UTF-8, hashes and torn writes"),
        (writer.LoadWriter, "_flush", "classifying, and skipping known records"),
        (writer.LoadWriter, "_write", "writing the ledger"),
    ):
        for name in names.split():
            _time(owner, name, stage, time.thread_time)
    _time(steps, "build", "the rules in SQL, and writing the tables", time.process_time)
    _time(steps, "judge_tables", "the checks", time.process_time)

    def report() -> None:
        seconds["start-up and the rest"] = time.process_time() - seconds.total()
        print(json.dumps(seconds))

    atexit.register(report)
    cli.main()


main()
