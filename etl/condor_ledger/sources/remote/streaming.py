"""A backlog in one pass, through HTCondor's own client. The bindings cannot stream."""

import os
import re
import select
import shutil
import subprocess
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO

from condor_ledger.classads.blocks import Record, blocks_of, split_stream
from condor_ledger.classads.secrets import Scrubber
from condor_ledger.config.model import Access
from condor_ledger.errors import SourceError
from condor_ledger.sources.base import ReadContext
from condor_ledger.sources.remote.history_keys import Key
from condor_ledger.sources.remote.queries import environment_for
from condor_ledger.sources.remote.remote_ads import KEY_ATTRIBUTES, in_stored_order, key_of
from condor_ledger.text import decode

_EMPTY_LINE = re.compile(rb"\n\n")
_KEY_LINES = [
    re.compile(rb'\n%b = (?:(-?\d{1,19})|"(.*)")\n' % name.encode()) for name in KEY_ATTRIBUTES
]
_CONFIG_FILES = (
    "/etc/condor/condor_config",
    "/usr/local/etc/condor_config",
    "~condor/condor_config",
)


class _Pipe:
    """Gives up on a client that stays silent. A long answer may take any time."""

    def __init__(self, pipe: IO[bytes], patience_seconds: float) -> None:
        self._pipe, self._patience_seconds = pipe, min(patience_seconds, 2**30)

    def read(self, size: int, /) -> bytes:
        if not select.select([self._pipe], [], [], self._patience_seconds)[0]:
            raise TimeoutError
        return os.read(self._pipe.fileno(), min(size, 2**20))


def _key(ad: bytes) -> Key:
    values: list[int | str | None] = []
    for pattern in _KEY_LINES:
        number, text = found.groups() if (found := pattern.search(ad)) else (None, None)
        unquoted = None if text is None else decode(text).replace('\\"', '"')
        values.append(int(number) if number else unquoted)
    return Key(*key_of(values))


def _environment(access: Access) -> dict[str, str]:
    environment = environment_for(access)
    # Unlike the bindings, the client refuses to start without a configuration.
    if not any(os.path.exists(os.path.expanduser(path)) for path in _CONFIG_FILES):
        environment.setdefault("CONDOR_CONFIG", "ONLY_ENV")
    return environment


def stream_backlog(
    access: Access, schedd: str, since: Key | None, context: ReadContext
) -> list[Key] | None:
    """Store the records after `since`, and return their keys, oldest first.

    None means that no client is installed, or that it failed before its first record.
    """
    if not (client := shutil.which("condor_history")):
        return None
    command = [client, "-name", schedd, "-long", "-stream-results"]
    command += ["-pool", access.collector] if access.collector else []
    command += ["-epochs"] if context.name == "remote_epochs" else []
    command += ["-since", since.expression] if since else []
    keys: list[Key] = []

    def records(pipe: _Pipe) -> Iterator[Record]:
        for text, _, problem in split_stream(pipe, _EMPTY_LINE, schedd):
            # What a client that died left of its last ad is not stored.
            if problem or text.endswith(b"\n\n"):
                ad = text if problem else in_stored_order(text)
                keys.append(_key(b"\n" + ad))
                yield Record(ad, f"{schedd}, ad {len(keys)} from the newest", problem)

    with (
        TemporaryFile() as errors,
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=_environment(access),
            pipesize=2**20,
        ) as child,
    ):
        assert child.stdout
        try:
            blocks = blocks_of(records(_Pipe(child.stdout, access.timeout)), schedd)
            context.writer.add(context.name, blocks)
            if child.wait(access.timeout) == 0 and keys:
                return keys[::-1]
            errors.seek(0)
            cause = Scrubber().scrub_unreadable(decode(errors.read())).strip()[-300:]
        except (TimeoutError, subprocess.TimeoutExpired):
            cause = f"it was silent for {access.timeout:g} s"
        finally:
            child.kill()
    if not keys:
        return None
    raise SourceError(
        f"The schedd {schedd} stopped after {len(keys):,} records of its backlog: "
        f"{cause.rstrip('.') or 'the client died'}. The next run starts it again."
    )
