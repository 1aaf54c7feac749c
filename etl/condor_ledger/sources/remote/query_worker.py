"""The child process behind `queries`: one request on standard input, one answer out.

The bindings hold the GIL and have no timeout, so only a separate process can be stopped.
Each ad goes out as a line with its size and then its text. A last line of JSON holds the result.
"""

import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import classad2
import htcondor2

# Tells the records of one schedd's history apart, and dates them.
KEY_ATTRIBUTES = ["GlobalJobId", "ClusterId", "ProcId", "QDate", "EpochWriteDate"]
DATE_ATTRIBUTES = ["CompletionDate", "EnteredCurrentStatus"]
Request = dict[str, Any]


def _text(ad: Any) -> bytes:
    try:
        text: bytes = ad.printOld().encode()
    except UnicodeDecodeError as error:
        # The bindings insist on UTF-8, which a job's text need not be.
        text = error.object
    return b"\n".join(sorted(text.rstrip(b"\n").split(b"\n"), key=bytes.lower)) + b"\n"


def _literal(ad: Any, name: str) -> Any:
    try:
        value = ad.get(name)
    except UnicodeDecodeError:
        return None
    return value if type(value) in (int, str) else None


def _key(ad: Any) -> list[Any]:
    dates = [_literal(ad, name) for name in DATE_ATTRIBUTES]
    date = next((value for value in dates if isinstance(value, int) and 0 < value < 2**32), 0)
    return [*(_literal(ad, name) for name in KEY_ATTRIBUTES), date]


class _Outbox:
    """Sends each ad once, and remembers its key and its place in the output."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.is_keys_only = False
        # The ad itself is held so that no other gets its id.
        self._sent: dict[int, tuple[int, list[Any], Any]] = {}

    def send(self, ad: Any) -> tuple[int, list[Any]]:
        if id(ad) not in self._sent:
            if not self.is_keys_only:
                text = _text(ad)
                self._stream.write(b"%d\n%b" % (len(text), text))
            self._sent[id(ad)] = len(self._sent), _key(ad), ad
        return self._sent[id(ad)][:2]

    @contextmanager
    def sending_early(self) -> Iterator[None]:
        """Send and empty each ad as soon as the bindings start on the next.

        They gather a whole answer and then copy it ad by ad, so this nearly halves the peak. Should
        they come to work otherwise, the ads are still sent afterwards.
        """
        start_empty = classad2.ClassAd.__init__
        latest = None

        def start(ad: Any, *content: Any) -> None:
            nonlocal latest
            start_empty(ad, *content)
            # Reading an ad can make further ones.
            classad2.ClassAd.__init__ = start_empty
            if latest:
                self.send(latest)
                start_empty(latest)
            latest = None if content else ad
            classad2.ClassAd.__init__ = start

        classad2.ClassAd.__init__ = start
        try:
            yield
        finally:
            classad2.ClassAd.__init__ = start_empty


def _collector(request: Request) -> Any:
    return htcondor2.Collector(request["collector"])


def _schedds(request: Request, _: _Outbox) -> tuple[Any, list[Any]]:
    ads = _collector(request).query(htcondor2.AdType.Schedd, projection=["Name"])
    return sorted({ad["Name"] for ad in ads}), []


def _machines(request: Request, _: _Outbox) -> tuple[Any, list[Any]]:
    # Dynamic slots repeat their parent's scores.
    return None, _collector(request).query(htcondor2.AdType.Startd, 'SlotType =!= "Dynamic"')


def _locate(request: Request) -> Any:
    name = classad2.quote(request["schedd"])
    ads = _collector(request).query(htcondor2.AdType.Schedd, f"Name == {name}")
    if not ads:
        raise LookupError
    return ads[0]


def _texts(settings: Any, names: list[str]) -> dict[str, str]:
    """The local table converts some values to numbers, and a daemon has words for an empty one."""
    values = {name: settings.get(name) for name in names}
    return {name: "" if v in (None, "Not defined") else str(v) for name, v in values.items()}


def _settings(request: Request, _: _Outbox) -> tuple[Any, list[Any]]:
    """Settings of a schedd or, if none is named, of this machine."""
    if not request.get("schedd"):
        return _texts(htcondor2.param, request["names"]), []
    location = _locate(request)
    found = {"CondorVersion": location.get("CondorVersion")}
    try:
        remote = htcondor2.RemoteParam(location)
        return found | _texts(remote, request["names"]), []
    except htcondor2.HTCondorException:
        return found, []


def _history(request: Request, outbox: _Outbox) -> tuple[Any, list[Any]]:
    # Only a reload turns on HTCondor's sharing of equal expressions, which saves a sixth of the memory.
    htcondor2.reload_config()
    schedd = htcondor2.Schedd(_locate(request))
    query = schedd.jobEpochHistory if request["of_epochs"] else schedd.history
    since = classad2.ExprTree(request["since"]) if request.get("since") else None
    outbox.is_keys_only = request.get("keys_only", False)
    with outbox.sending_early():
        ads = query(
            constraint=request.get("constraint"),
            projection=[*KEY_ATTRIBUTES, *DATE_ATTRIBUTES] if outbox.is_keys_only else [],
            match=request.get("match", -1),
            since=since,
        )
    ads.reverse()
    return [outbox.send(ad)[1] for ad in ads], [] if outbox.is_keys_only else ads


def _peak_bytes() -> int:
    # getrusage would count the parent's peak too.
    status = Path("/proc/self/status").read_bytes()
    return int(status.partition(b"VmHWM:")[2].split()[0]) * 1024


def _answer(request: Request, outbox: _Outbox) -> dict[str, Any]:
    verbs = {"schedds": _schedds, "machines": _machines, "settings": _settings, "history": _history}
    idle_bytes = _peak_bytes()
    try:
        result, ads = verbs[request["verb"]](request, outbox)
    except LookupError:
        return {"failure": "absent"}
    except (htcondor2.HTCondorException, OSError, RuntimeError, ValueError) as error:
        return {"failure": str(error)}
    order = [outbox.send(ad)[0] for ad in ads]
    return {"result": result, "order": order, "peak_bytes": _peak_bytes() - idle_bytes}


def main() -> None:
    request = json.load(sys.stdin)
    # Ends this process even if its parent was killed first.
    signal.alarm(min(int(request["timeout"]) + 5, 2**30))
    # HTCondor prints warnings on standard output.
    with os.fdopen(os.dup(1), "wb", buffering=2**16) as out:
        os.dup2(2, 1)
        outbox = _Outbox(out)
        out.write(json.dumps(_answer(request, outbox)).encode() + b"\n")
    # Freeing the ads one by one would only keep the parent waiting.
    os._exit(0)


if __name__ == "__main__":
    main()
