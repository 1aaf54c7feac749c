"""The CE's `apel_acct_group.map`, read as HTCondor's userMap() reads it, or else refused by line."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from condor_ledger.config.loading import read_text
from condor_ledger.errors import UsageError
from condor_ledger.text import decode

_QUOTED = r'"(?:\\.|[^"\\])*"'
_WORD = r'[^\s"]\S*'
# HTCondor ignores whatever follows the third field.
_LINE = re.compile(
    rf"""(?P<method>{_QUOTED}|{_WORD}) \s+
         (?: /(?P<regex>(?:\\.|[^/\\])*)/(?P<flags>[iU]*) | (?P<key>{_QUOTED}|(?!/){_WORD}) ) \s+
         (?P<fqan>{_QUOTED}|(?!\#){_WORD}) (?:\s.*)?""",
    re.VERBOSE,
)
_INCLUDE = re.compile(rf"@include\s+(?P<path>{_QUOTED}|{_WORD})(?:\s.*)?")
# HTCondor's default LOCAL_CONFIG_DIR_EXCLUDE_REGEXP, which it applies to an included folder.
_LEFTOVER_FILE = re.compile(r"\..*|.*~|#.*|.*\.rpmsave|.*\.rpmnew|.*\.dpkg-.*|.*\.cfsaved")
# PCRE2 read this as plain text until version 10.43, and since then as a count.
_DEPENDS_ON_VERSION = re.compile(r"(?<!\\)\{,\d+\}")
# The library of Python reads these as JavaScript does, and HTCondor does not.
_OTHER_ESCAPES = re.compile(r"\\(x(?![0-9a-fA-F]{2})|[uU])")
_GROUP = re.compile(rb"\\(\d)")


class MapLine(NamedTuple):
    path: Path
    # A line has either a whole key, or a regex that is searched in each key.
    key: str | None
    regex: str | None
    fqan: str


@cache
def _compiled(regex: str) -> Any:
    """With HTCondor's own engine, and like HTCondor on bytes."""
    import pcre2

    try:
        return pcre2.compile(regex.encode(), jit=False)
    except pcre2.PatternError as error:
        raise ValueError(f"the pattern is not valid: {error}") from error


def _mapped(key: str, regex: str, fqan: str) -> str | None:
    import pcre2

    try:
        found = _compiled(regex).search(key.encode())
    except pcre2.LibraryError:
        # A search that exceeds the engine's limits is no match to HTCondor either.
        return None
    if not found:
        return None
    return decode(_GROUP.sub(lambda group: found[int(group[1])] or b"", fqan.encode()))


def mapped_fqans(keys: pa.Array, regexes: pa.Array, fqans: pa.Array) -> pa.Array:
    """Each FQAN with its groups filled in, or NULL where the regex does not match the key."""
    rows = zip(keys.to_pylist(), regexes.to_pylist(), fqans.to_pylist(), strict=True)
    return pa.array([None if None in row else _mapped(*row) for row in rows], pa.string())


def _unquoted(field: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", field[1:-1]) if field.startswith('"') else field


def _entry(path: Path, found: re.Match[str]) -> MapLine:
    fqan, regex = _unquoted(found["fqan"]), found["regex"]
    if re.search(r"\\(?![0-9])", fqan):
        raise ValueError("in the FQAN, a backslash must be followed by a digit")
    if regex is None:
        key = _unquoted(found["key"])
        line, groups = MapLine(path, key, None, fqan.replace(r"\0", key)), 0
    else:
        if "\\\\" in regex:
            raise ValueError("versions of HTCondor disagree on what two backslashes mean")
        if odd := _DEPENDS_ON_VERSION.search(regex):
            raise ValueError(f"versions of HTCondor disagree on what {odd[0]} means")
        if _OTHER_ESCAPES.search(regex):
            raise ValueError(r"a character's code must be written with two digits, as in \x41")
        regex = f"(?{found['flags']}){regex}" if found["flags"] else regex
        line, groups = MapLine(path, None, regex, fqan), _compiled(regex).groups
    if (highest := max(map(int, _GROUP.findall(fqan.encode())), default=0)) > groups:
        raise ValueError(rf"the FQAN has \{highest}, and the pattern has no such group")
    return line


def _included_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(p for p in path.iterdir() if p.is_file() and not _LEFTOVER_FILE.fullmatch(p.name))


def _entries(path: Path, *, may_include: bool) -> Iterator[MapLine]:
    for number, raw in enumerate(read_text(path, "the VO map").split("\n"), start=1):
        line, place = raw.strip(), f"{path}, line {number}"
        if not line or line.startswith("#"):
            continue
        if included := _INCLUDE.fullmatch(line):
            if not may_include:
                raise UsageError(
                    f"{place}: HTCondor ignores an @include within an included file. Move it."
                )
            if not (target := path.parent / _unquoted(included["path"])).exists():
                raise UsageError(f"{place}: {target} does not exist. Copy it from the CE.")
            for file in _included_files(target):
                yield from _entries(file, may_include=False)
        elif not (found := _LINE.fullmatch(line)):
            raise UsageError(f"{place}: expected three fields, as in: * atlas001 /atlas/Role=pilot")
        # userMap() looks only at the lines of the method *.
        elif _unquoted(found["method"]) == "*":
            try:
                yield _entry(path, found)
            except ValueError as error:
                raise UsageError(f"{place}: {error}. Correct the line.") from error


def read_vo_map(path: Path) -> list[MapLine]:
    """The lines in the order that they are tried."""
    return list(_entries(path, may_include=True))


def files_of_vo_map(path: Path) -> list[Path]:
    """The map, and the files and folders that it includes."""
    lines = map(str.strip, read_text(path, "the VO map").split("\n"))
    found = filter(None, map(_INCLUDE.fullmatch, lines))
    targets = [path.parent / _unquoted(included["path"]) for included in found]
    return [path, *targets, *(file for target in targets for file in _included_files(target))]
