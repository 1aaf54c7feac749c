"""The child process behind `expressions`: one request a line in, one result a line out."""

import json
import re
import resource
import signal
import sys
from typing import Any

import classad2

from condor_ledger.ads import limits

# An expression that reads the clock would give another ledger on every read.
_UNREPEATABLE = re.compile(r"\b(time|random)\s*\(|\bcurrenttime\b", re.IGNORECASE)


def _without_clock(ad: str) -> str:
    if not _UNREPEATABLE.search(ad):
        return ad
    lines = [line.partition(" = ") for line in ad.split("\n")[:-1]]
    return "".join(
        f"{name} = {'undefined' if _UNREPEATABLE.search(value) else value}\n"
        for name, _, value in lines
    )


def _plain(value: Any) -> float | str | None:
    # Undefined and Error are integer enums, so they must be caught before the numbers.
    if isinstance(value, classad2.Value):
        return None
    if isinstance(value, int | float | str):
        return value if isinstance(value, str) else float(value)
    if isinstance(value, list):
        return ",".join(str(item) for item in value)
    return None


def _evaluate(attribute: str, text: str) -> Any:
    ad = classad2.parseOne(_without_clock(text), parser=classad2.ParserType.Old)
    if attribute not in ad:
        return {"failure": "unparsable"}
    value = ad.eval(attribute)
    if isinstance(value, classad2.ClassAd):
        items = {key: _plain(classad2.ExprTree(f"{attribute}.{key}").eval(ad)) for key in value}
        return "[ " + "; ".join(f"{key} = {item}" for key, item in sorted(items.items())) + " ]"
    return _plain(value)


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if resource.getrlimit(resource.RLIMIT_AS)[1] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (limits.EXPRESSION_MEMORY_BYTES,) * 2)
    print("ready", flush=True)
    for request in sys.stdin:
        attribute, ads = json.loads(request)
        for text in ads:
            # The timer's default action ends the process, even inside C++ code.
            signal.setitimer(signal.ITIMER_PROF, limits.EXPRESSION_CPU_SECONDS)
            try:
                answer = json.dumps(_evaluate(attribute, text))
            except (classad2.ClassAdException, ValueError):
                answer = json.dumps({"failure": "unparsable"})
            signal.setitimer(signal.ITIMER_PROF, 0)
            print("null" if len(answer) > limits.RECORD_BYTES else answer, flush=True)


if __name__ == "__main__":
    main()
