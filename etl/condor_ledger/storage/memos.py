"""The one way to say "these inputs, this result": a digest of the inputs, kept beside the result.

It needs no library, so a query can see that its figures are current without loading any.
"""

import hashlib
import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from condor_ledger.resources import SQL_FOLDER
from condor_ledger.storage.files import write_durably

MEMOS = "derived/memos"


def digest_of(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]


@cache
def code_digest() -> str:
    """Of this program's Python and SQL."""
    digest = hashlib.sha256()
    for top in dict.fromkeys([Path(__file__).parents[1], SQL_FOLDER]):
        for folder, _, names in sorted(os.walk(top)):
            for name in sorted(n for n in names if n.endswith((".py", ".sql", ".toml"))):
                with open(f"{folder}/{name}", "rb", buffering=0) as file:
                    digest.update(file.read())
    return digest.hexdigest()[:24]


def content_digest(path: str | Path) -> str | None:
    """Of a file's bytes, or of the names in a folder. None if there is neither."""
    with suppress(OSError):
        if os.path.isdir(path):
            return digest_of(sorted(os.listdir(path)))
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:24]
    return None


def _seal(inputs: Any, result: bytes) -> bytes:
    """It covers the result too, so a damaged memo is merely out of date."""
    return digest_of([code_digest(), inputs, hashlib.sha256(result).digest()]).encode()


def recall(root: Path, name: str, inputs: Any) -> Any:
    """What this version of the program remembered for these inputs, or else None."""
    with suppress(OSError):
        seal, _, result = (root / MEMOS / name).read_bytes().partition(b"\n")
        if seal == _seal(inputs, result):
            return json.loads(result)
    return None


def remember(root: Path, name: str, inputs: Any, result: Any) -> None:
    """Whoever may not write in the warehouse works the result out again next time."""
    text = json.dumps(result).encode()
    with suppress(OSError):
        write_durably(root / MEMOS / name, _seal(inputs, text) + b"\n" + text)


def settings_if_current(root: Path, config: Path | None) -> dict[str, Any] | None:
    """DuckDB's settings, if ledger.duckdb was found up to date and nothing has changed since."""
    with suppress(OSError, LookupError, TypeError):
        memo = recall(root, "current", current_inputs(root, config))
        is_whole = all(os.path.getsize(f"{root}/{p}") == size for p, size in memo["sizes"].items())
        if is_whole and all(content_digest(p) == known for p, known in memo["watched"].items()):
            return dict(memo["settings"])
    return None


def current_inputs(root: Path, config: Path | None) -> list[object]:
    catalog = (root / "ledger.duckdb").stat()
    return [str(root), str(config), catalog.st_size, catalog.st_mtime_ns]
