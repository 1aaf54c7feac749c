"""Durable file writes: write, fsync, rename, fsync the folder."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from condor_ledger.errors import DamageError


def write_privately() -> None:
    """From now on, this process makes nothing that other accounts can open."""
    os.umask(os.umask(0o077) | 0o007)


def sync(path: Path) -> None:
    """Flush a file or a folder to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path) -> None:
    """Create a folder and its parents so that they survive a power cut."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync(folder.parent)


def hidden_name(path: Path) -> Path:
    """A unique name beside `path` that Parquet readers and globs pass over."""
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` whole if the block succeeds."""
    make_folder(path.parent)
    temporary = hidden_name(path)
    try:
        yield temporary
        sync(temporary)
        os.replace(temporary, path)
        sync(path.parent)
    finally:
        temporary.unlink(missing_ok=True)


def write_durably(path: Path, content: bytes | memoryview) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_files(root: Path, paths: Iterable[str]) -> None:
    for path in paths:
        if not (root / path).exists():
            raise DamageError.of(root / path, "is missing")


def require_checksum(path: Path, sha256: str) -> None:
    if not path.is_file():
        raise DamageError.of(path, "is missing")
    if sha256_of(path) != sha256:
        raise DamageError.of(path, "was changed after it was written")


def has_checksum(path: Path, sha256: str) -> bool:
    return path.is_file() and sha256_of(path) == sha256
