"""Asks HTCondor's daemons, each time in a child process with a deadline."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from condor_ledger.classads.blocks import Record, blocks_of
from condor_ledger.classads.secrets import Scrubber
from condor_ledger.config.model import Access
from condor_ledger.config.secret_files import require_private
from condor_ledger.errors import SourceError, UsageError
from condor_ledger.sources.base import ReadContext, ReadResult
from condor_ledger.text import decode

# HTCondor's settings that name a credential, or a folder of them.
_CREDENTIAL_SETTING = re.compile(
    r"(?i)SCITOKENS_FILE|AUTH_SSL_\w+_KEYFILE|KERBEROS_\w+_KEYTAB"
    r"|SEC_(TOKEN|PASSWORD)_\w*(FILE|DIRECTORY)"
)


class Answer(NamedTuple):
    result: Any
    ads: list[bytes]
    # The memory that the answer took in the child.
    peak_bytes: int


class RefusedError(SourceError):
    """The query ended in time, with a failure."""


def _require_private_credentials(settings: dict[str, str | int | bool]) -> None:
    for name, value in settings.items():
        if value and _CREDENTIAL_SETTING.fullmatch(name):
            try:
                require_private(Path(str(value)), "a credential for HTCondor")
            except UsageError as error:
                # The other sources are still read.
                raise SourceError(str(error)) from None


def environment_for(access: Access) -> dict[str, str]:
    settings = dict(access.htcondor)
    if access.token_directory:
        settings["SEC_TOKEN_DIRECTORY"] = str(access.token_directory)
    _require_private_credentials(settings)
    environment = {**os.environ, **{f"_CONDOR_{name}": str(v) for name, v in settings.items()}}
    # Huge pages spare the child a page fault for every few attributes.
    environment.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304")
    if access.condor_config:
        environment["CONDOR_CONFIG"] = str(access.condor_config)
    return environment


def _check_command(access: Access, schedd: str | None, verb: str = "") -> str:
    pool = ["-pool", access.collector] if access.collector else []
    if verb == "queue":
        return shlex.join(["condor_q", *pool, *(["-name", schedd] if schedd else []), "-totals"])
    if schedd:
        return shlex.join(["condor_history", *pool, "-name", schedd, "-limit", "1"])
    return shlex.join(["condor_status", *pool, "-schedd"])


def _converse(access: Access, request: dict[str, Any]) -> tuple[dict[str, Any], list[bytes]]:
    """The child's summary and ads. Unlike a pipe, a socket can be closed on whoever inherited it."""
    ours, theirs = socket.socketpair()
    with ours, theirs, TemporaryFile() as errors, ours.makefile("rb") as answers:
        command = [sys.executable, "-P", "-m", "condor_ledger.sources.remote.query_worker"]
        child = subprocess.Popen(
            command,
            stdin=theirs.fileno(),
            stdout=theirs.fileno(),
            stderr=errors,
            env=environment_for(access),
        )
        theirs.close()
        deadline = time.monotonic() + access.timeout
        timer = threading.Timer(
            min(access.timeout, threading.TIMEOUT_MAX), ours.shutdown, [socket.SHUT_RDWR]
        )
        timer.start()
        try:
            with suppress(ConnectionError):
                ours.sendall(json.dumps(request | {"timeout": access.timeout}).encode())
                ours.shutdown(socket.SHUT_WR)
                if answer := _read_answer(answers):
                    return answer
            if time.monotonic() >= deadline:
                raise subprocess.TimeoutExpired(command, access.timeout)
            child.wait(deadline - time.monotonic())
        finally:
            timer.cancel()
            timer.join()
            child.kill()
            child.wait()
        errors.seek(0)
        last_words = Scrubber().scrub_unreadable(decode(errors.read())).strip()[-300:]
    return {"failure": f"the query ended with status {child.returncode}: {last_words}"}, []


def _read_answer(stream: IO[bytes]) -> tuple[dict[str, Any], list[bytes]] | None:
    """Ad by ad, since the whole output as one string would double the memory."""
    ads: list[bytes] = []
    while (line := stream.readline()).endswith(b"\n"):
        if line.startswith(b"{"):
            return json.loads(line), ads
        ads.append(stream.read(int(line)))
    return None


def ask(access: Access, verb: str, schedd: str | None = None, **arguments: Any) -> Answer:
    """Run one of the query worker's verbs."""
    if find_spec("htcondor2") is None:
        raise SourceError("Remote sources need the htcondor package, which exists for Linux only.")
    collector = f"the collector {access.collector or 'of this machine'}"
    subject = f"The schedd {schedd}" if schedd else f"T{collector[1:]}"
    if verb == "queue" and not schedd:
        subject = "The schedd of this machine"
    advice = (
        "The last reading stands. "
        if verb == "queue"
        else "The next run resumes from the same point. "
    ) + (f"Check the daemon and your access with: {_check_command(access, schedd, verb)}")
    request = {"verb": verb, "collector": access.collector, "schedd": schedd, **arguments}
    try:
        summary, ads = _converse(access, request)
    except subprocess.TimeoutExpired:
        raise SourceError(
            f"{subject} timed out after {access.timeout:g} s. If it is only slow, raise timeout. "
            + advice
        ) from None
    if summary.get("failure") == "absent":
        raise SourceError(
            f"{subject} is not in {collector}. If it is retired, remove its source or add it to "
            f"ignore_schedds. Otherwise start it, and look for it with: {_check_command(access, None)}"
        )
    if "failure" in summary:
        raise RefusedError(
            f"{subject} could not be queried: {summary['failure'].rstrip('. ')}. {advice}"
        )
    return Answer(summary["result"], ads, summary["peak_bytes"])


def store_ads(context: ReadContext, ads: list[bytes], origin: str) -> None:
    records = (Record(ad, f"{origin}, ad {number}") for number, ad in enumerate(ads, start=1))
    context.expect(sum(map(len, ads)))
    context.writer.add(context.name, blocks_of(records, origin))


def read_collector_machines(access: Access, context: ReadContext) -> ReadResult:
    store_ads(context, ask(access, "machines").ads, access.collector or "collector")
    return ReadResult()
