"""Other people's text: decoding it, and showing it without letting it act."""

import codecs
import difflib
import math
import re
from collections.abc import Iterable

_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# One history file can hold the UTF-8 of one user beside the Latin-1 of another.
codecs.register_error("windows-1252", _as_windows_1252)


def decode(data: bytes) -> str:
    """UTF-8, with any stray byte read as Windows-1252."""
    return data.decode("utf-8", "windows-1252")


def is_utf16(head: bytes) -> bool:
    return head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def decode_file(data: bytes) -> str | None:
    """A small text file as editors and spreadsheets save it, with plain line ends. None if binary."""
    from charset_normalizer import from_bytes

    # With one byte to judge by, it takes the first encoding that fits, so valid UTF-8 always wins.
    encodings = ["utf_8", "utf_16", "cp1252"]
    found = from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=encodings
    ).best()
    return None if found is None or "\0" in str(found) else re.sub(r"\r+\n?", "\n", str(found))


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def spreadsheet_text(text: str) -> str:
    """Keep a spreadsheet from running a CSV cell as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else all of them."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean {nearest[0]}?"
    return f"Known: {', '.join(choices) or 'none'}."
