"""Records from `-long` output and per-job files, where blank lines separate the ads."""

import re
from collections.abc import Iterator

from condor_ledger.classads import limits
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


class _Ad:
    """Paragraphs that only stray blank lines part. Each is searched once, however many there are."""

    def __init__(self, first: Record) -> None:
        self._first = first
        self._texts = [first.text]
        self._size = len(first.text)
        self._has_anchor = _has_anchor(first.text)
        self._names: dict[bytes, None] = {}

    def record(self) -> Record:
        return self._first._replace(text=b"".join(self._texts))

    def absorb(self, later: Record) -> bool:
        """False if `later` is another ad. Two ads always share some name."""
        has_anchor = _has_anchor(later.text)
        if self._first.problem or later.problem or (self._has_anchor and has_anchor):
            return False
        before = self._names = self._names or dict.fromkeys(_names(self._first.text))
        after = _names(later.text)
        if not before or not after or any(name in before for name in after):
            return False
        # After the last line of a sorted ad, a name from the start of the alphabet begins the next.
        is_sorted = len(before) > 10 and next(iter(before)) < b"c" < next(reversed(before))
        if (is_sorted and after[0] < b"c") or self._size > limits.RECORD_BYTES:
            return False
        before.update(dict.fromkeys(after))
        self._texts.append(later.text)
        self._size += len(later.text)
        self._has_anchor |= has_anchor
        return True


def is_cut_short(text: bytes) -> bool:
    """Whether a file of one ad is empty, or stops in a value that the books would use."""
    return not text.endswith(b"\n") and set(_names(text)[-1:]) <= _COLUMN_NAMES


def long_records(stream: Peeked, name: str) -> Iterator[Record]:
    paragraphs = _BLANK_LINES.split(stream.head[: 2**16])[:-1]
    is_double_spaced = len(paragraphs) > 5 and not any(b"\n" in p.strip() for p in paragraphs)
    previous = ad = None
    for record in split_stream(
        stream, _TWO_BLANK_LINES if is_double_spaced else _BLANK_LINES, name
    ):
        if record.text.strip() and not (ad and ad.absorb(record)):
            if ad:
                yield (previous := ad.record())
            ad = _Ad(record)
    current = ad.record() if ad else None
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
