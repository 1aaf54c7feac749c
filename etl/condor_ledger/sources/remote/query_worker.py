"""The child process behind `queries`: one request on standard input, one answer out.

The bindings hold the GIL and have no timeout, so only a separate process can be stopped.
Each ad goes out as a line with its size and then its text. A last line of JSON holds the result.
"""

import json
import math
import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import classad2
import htcondor2

from condor_ledger.sources.remote.addresses import are_all_local
from condor_ledger.sources.remote.remote_ads import KEY_ATTRIBUTES, in_stored_order, key_of

Request = dict[str, Any]
_SHARE_JOBS = 40_000
_BINDING = "SEC_FS_ENFORCE_CHANNEL_BINDING"
_IS_BINDING_CONFIGURED = _BINDING in htcondor2.param
# How long the bindings wait for a queue, unless a multiplier lengthens that.
_QUEUE_WAIT_SECONDS = 20
_SCHEDD_ATTRIBUTES = {
    "name": "Name",
    "daemon_start_date": "DaemonStartTime",
    "counted_date": "MyCurrentTime",
    "submitted_jobs": "JobsSubmitted",
    "counted_jobs": "TotalJobAds",
}


def _text(ad: Any) -> bytes:
    try:
        text: bytes = ad.printOld().encode()
    except UnicodeDecodeError as error:
        # The bindings insist on UTF-8, which a job's text need not be.
        text = error.object
    return text


def _literal(ad: Any, name: str) -> Any:
    try:
        value = ad.get(name)
    except UnicodeDecodeError:
        return None
    return value if type(value) in (int, str) else None


def _about_to_ask(addresses: str) -> None:
    """The bindings' FS authentication wants proof that no other host relays it. An older daemon
    cannot give that, and one on this machine need not."""
    if not _IS_BINDING_CONFIGURED:
        htcondor2.param[_BINDING] = str(not are_all_local(addresses))


def _collector(request: Request) -> Any:
    _about_to_ask(request["collector"] or htcondor2.param.get("COLLECTOR_HOST") or "")
    return htcondor2.Collector(request["collector"])


def _schedds(request: Request) -> tuple[Any, list[Any]]:
    ads = _collector(request).query(htcondor2.AdType.Schedd, projection=["Name"])
    return sorted({ad["Name"] for ad in ads}), []


def _machines(request: Request) -> tuple[Any, list[Any]]:
    # Dynamic slots repeat their parent's scores.
    attributes = request.get("attributes", [])
    query = _collector(request).query
    return None, query(htcondor2.AdType.Startd, 'SlotType =!= "Dynamic"', attributes)


def _locate(request: Request) -> Any:
    name = classad2.quote(request["schedd"])
    ads = _collector(request).query(htcondor2.AdType.Schedd, f"Name == {name}")
    if not ads:
        raise LookupError
    _about_to_ask(ads[0].get("MyAddress", ""))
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
    # Only a reload turns on HTCondor's sharing of equal expressions, which saves a sixth of the memory.
    htcondor2.reload_config()
    schedd = htcondor2.Schedd(_locate(request))
    query = schedd.jobEpochHistory if request["of_epochs"] else schedd.history
    since = classad2.ExprTree(request["since"]) if request.get("since") else None
    is_keys_only = request.get("keys_only", False)
    ads = query(
        constraint=request.get("constraint"),
        projection=KEY_ATTRIBUTES if is_keys_only else [],
        match=request.get("match", -1),
        since=since,
    )
    ads.reverse()
    keys = [key_of([_literal(ad, name) for name in KEY_ATTRIBUTES]) for ad in ads]
    return keys, [] if is_keys_only else ads


def _schedd_and_its_ad(request: Request) -> tuple[Any, Any]:
    """This machine's schedd needs no collector, which is then asked only for the counters."""
    if request["schedd"]:
        location = _locate(request)
        return htcondor2.Schedd(location), location
    schedd, own_ad = htcondor2.Schedd(), {}
    with suppress(htcondor2.HTCondorException, LookupError):
        name = _collector(request).locate(htcondor2.DaemonType.Schedd)["Name"]
        own_ad = _locate(request | {"schedd": name})
    _about_to_ask("localhost")
    return schedd, own_ad


def _outwait(timeout_seconds: float) -> None:
    """Leave it to the parent's deadline to end a slow query."""
    multiplier = math.floor(min(timeout_seconds, 10**6) / _QUEUE_WAIT_SECONDS) + 1
    htcondor2.param["TIMEOUT_MULTIPLIER"] = str(multiplier)


def _queue(request: Request) -> tuple[Any, Iterable[Any]]:
    """The bindings hold a whole answer, so a large queue is asked for in shares."""
    htcondor2.reload_config()
    schedd, own_ad = _schedd_and_its_ad(request)
    # Not earlier: a silent collector must still give way to the next one in time.
    _outwait(request["timeout"])
    daemon = {key: _literal(own_ad, name) for key, name in _SCHEDD_ATTRIBUTES.items()}
    shares = (daemon["counted_jobs"] or 0) // _SHARE_JOBS + 1
    constraints = (f"(ClusterId + ProcId) % {shares} == {share}" for share in range(shares))
    return daemon, (ad for each in constraints for ad in schedd.query(each, request["attributes"]))


def _peak_bytes() -> int:
    # getrusage would count the parent's peak too.
    status = Path("/proc/self/status").read_bytes()
    return int(status.partition(b"VmHWM:")[2].split()[0]) * 1024


def _answer(request: Request, out: BinaryIO) -> dict[str, Any]:
    verbs = {verb.__name__[1:]: verb for verb in (_schedds, _machines, _settings, _history, _queue)}
    idle_bytes = _peak_bytes()
    try:
        result, ads = verbs[request["verb"]](request)
        for text in map(_text, ads):
            # The text of a poll is not stored, so its order does not matter.
            text = text if "attributes" in request else in_stored_order(text)
            out.write(b"%d\n%b" % (len(text), text))
    except LookupError:
        return {"failure": "absent"}
    except (htcondor2.HTCondorException, OSError, RuntimeError, ValueError) as error:
        return {"failure": str(error)}
    return {"result": result, "peak_bytes": _peak_bytes() - idle_bytes}


def main() -> None:
    request = json.load(sys.stdin)
    # Ends this process even if its parent was killed first.
    signal.alarm(min(int(request["timeout"]) + 5, 2**30))
    # HTCondor prints warnings on standard output.
    with os.fdopen(os.dup(1), "wb", buffering=2**16) as out:
        os.dup2(2, 1)
        out.write(json.dumps(_answer(request, out)).encode() + b"\n")
    # Freeing the ads one by one would only keep the parent waiting.
    os._exit(0)


if __name__ == "__main__":
    main()
