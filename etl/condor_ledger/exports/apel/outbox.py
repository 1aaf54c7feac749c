"""Packs records into messages, and hands them to SSM only once all are whole and on disk."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dirq.QueueSimple import QueueSimple

from condor_ledger.exports.apel.sharing import share
from condor_ledger.exports.month import Month
from condor_ledger.storage.files import sync
from condor_ledger.storage.staging import staging

# The limit is 1 MB after SSM has signed, perhaps encrypted, and base64-encoded a message.
MOST_MESSAGE_BYTES = 500_000
# What APEL's own client writes.
MOST_MESSAGE_RECORDS = 1000


def messages_of(header: str, records: Iterable[str]) -> Iterator[bytes]:
    lines = [f"{header}\n"]
    size_bytes = len(lines[0])
    for record in records:
        if len(lines) > MOST_MESSAGE_RECORDS or size_bytes + len(record) > MOST_MESSAGE_BYTES:
            yield "".join(lines).encode("ascii")
            del lines[1:]
            size_bytes = len(lines[0])
        lines.append(record)
        size_bytes += len(record)
    if len(lines) > 1:
        yield "".join(lines).encode("ascii")


def holds_dirq(folder: Path) -> bool:
    return folder.is_dir() and any(
        re.fullmatch("[0-9a-f]{8}", path.name) and path.is_dir() for path in folder.iterdir()
    )


def _replace_unsent(path: Path, successors: list[Path]) -> None:
    """They take over its age, so that `status` sees how long SSM has not come."""
    with suppress(FileNotFoundError):
        written = path.stat().st_mtime
        path.unlink()
        for successor in successors[:1]:
            os.utime(successor, (min(written, successor.stat().st_mtime),) * 2)


def _make_shared_folder(folder: Path) -> None:
    """SSM's own recipe makes /var/spool/apel, and leaves the outgoing folder to its first user."""
    if not folder.is_dir():
        _make_shared_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        share(folder, folder.parent)
        sync(folder.parent)


def _move_folder(folder: Path, target: Path) -> None:
    try:
        folder.rename(target)
    except OSError:
        if not target.is_dir():
            raise
        for path in sorted(folder.iterdir()):
            path.rename(target / path.name)
    # ssmsend may have emptied and removed it already.
    with suppress(FileNotFoundError):
        sync(target)


class Outbox:
    """Messages wait in a hidden subfolder: SSM passes it over, and a rename cannot cross disks."""

    def __init__(self, folder: Path, month: Month) -> None:
        self._folder = folder
        # Tells this warehouse's files from those of another that shares the folder.
        origin = hashlib.sha256(os.fsencode(month.warehouse.root)).hexdigest()[:6]
        self._prefix = f"{month.name}-{origin}-"
        self._warehouse = month.warehouse
        self.staged: list[Path] = []

    @contextmanager
    def staging(self) -> Iterator[None]:
        _make_shared_folder(self._folder)
        with staging(self._warehouse, self._folder) as stage:
            self._staging = stage.hidden
            yield

    def stage(self, label: str, message: bytes) -> None:
        # ssmsend deletes a file by name once it is sent, so other content needs another name.
        digest = hashlib.sha256(message).hexdigest()[:12]
        path = self._staging / f"{self._prefix}{label}-{len(self.staged) + 1:05d}-{digest}"
        path.write_bytes(message)
        share(path, self._folder)
        sync(path)
        self.staged.append(path)

    def _unsent_flat(self) -> set[Path]:
        """What earlier exports left. Each export holds the whole month, withdrawals too."""
        return set(self._folder.glob(f"{self._prefix}*"))

    def hand_over_flat(self) -> list[Path]:
        files = [path.replace(self._folder / path.name) for path in self.staged]
        for path in self._unsent_flat() - set(files):
            _replace_unsent(path, files)
        sync(self._folder)
        return files

    def hand_over_dirq(self) -> list[Path]:
        """The queue's folders are made aside, since one that SSM cannot enter would stop it."""
        # With a folder for each second, we hardly ever meet one of another program.
        queue = QueueSimple(str(self._staging), granularity=1)
        names = [Path(queue.add_path(str(path))) for path in self.staged]
        for name in sorted({name.parent for name in names}):
            share(self._staging / name, self._folder)
            _move_folder(self._staging / name, self._folder / name)
        sync(self._folder)
        # Flat files of ours would lie beside a dirq for ever.
        for path in self._unsent_flat():
            path.unlink(missing_ok=True)
        return [self._folder / name for name in names]
