"""Records from `-long` output and per-job files, where blank lines separate the ads."""

import re
from collections.abc import Iterator

from condor_ledger.classads.blocks import Record, split_stream
from condor_ledger.classads.fields import FIELDS
from condor_ledger.classads.formats.streams import Peeked

_BLANK_LINES = re.compile(rb"\n(?:[ \t\r]*+\n)++")
_TWO_BLANK_LINES = re.compile(rb"\n(?:[ \t\r]*+\n){2,}+")
_NAME = re.compile(rb"^[ \t]*([A-Za-z_][\w.]*)[ \t]*=", re.MULTILINE)
_ANCHOR = re.compile(rb"(?im)^[ \t]*(?:globaljobid|machine|myaddress)[ \t]*=")
_COLUMN_NAMES = {field.attribute.lower().encode() for field in FIELDS}
CUT_SHORT = "the file ends in the middle of a line. If it is whole, add a line end to it"


def _names(text: bytes) -> list[bytes]:
    return _NAME.findall(text.lower())


def _has_anchor(text: bytes) -> bool:
    return b"\nGlobalJobId =" in text or _ANCHOR.search(text) is not None


def _continues(earlier: Record, later: Record) -> bool:
    """Whether only a stray blank line parts these two. Two ads always share some name."""
    if earlier.problem or later.problem or (_has_anchor(earlier.text) and _has_anchor(later.text)):
        return False
    before, after = _names(earlier.text), _names(later.text)
    if not before or not after or set(before) & set(after):
        return False
    # After the last line of a sorted ad, a name from the start of the alphabet begins the next.
    return not (len(before) > 10 and before[0] < b"c" and after[0] < b"c" < before[-1])


def is_cut_short(text: bytes) -> bool:
    """Whether a file of one ad is empty, or stops in a value that the books would use."""
    return not text.endswith(b"\n") and set(_names(text)[-1:]) <= _COLUMN_NAMES


def long_records(stream: Peeked, name: str) -> Iterator[Record]:
    paragraphs = _BLANK_LINES.split(stream.head[: 2**16])[:-1]
    is_double_spaced = len(paragraphs) > 5 and not any(b"\n" in p.strip() for p in paragraphs)
    previous = current = None
    for record in split_stream(
        stream, _TWO_BLANK_LINES if is_double_spaced else _BLANK_LINES, name
    ):
        if current and _continues(current, record):
            current = current._replace(text=current.text + record.text)
        elif record.text.strip():
            if current:
                yield current
            previous, current = current, record
    if current and previous and not current.text.endswith(b"\n"):
        # An editor may drop the last line end; a cut also loses the attributes after it.
        last, usual = _names(current.text), _names(previous.text)
        if (
            last
            and last[-1:] != usual[-1:]
            and (len(last) < len(usual) or last[-1] in _COLUMN_NAMES)
        ):
            current = current._replace(problem=current.problem or CUT_SHORT)
    if current:
        yield current
