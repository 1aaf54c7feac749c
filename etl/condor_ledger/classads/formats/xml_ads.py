"""Records from `-xml` output. Each is parsed alone and without a DTD, so no entity expands."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from condor_ledger.classads import limits
from condor_ledger.classads.blocks import Readable, Record, split_stream
from condor_ledger.classads.formats.old_syntax import Expression, ad_text
from condor_ledger.text import decode

# A nested ad closes inside an attribute or a list; a record, before the next one or the end.
_END_OF_RECORD = re.compile(rb"</a>\s*</c>(?=[ \t\r]*\n\s*(?:<c>|</classads>|\*\*\*))|\n</c>")
_WRAPPING = re.compile(rb"<[?!][^>]*+>?|</?classads/?>|^-- [^\n]*", re.MULTILINE)
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b"a": b"\a", b"b": b"\b", b"f": b"\f"}
_CUT_SHORT = "the XML ends before </classads>, so later jobs are missing; export it again"


def _unescape(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8)]) if len(code) == 3 else _ESCAPED.get(code, code)


def _value(element: ElementTree.Element) -> Any:
    text = element.text or ""
    match element.tag:
        case "c":
            return {item.attrib["n"]: _value(item[0]) for item in element}
        case "l":
            return [_value(item) for item in element]
        case "s":
            return decode(_ESCAPE.sub(_unescape, text.encode()))
        case "b":
            return element.get("v") in ("t", "true")
        case "r":
            return float(text)
        case "un":
            return None
        case "er":
            return Expression("error")
    return Expression(text.strip())


def _converted(text: bytes, place: str) -> Iterator[Record]:
    try:
        for element in ElementTree.fromstring(f"<ads>{decode(text)}</ads>"):
            if element.tag != "c":
                raise ValueError(f"<{element.tag}> is no ad")
            yield Record(ad_text(_value(element)), place)
    except RecursionError:
        yield Record(text, place, limits.TOO_DEEP)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        yield Record(text, place, f"the record is not valid ClassAd XML: {error}")


def xml_records(stream: Readable, name: str) -> Iterator[Record]:
    is_open = False
    place = name
    for record in split_stream(stream, _END_OF_RECORD, name):
        text, place, problem = record
        for closes in re.findall(rb"<(/?)classads>", text):
            is_open = not closes
        if b"*** Warning" in text.partition(b"<c>")[0]:
            yield Record(b"*** Warning", place, limits.LOST_BY_CONDOR)
        if problem:
            yield record
        elif text := _WRAPPING.sub(b"", text).strip():
            yield from _converted(text, place)
    if is_open:
        yield Record(b"<classads>", place, _CUT_SHORT)
