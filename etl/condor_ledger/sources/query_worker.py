"""The child process behind `queries`: one request on standard input, one answer out.

The bindings hold the GIL and have no timeout, so only a separate process can be stopped.
"""

import json
import os
import signal
import sys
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


def _collector(request: Request) -> Any:
    return htcondor2.Collector(request["collector"])


def _schedds(request: Request) -> tuple[Any, list[Any]]:
    ads = _collector(request).query(htcondor2.AdType.Schedd, projection=["Name"])
    return sorted({ad["Name"] for ad in ads}), []


def _machines(request: Request) -> tuple[Any, list[Any]]:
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


def _settings(request: Request) -> tuple[Any, list[Any]]:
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


def _history(request: Request) -> tuple[Any, list[Any]]:
    schedd = htcondor2.Schedd(_locate(request))
    query = schedd.jobEpochHistory if request["of_epochs"] else schedd.history
    ads = query(
        constraint=request.get("constraint"),
        projection=[*KEY_ATTRIBUTES, *DATE_ATTRIBUTES] if request.get("keys_only") else [],
        match=request.get("match", -1),
        since=classad2.ExprTree(request["since"]) if request.get("since") else None,
    )
    ads.reverse()
    return [_key(ad) for ad in ads], [] if request.get("keys_only") else ads


def _answer(request: Request, out: BinaryIO) -> None:
    verbs = {"schedds": _schedds, "machines": _machines, "settings": _settings, "history": _history}
    try:
        result, ads = verbs[request["verb"]](request)
    except LookupError:
        out.write(json.dumps({"failure": "absent"}).encode())
        return
    except (htcondor2.HTCondorException, OSError, RuntimeError, ValueError) as error:
        out.write(json.dumps({"failure": str(error)}).encode())
        return
    texts = [_text(ad) for ad in ads]
    out.write(json.dumps({"result": result, "sizes": list(map(len, texts))}).encode() + b"\n")
    out.writelines(texts)
    out.flush()
    # Freeing the ads one by one would only keep the parent waiting.
    os._exit(0)


def main() -> None:
    request = json.load(sys.stdin)
    # Ends this process even if its parent was killed first.
    signal.alarm(min(int(request["timeout"]) + 5, 2**30))
    # HTCondor prints warnings on standard output.
    with os.fdopen(os.dup(1), "wb") as out:
        os.dup2(2, 1)
        _answer(request, out)


if __name__ == "__main__":
    main()
