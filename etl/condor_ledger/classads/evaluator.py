"""The child process behind `expressions`: one request a line in, one result a line out."""

import json
import re
import resource
import signal
import sys
from contextlib import suppress
from typing import Any

import classad2

from condor_ledger.classads import limits
from condor_ledger.classads.syntax import IDENTIFIER, PLAIN_NAME

# An expression that reads the clock would give another ledger on every read.
_UNREPEATABLE = re.compile(r"\b(time|random)\s*\(|\bcurrenttime\b", re.IGNORECASE)
_UNPARSABLE, _TOO_COSTLY = (json.dumps({"failure": name}) for name in ("unparsable", "too costly"))


def _repeatable(value: str) -> str:
    # In a nested ad, a name that means nothing spoils only the item that uses it.
    if value.startswith("["):
        return _UNREPEATABLE.sub(r"no_\g<0>", value)
    return "undefined" if _UNREPEATABLE.search(value) else value


def _without_clock(ad: str) -> str:
    if not _UNREPEATABLE.search(ad):
        return ad
    lines = [line.partition(" = ") for line in ad.split("\n")[:-1]]
    return "".join(f"{name} = {_repeatable(value)}\n" for name, _, value in lines)


def _plain(value: Any) -> bool | float | str | None:
    # Undefined and Error are integer enums, so they must be caught before the numbers.
    if isinstance(value, classad2.Value):
        return None
    if isinstance(value, int | float | str):
        return value if isinstance(value, str | bool) else float(value)
    if isinstance(value, list):
        return ",".join(str(item) for item in value)
    return None


def _expanded_bytes(attribute: str, text: str) -> int:
    """The length of an expression with each name in it written out, which bounds its cost."""
    lines = (line.partition(" = ") for line in text.lower().split("\n"))
    values = {name: value for name, _, value in lines}
    sizes: dict[str, int] = {}
    waiting = [attribute.lower()]
    while waiting:
        name = waiting[-1]
        mentioned = [word for word in IDENTIFIER.findall(values[name]) if word in values]
        if name in sizes:
            sizes[waiting.pop()] = len(values[name]) + sum(sizes[word] for word in mentioned)
        else:
            # Until it is known, a name that leads back to itself adds nothing.
            sizes[name] = 0
            waiting += [word for word in dict.fromkeys(mentioned) if word not in sizes]
    return sizes[attribute.lower()]


def _parsed(attribute: str, text: str) -> classad2.ClassAd | None:
    with suppress(classad2.ClassAdException, ValueError):
        ad = classad2.parseOne(text, parser=classad2.ParserType.Old)
        return ad if attribute in ad else None
    return None


def _value(attribute: str, ad: classad2.ClassAd) -> bool | float | str | None:
    value = ad.eval(attribute)
    if isinstance(value, classad2.ClassAd):
        # Patterns find the items in this text, so no name or string may look like a further one.
        names = [key for key in value if PLAIN_NAME.fullmatch(key)]
        items = {key: _plain(classad2.ExprTree(f"{attribute}.'{key}'").eval(ad)) for key in names}
        texts = {key: str(item).replace("=", " ") for key, item in items.items()}
        return "[ " + "; ".join(f"{key} = {text}" for key, text in sorted(texts.items())) + " ]"
    return _plain(value)


def _answer(attribute: str, text: str) -> str:
    """Only the parser can call an expression invalid, which rejects its job."""
    text = _without_clock(text)
    # The timer's default action ends the process, even inside C++ code.
    signal.setitimer(signal.ITIMER_PROF, limits.PARSING_CPU_SECONDS)
    if (ad := _parsed(attribute, text)) is None:
        return _UNPARSABLE
    if _expanded_bytes(attribute, text) > len(text) + limits.EXPRESSION_EXPANDED_BYTES:
        return _TOO_COSTLY
    signal.setitimer(signal.ITIMER_PROF, limits.EXPRESSION_CPU_SECONDS)
    try:
        answer = json.dumps(_value(attribute, ad))
    except (classad2.ClassAdException, ValueError):
        # The library gives up at its own limits, sooner or later than the timer does.
        return _TOO_COSTLY
    return "null" if len(answer) > limits.RECORD_BYTES else answer


def main() -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if resource.getrlimit(resource.RLIMIT_AS)[1] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_AS, (limits.EXPRESSION_MEMORY_BYTES,) * 2)
    print("ready", flush=True)
    for request in sys.stdin:
        attribute, ads = json.loads(request)
        for text in ads:
            answer = _answer(attribute, text)
            signal.setitimer(signal.ITIMER_PROF, 0)
            print(answer, flush=True)


if __name__ == "__main__":
    main()
