"""Files that could not be read to their end, and how a whole copy of one is recognised."""

import re
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from condor_ledger.ledger.loads import Gap
from condor_ledger.ledger.writer import Job
from condor_ledger.sources.base import ReadContext, ReadResult, gap_between

ROTATION_STAMP = r"\.\d{8}T\d{6}"
PACKED_SUFFIX = r"\.(gz|bz2|xz|zst)"
_HEAD_BYTES = 4096


def unpacked_name(name: str) -> str:
    return re.sub(f"{PACKED_SUFFIX}$", "", name)


@dataclass
class FileIdentity:
    """A copy is known by its first bytes. A name stands in only where nothing could be read."""

    name: str
    head: bytes = b""

    def _keys(self, *, with_bare_name: bool) -> list[str]:
        path = unpacked_name(self.name)
        keys = [Path(path).name] if with_bare_name else []
        if len(self.head) >= _HEAD_BYTES:
            keys.append(xxh3_64_hexdigest(self.head[:_HEAD_BYTES]))
        # A rotation's name is never used again.
        return [*keys, path] if re.search(f"{ROTATION_STAMP}$", path) else keys

    def note_whole(self, context: ReadContext, result: ReadResult) -> None:
        if context.awaited_files:
            keys = self._keys(with_bare_name=True)
            result.whole_files += sorted(context.awaited_files.intersection(keys))

    def as_gap(
        self, input_name: str, error: str, after: Job | None = None, before: Job | None = None
    ) -> Gap:
        gap = gap_between(input_name, after, before, error.rstrip("."))
        gap.unread_file = self.name
        gap.file_keys = self._keys(with_bare_name=len(self.head) < _HEAD_BYTES)
        return gap
