"""A note that the tables were up to date, with a digest of each file and folder that this rested on.

Checking it needs no library, so a query need not load them to know that its figures are current.
"""

import json
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from condor_ledger.resources import SQL_FOLDER

SEAL = "derived/seal.json"
_CODE_FOLDERS = (Path(__file__).parents[1], SQL_FOLDER)


def _digest(path: str) -> int | None:
    """Of a file's bytes, or of the names in a folder."""
    with suppress(OSError):
        if os.path.isdir(path):
            return zlib.crc32(os.fsencode("/".join(sorted(os.listdir(path)))))
        return zlib.crc32(Path(path).read_bytes())
    return None


def _code_date() -> int:
    walks = (os.walk(folder) for folder in _CODE_FOLDERS)
    paths = (f"{at}/{name}" for walk in walks for at, _, names in walk for name in names)
    return max(os.stat(path).st_mtime_ns for path in paths if path.endswith((".py", ".sql")))


def new_seal(root: Path, config: Path | None, watched: Iterable[Path]) -> dict[str, Any]:
    catalog = (root / "ledger.duckdb").stat()
    return {
        "subject": [str(root), str(config), _code_date(), catalog.st_size, catalog.st_mtime_ns],
        "digests": {str(path): _digest(str(path)) for path in watched},
    }


def read_seal(root: Path, config: Path | None) -> dict[str, Any] | None:
    """None unless there is a seal, and it still holds."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        seal: dict[str, Any] = json.loads((root / SEAL).read_bytes())
        now = new_seal(root, config, seal["digests"])
        is_whole = all(
            os.path.getsize(f"{root}/{path}") == size for path, size in seal["parts"].items()
        )
        if is_whole and seal == seal | now:
            return seal
    return None
