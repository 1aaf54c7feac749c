#!/usr/bin/env python3
"""HTCondor job exit hook: hook.py --dir DIR REASON

Saves the ad of the run that just ended as one file in DIR, for condor-ledger to read. This file
stands alone and needs only Python 3.9, so it can be copied to a worker node as it is.
Whatever goes wrong, it exits with 0 within seconds: the slot waits for it.
"""

from __future__ import annotations

import os
import re
import select
import signal
import sys
import time

DEADLINE_SECONDS = 5
MOST_BYTES = 2**20 - 2**12
USAGE = "usage: condor-ledger hook --dir DIR REASON"
# The folder is shared between users, so secrets stay out of it. The ledger removes more.
_SECRET = re.compile(
    r"(?!\w*PublicClaimId)\w*ClaimId(s|List)?\b|(orig_)?(Env|Environment|Capability|TransferKey)\b"
    r"|\w*(Password|Secret|osg_environment)|_condor_priv|LedgerHook",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"eyJ[\w-]{8,}\.[\w.-]{8,}|(?<=[Bb]earer )[\w.~+/=-]{8,}")
_NUMBER = r"\s*=\s*\"?(\d+\.?\d*(?:[eE][+-]?\d+)?)\"?\s*(?:[;\]]|$)"
# Each pattern finds a score, and what to divide it by for one core's.
_SCORES = (
    *((rf"^ApelSpecs\s*=.*\b{name}", 1) for name in ("HEPscore23", "HEPSCORE", "HEPSPEC")),
    (r"^ApelSpecs\s*=.*\bSI2K", 250),
    *(
        (f"^{name}", 1)
        for name in ("HEPscore23", "HEPSCORE", "HS23", "HEPSPEC06", "HEPSPEC", "HS06")
    ),
)


def _read_file(variable: str) -> str:
    """The job can replace these files, with a pipe for one."""
    try:
        descriptor = os.open(os.environ.get(variable, ""), os.O_RDONLY | os.O_NONBLOCK)
        with os.fdopen(descriptor, "rb") as file:
            return (file.read(MOST_BYTES) or b"").decode("latin-1")
    except OSError:
        return ""


def _read_job_ad() -> str:
    has_input = sys.stdin and not sys.stdin.isatty() and select.select([sys.stdin], [], [], 1)[0]
    text = sys.stdin.buffer.read(MOST_BYTES).decode("latin-1") if has_input else ""
    return text if text.strip() else _read_file("_CONDOR_JOB_AD")


def _number(pattern: str, ad: str) -> float:
    found = re.search(pattern + _NUMBER, ad, re.IGNORECASE | re.MULTILINE)
    return float(found[1]) if found else 0


def _machine_lines(ad: str) -> list[str]:
    host = re.search(r'^Machine\s*=\s*"([\w.-]+)"', ad, re.IGNORECASE | re.MULTILINE)
    scores = [_number(pattern, ad) / divisor for pattern, divisor in _SCORES]
    is_pilot = re.search(
        r"(?im)^(GLIDEIN_(Site|ResourceName)|MJF_JOB_ALLOCATED_CPU)\s*=|[\"@]glidein_", ad
    )
    for whole, counts in (
        ("MJF_JOB_HS06_JOB", ("MJF_JOB_ALLOCATED_CPU", "TotalCpus" if is_pilot else "Cpus")),
        (
            "MJF_MACHINE_HS06",
            ("MJF_MACHINE_TOTAL_CPU", "DetectedCpus" if is_pilot else "TotalCpus"),
        ),
    ):
        cores = next(filter(None, (_number(f"^{name}", ad) for name in counts)), float("inf"))
        scores.append(_number(f"^{whole}", ad) / cores)
    lines = [f'LedgerHookHost = "{host[1].lower()}"'] if host else []
    return lines + [f"LedgerHookScore = {score}" for score in scores if score > 0][:1]


def _record(folder: str, reason: str) -> None:
    lines = [line.strip() for line in _read_job_ad().split("\n")]
    lines = [_TOKEN.sub("[removed]", line) for line in lines if line and not _SECRET.match(line)]
    if not lines:
        raise ValueError("no job ad on standard input or in _CONDOR_JOB_AD")
    word = re.sub(r"[^A-Za-z]", "", reason)[:16]
    lines += [f'LedgerHookReason = "{word}"', f"LedgerHookDate = {int(time.time())}"]
    lines += _machine_lines(_read_file("_CONDOR_MACHINE_AD"))
    name = f"{int(time.time())}-{os.urandom(8).hex()}.ad"
    hidden = os.path.join(folder, f".{name}")
    with open(hidden, "x", encoding="latin-1") as file:
        # The job's umask must not hide the record from the account that reads it.
        os.fchmod(file.fileno(), 0o644)
        file.write("\n".join(lines) + "\n")
    os.rename(hidden, os.path.join(folder, name))


def main(arguments: list[str]) -> int:
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.alarm(DEADLINE_SECONDS)
    try:
        words = [
            word for a in arguments for word in (a.split("=", 1) if a[:6] == "--dir=" else [a])
        ]
        if "--dir" not in words[:-1]:
            raise ValueError(USAGE)
        position = words.index("--dir")
        rest = words[:position] + words[position + 2 :]
        _record(words[position + 1], rest[0] if rest else "exit")
    except Exception as error:
        print(f"condor-ledger hook: nothing recorded: {error}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
