"""What a file that the admin edits may cost. It loads no library, so that `sql` starts quickly."""

import re
import tomllib
from pathlib import Path
from typing import Any

from condor_ledger.errors import UsageError

FILE_BYTES = 16 * 2**20
NESTING_DEPTH = 100
TOO_DEEP = f"it is nested deeper than the limit of {NESTING_DEPTH} levels"

_PART_OF_KEY = r"""(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+{_PART_OF_KEY}[ \t]*+){{{NESTING_DEPTH}}}")


def read_bytes(path: Path, what: str) -> bytes:
    """`what` says which file it is, should it be missing."""
    try:
        with path.open("rb") as file:
            data = file.read(FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(
            f"{path}: cannot read {what}: {error.strerror}. Check the path and its permissions."
        ) from error
    if len(data) > FILE_BYTES:
        raise UsageError(
            f"{path} is larger than the limit of {FILE_BYTES // 2**20} MB. "
            f"Name a file that holds only {what}."
        )
    return data


def parse_toml(text: str) -> dict[str, Any]:
    """Raises RecursionError for deep keys too, on which tomllib would spend quadratic memory."""
    if _DEEP_KEY.search(text):
        raise RecursionError
    return tomllib.loads(text)
