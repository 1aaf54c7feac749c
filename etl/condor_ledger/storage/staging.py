"""Files on their way out of the warehouse. They may name people, so no killed command may leave any.

They are made in a hidden folder beside their place, from where a rename cannot cross disks. That
folder is locked while its maker lives, and the warehouse notes it, so the next run can remove it.
"""

import fcntl
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from condor_ledger.errors import UsageError
from condor_ledger.storage.files import make_folder, sync
from condor_ledger.storage.warehouse import Warehouse

# Ours, and what earlier releases left.
_STAGE = re.compile(r"\.condor-ledger-[0-9a-f]{6,12}")
_TEMPORARY_FILE = re.compile(r"\..+\.[0-9a-f]{8}\.tmp(\.wal)?")


def _notes(warehouse: Warehouse) -> Path:
    return warehouse.root / "locks" / "stages"


def _remove_if_abandoned(stage: Path) -> None:
    with suppress(OSError):
        descriptor = os.open(stage, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(stage)
        finally:
            os.close(descriptor)


def remove_leftovers(folder: Path) -> None:
    with suppress(OSError):
        for name in os.listdir(folder):
            if _STAGE.fullmatch(name):
                _remove_if_abandoned(folder / name)
            elif _TEMPORARY_FILE.fullmatch(name):
                (folder / name).unlink(missing_ok=True)


def remove_abandoned_stages(warehouse: Warehouse) -> None:
    for note in _notes(warehouse).glob(".condor-ledger-*"):
        with suppress(OSError):
            if (stage := note.readlink()).name == note.name:
                _remove_if_abandoned(stage)
            if not os.path.lexists(stage):
                note.unlink()


class Stage:
    def __init__(self, folder: Path, hidden: Path) -> None:
        self.folder, self.hidden = folder, hidden
        self._placed: set[str] = set()
        self._tidied = {folder}

    @contextmanager
    def placing(self, name: str) -> Iterator[Path]:
        """Yield a path, whose file takes `name` below the folder if the block succeeds."""
        path, temporary = self.folder / name, self.hidden / secrets.token_hex(8)
        # Some file systems, and most that files are copied to, ignore case.
        if name.casefold() in self._placed:
            raise UsageError(f"Two files would both be {path}. Rename one of their subjects.")
        self._placed.add(name.casefold())
        yield temporary
        sync(temporary)
        make_folder(path.parent)
        if path.parent not in self._tidied:
            self._tidied.add(path.parent)
            remove_leftovers(path.parent)
        os.replace(temporary, path)
        sync(path.parent)

    def write(self, name: str, content: bytes) -> Path:
        with self.placing(name) as temporary:
            temporary.write_bytes(content)
        return self.folder / name


def require_folder(folder: Path) -> None:
    if any(path.exists() and not path.is_dir() for path in (folder, *folder.parents)):
        raise UsageError(f"{folder} is a file, or lies in one. Give --out a folder.")


@contextmanager
def staging(warehouse: Warehouse, folder: Path) -> Iterator[Stage]:
    require_folder(folder)
    make_folder(folder)
    remove_leftovers(folder)
    hidden = folder.absolute() / f".condor-ledger-{secrets.token_hex(6)}"
    note = _notes(warehouse) / hidden.name
    # An analyst cannot write the note. The next export to this folder then does the removing.
    with suppress(OSError):
        make_folder(note.parent)
        note.symlink_to(hidden)
    hidden.mkdir(mode=0o700)
    descriptor = os.open(hidden, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield Stage(folder, hidden)
    finally:
        shutil.rmtree(hidden, ignore_errors=True)
        os.close(descriptor)
        with suppress(OSError):
            note.unlink()
