"""Reads a logo, and tells its format by its content."""

from pathlib import Path
from typing import NamedTuple

from condor_ledger.errors import UsageError

_LARGEST_BYTES = 2 * 2**20


class Logo(NamedTuple):
    path: Path
    media_type: str
    content: bytes


def read_logo(path: Path) -> Logo:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UsageError(
            f"{path}: cannot read the logo: {error.strerror}. Check the path and its permissions."
        ) from error
    if len(content) > _LARGEST_BYTES:
        raise UsageError(f"{path}: the logo is over 2 MiB, and every report holds it. Shrink it.")
    if content.startswith(b"\x89PNG"):
        return Logo(path, "image/png", content)
    if content.startswith(b"\xff\xd8\xff"):
        return Logo(path, "image/jpeg", content)
    if b"<svg" in content:
        return Logo(path, "image/svg+xml", content)
    raise UsageError(f"{path}: the logo is no PNG, JPEG or SVG file. Convert it to one of those.")
