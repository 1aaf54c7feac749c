"""Has classad2 evaluate expressions, in a child process that a runaway one cannot take down."""

import atexit
import contextlib
import json
import subprocess
import sys
import threading
from enum import Enum
from importlib.util import find_spec

from condor_ledger.errors import LedgerError

_CACHED_RESULTS = 100_000
_CACHED_AD_BYTES = 2048


class Outcome(Enum):
    UNPARSABLE = "unparsable"
    TOO_COSTLY = "too costly"


Result = float | str | Outcome | None


class _Evaluator:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._cache: dict[tuple[str, str], Result] = {}

    def evaluate_all(self, attribute: str, ads: list[str]) -> list[Result]:
        """The value of `attribute` in each of these old-syntax ads."""
        with self._lock:
            if len(self._cache) > _CACHED_RESULTS:
                self._cache.clear()
            results = {
                ad: self._cache[attribute, ad] for ad in ads if (attribute, ad) in self._cache
            }
            while waiting := [ad for ad in dict.fromkeys(ads) if ad not in results]:
                for ad, result in zip(waiting, self._ask(attribute, waiting), strict=False):
                    results[ad] = result
                    if len(ad) <= _CACHED_AD_BYTES:
                        self._cache[attribute, ad] = result
            return [results[ad] for ad in ads]

    def _ask(self, attribute: str, ads: list[str]) -> list[Result]:
        """The results, up to and including the first ad that killed the child."""
        child = self._running_child()
        assert child.stdin and child.stdout
        child.stdin.write(json.dumps([attribute, ads]).encode() + b"\n")
        child.stdin.flush()
        results: list[Result] = []
        for _ in ads:
            if not (line := child.stdout.readline()):
                self.close()
                return [*results, Outcome.TOO_COSTLY]
            answer = json.loads(line)
            results.append(Outcome(answer["failure"]) if isinstance(answer, dict) else answer)
        return results

    def _running_child(self) -> subprocess.Popen[bytes]:
        if self._child is None or self._child.poll() is not None:
            if find_spec("classad2") is None:
                raise LedgerError(
                    "Reading ads needs the htcondor package, which exists for Linux only. "
                    "Load the ads on a Linux machine and copy the warehouse here."
                )
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "condor_ledger.classads.evaluator"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            assert self._child.stdout
            if self._child.stdout.readline() != b"ready\n":
                self.close()
                raise LedgerError(
                    f"classad2 did not start. Check it with: {sys.executable} -c 'import classad2'"
                )
        return self._child

    def close(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            with contextlib.suppress(OSError):
                child.communicate()


_evaluator = _Evaluator()
atexit.register(_evaluator.close)
evaluate_all = _evaluator.evaluate_all
