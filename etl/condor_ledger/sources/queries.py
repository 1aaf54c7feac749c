"""Asks HTCondor's daemons, each time in a child process with a deadline."""

import json
import os
import shlex
import subprocess
import sys
from importlib.util import find_spec
from typing import Any, NamedTuple

from condor_ledger.ads.blocks import Record, blocks_of
from condor_ledger.ads.secrets import Scrubber
from condor_ledger.config.model import Access
from condor_ledger.errors import SourceError
from condor_ledger.sources.base import Reading, Turn
from condor_ledger.text import decode


class Answer(NamedTuple):
    result: Any
    ads: list[bytes]


class RefusedError(SourceError):
    """The query ended in time, with a failure."""


def _environment(access: Access) -> dict[str, str]:
    settings = dict(access.htcondor)
    if access.token_directory:
        settings["SEC_TOKEN_DIRECTORY"] = str(access.token_directory)
    environment = {**os.environ, **{f"_CONDOR_{name}": str(v) for name, v in settings.items()}}
    if access.condor_config:
        environment["CONDOR_CONFIG"] = str(access.condor_config)
    return environment


def _check_command(access: Access, schedd: str | None) -> str:
    pool = ["-pool", access.collector] if access.collector else []
    if schedd:
        return shlex.join(["condor_history", *pool, "-name", schedd, "-limit", "1"])
    return shlex.join(["condor_status", *pool, "-schedd"])


def ask(access: Access, verb: str, schedd: str | None = None, **arguments: Any) -> Answer:
    """Run one of the query worker's verbs."""
    if find_spec("htcondor2") is None:
        raise SourceError("Remote sources need the htcondor package, which exists for Linux only.")
    collector = f"the collector {access.collector or 'of this machine'}"
    subject = f"The schedd {schedd}" if schedd else f"T{collector[1:]}"
    advice = (
        "The next run resumes from the same point. "
        f"Check the daemon and your access with: {_check_command(access, schedd)}"
    )
    request = {"verb": verb, "collector": access.collector, "schedd": schedd, **arguments}
    try:
        finished = subprocess.run(
            [sys.executable, "-P", "-m", "condor_ledger.sources.query_worker"],
            input=json.dumps(request | {"timeout": access.timeout}).encode(),
            capture_output=True,
            env=_environment(access),
            timeout=access.timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise SourceError(
            f"{subject} timed out after {access.timeout:g} s. If it is only slow, raise timeout. "
            + advice
        ) from None
    start = finished.stdout.find(b"\n") + 1 or len(finished.stdout)
    if finished.returncode or not start:
        last_words = Scrubber().scrub_unreadable(decode(finished.stderr)).strip()[-300:]
        header = {"failure": f"the query ended with status {finished.returncode}: {last_words}"}
    else:
        header = json.loads(finished.stdout[:start])
    if header.get("failure") == "absent":
        raise SourceError(
            f"{subject} is not in {collector}. If it is retired, remove its source or add it to "
            f"ignore_schedds. Otherwise start it, and look for it with: {_check_command(access, None)}"
        )
    if "failure" in header:
        raise RefusedError(
            f"{subject} could not be queried: {header['failure'].rstrip('. ')}. {advice}"
        )
    ads = []
    for size in map(int, header["sizes"]):
        ads.append(finished.stdout[start : start + size])
        start += size
    return Answer(header["result"], ads)


def store_ads(turn: Turn, ads: list[bytes], origin: str) -> None:
    records = (Record(ad, f"{origin}, ad {number}") for number, ad in enumerate(ads, start=1))
    turn.expect(sum(map(len, ads)))
    turn.writer.add(turn.name, blocks_of(records, origin))


def read_collector_machines(access: Access, turn: Turn) -> Reading:
    store_ads(turn, ask(access, "machines").ads, access.collector or "collector")
    return Reading()
