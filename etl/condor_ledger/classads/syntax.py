"""What a line of HTCondor's `Name = value` syntax can be."""

import re
from enum import IntEnum
from functools import lru_cache

ATTRIBUTE_NAME = re.compile(r"[A-Za-z_][\w.]*|'[^']+'")
IDENTIFIER = re.compile(r"[a-z_]\w*")
# Outside strings and nested ads, an equals sign can only be part of a comparison.
WELL_FORMED_VALUE = r'^(?:"(?:[^"]|\\")*"|\[.*\]|[^"=[]|[=!<>]=|=[?!]=)*$'


class Role(IntEnum):
    ATTRIBUTE = 0
    BANNER = 1
    IGNORED = 2
    MALFORMED = 3


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role:
    """What a line is, judged by the text before its first equals sign."""
    if name.startswith("***"):
        return Role.MALFORMED if name.startswith("*** Warning") else Role.BANNER
    if name.startswith(("#", "-- ")):
        return Role.IGNORED
    return Role.ATTRIBUTE if ATTRIBUTE_NAME.fullmatch(name) else Role.MALFORMED


@lru_cache(maxsize=4096)
def read_head(head: bytes) -> tuple[str, Role]:
    """The name and the role of a line, from what stands before its value."""
    written, equals, _ = head.partition(b"=")
    name = written.decode().strip().lstrip("\ufeff")
    return name, role_of(name) if name or equals else Role.IGNORED
