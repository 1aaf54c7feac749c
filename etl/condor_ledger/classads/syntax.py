"""What a line of HTCondor's `Name = value` syntax can be."""

import re
from enum import IntEnum
from functools import lru_cache

ATTRIBUTE_NAME = re.compile(r"[A-Za-z_][\w.]*|'[^']+'")
IDENTIFIER = re.compile(r"[a-z_]\w*")
PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# Outside strings and nested ads, an equals sign can only be part of a comparison.
WELL_FORMED_VALUE = r'^(?:"(?:[^"]|\\")*"|\[.*\]|[^"=[]|[=!<>]=|=[?!]=)*$'


class Role(IntEnum):
    ATTRIBUTE = 0
    BANNER = 1
    IGNORED = 2
    MALFORMED = 3
    # Two kinds of attribute that the scanner treats apart.
    DROPPED = 4
    COPIED_FROM_MACHINE = 5


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role:
    """What a line is, judged by the text before its first equals sign."""
    if name.startswith("***"):
        return Role.MALFORMED if name.startswith("*** Warning") else Role.BANNER
    if name.startswith(("#", "-- ")):
        return Role.IGNORED
    return Role.ATTRIBUTE if ATTRIBUTE_NAME.fullmatch(name) else Role.MALFORMED
