"""Files that hold a secret are used only while other accounts have no access to them."""

import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from condor_ledger.config.loading import read_text
from condor_ledger.errors import UsageError


def _is_exposed(path: Path) -> bool:
    """The group may have access: that is how root shares a secret with a service."""
    # Whoever reads a file that is missing has the better words for that.
    with suppress(OSError):
        found = path.stat()
        is_open = found.st_mode & (stat.S_IROTH | stat.S_IWOTH)
        return bool(is_open and stat.S_ISREG(found.st_mode) and found.st_size)
    return False


def _files_at(path: Path) -> Iterator[Path]:
    yield path
    with suppress(OSError):
        yield from sorted(path.iterdir())


def require_private(path: Path, what: str, *, is_replaceable: bool = True) -> None:
    """Refuse this file, or the files in this folder, if others can read or write them."""
    if exposed := [str(file.absolute()) for file in _files_at(path) if _is_exposed(file)]:
        advice = "Replace the secret if one may have read it, and run" if is_replaceable else "Run"
        raise UsageError(
            f"{path} holds {what}, and is open to every account of this machine. "
            f"{advice}: {shlex.join(['chmod', 'o=', *exposed])}"
        )


def read_secret(path: Path, what: str) -> str:
    require_private(path, what)
    return read_text(path, what)
