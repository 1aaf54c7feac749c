"""Other people's text: decoding it, and showing it without letting it act."""

import codecs
import difflib
import io
import re
from collections.abc import Iterable, Iterator

import webencodings

_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# One history file can hold the UTF-8 of one user beside the Latin-1 of another.
_STRAY_BYTES = "windows-1252"
codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def decode(piece: bytes) -> str:
    """A piece from the middle of a UTF-8 text, where no byte order mark can stand."""
    return piece.decode("utf-8", _STRAY_BYTES)


def is_utf16(head: bytes) -> bool:
    return head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def decode_chunks(chunks: Iterable[bytes]) -> Iterator[str]:
    """A file's text: UTF-8, unless its byte order mark says otherwise."""
    texts: Iterator[str] = webencodings.iter_decode(chunks, "utf-8", _STRAY_BYTES)[0]
    return texts


def decode_stream(stream: io.RawIOBase) -> io.TextIOWrapper:
    """UTF-8 text that keeps its line ends."""
    return io.TextIOWrapper(io.BufferedReader(stream), "utf-8", _STRAY_BYTES, newline="")


def decode_file(data: bytes) -> str:
    """A small file's text, with plain line ends."""
    return re.sub(r"\r+\n?", "\n", "".join(decode_chunks([data])))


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
