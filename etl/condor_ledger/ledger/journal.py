"""A folder of numbered, checksummed records that only grows, and the files that each vouches for.

A commit makes NUMBER.pending, writes its files, fills the pending record, and renames that to
NUMBER.json. So files beside a pending record were never committed and can be deleted, while
files with no record at all show that a record was lost.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from condor_ledger.errors import DamageError
from condor_ledger.storage.files import make_folder, sync

_DIGITS = 8


def _checksum(body: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def record_bytes(body: dict[str, Any]) -> bytes:
    return (json.dumps(body | {"checksum": _checksum(body)}) + "\n").encode()


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []


def _number_in(name: str) -> int:
    digits = name.lstrip(".")[:_DIGITS]
    return int(digits) if len(digits) == _DIGITS and digits.isdecimal() else 0


def prefix_of(number: int) -> str:
    """How the names of a record and of its files start."""
    return f"{number:0{_DIGITS}d}"


@dataclass(frozen=True)
class Journal:
    folder: Path
    file_folders: Sequence[Path]

    def path(self, number: int, suffix: str = ".json") -> Path:
        return self.folder / f"{prefix_of(number)}{suffix}"

    def numbers(self) -> set[int]:
        return {_number_in(name) for name in _names_in(self.folder) if name[_DIGITS:] == ".json"}

    def last_number(self, known: int = 0) -> int:
        """The newest record's number, or 0. Raises if the files show that a later one existed.

        `known` saves listing the records, for a caller who has seen that it was the newest.
        """
        written = max((_number_in(n) for f in self.file_folders for n in _names_in(f)), default=0)
        last = known if known and self.path(known).exists() else max(self.numbers(), default=0)
        while self.path(last + 1).exists():
            last += 1
        # A writer may commit or give up meanwhile, so look again in the order that it works in.
        is_lost = (
            written > last
            and not self.path(written, ".pending").exists()
            and not self.path(written).exists()
            and self.files_of(written)
        )
        if is_lost:
            raise DamageError.of(self.path(written), "is missing")
        return last

    def read(self, number: int) -> tuple[dict[str, Any], str]:
        """A record and its checksum."""
        path = self.path(number)
        try:
            body = json.loads(path.read_bytes())
            checksum = body.pop("checksum")
        except FileNotFoundError as error:
            raise DamageError.of(path, "is missing") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise DamageError.of(path, "is unreadable") from error
        if checksum != _checksum(body):
            raise DamageError.of(path, "was changed after it was written")
        return body, checksum

    @contextmanager
    def appending(self, known: int = 0) -> Iterator[int]:
        """Reserve the next number, and discard its files unless it is committed. Needs a lock."""
        number = self.last_number(known) + 1
        pending = self.path(number, ".pending")
        make_folder(self.folder)
        pending.touch()
        sync(self.folder)
        self._discard_files(number)
        try:
            yield number
        finally:
            if pending.exists():
                with suppress(OSError):
                    self._discard_files(number)
                    pending.unlink()

    def discard_uncommitted(self) -> None:
        """Remove what a killed writer left. Needs the lock."""
        if any(name.endswith(".pending") for name in _names_in(self.folder)):
            with self.appending():
                pass

    def commit(self, number: int, body: dict[str, Any]) -> None:
        pending = self.path(number, ".pending")
        pending.write_bytes(record_bytes(body))
        sync(pending)
        os.replace(pending, self.path(number))
        sync(self.folder)

    def files_of(self, number: int) -> list[Path]:
        folders = self.file_folders
        return [f / name for f in folders for name in _names_in(f) if _number_in(name) == number]

    def _discard_files(self, number: int) -> None:
        for path in self.files_of(number):
            path.unlink()
            sync(path.parent)
