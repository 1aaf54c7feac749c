"""The CE's `apel_acct_group.map`, read as HTCondor's userMap() reads it, or else refused by line."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.config.loading import read_text
from condor_ledger.errors import UsageError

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
# RE2 accepts these, and reads them differently from PCRE.
_READ_DIFFERENTLY = re.compile(r"(?<!\\)(?:\\\\)*(\{,\d+\}|\\[v1-9])")


class MapLine(NamedTuple):
    path: Path
    # Matches a whole key, so that replacing it gives the FQAN with its \1 filled in.
    regex: str
    fqan: str


def _unquoted(field: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", field[1:-1]) if field.startswith('"') else field


def _entry(path: Path, found: re.Match[str]) -> MapLine:
    fqan = _unquoted(found["fqan"])
    if found["regex"] is None:
        regex = "^" + re.sub(r"([!-/:-@\[-^`{-~])", r"\\\1", _unquoted(found["key"])) + "$"
    else:
        regex = found["regex"]
        if "\\\\" in regex:
            raise ValueError("versions of HTCondor disagree on what two backslashes mean")
        if odd := _READ_DIFFERENTLY.search(regex):
            raise ValueError(f"{odd[1]} is not supported")
    if re.search(r"\\(?![0-8])", fqan):
        raise ValueError(r"in the FQAN, a backslash must be followed by a digit from 0 to 8")
    # Arrow and DuckDB share the RE2 engine. The first group stands for HTCondor's \0.
    pc.replace_substring_regex(pa.array([""]), regex, fqan)
    shifted = re.sub(r"\\(\d)", lambda group: rf"\{int(group[1]) + 1}", fqan)
    entry = MapLine(path, f"^.*?((?{found['flags'] or ''}:{regex})).*$", shifted)
    pc.replace_substring_regex(pa.array([""]), entry.regex, entry.fqan)
    return entry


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
                raise UsageError(
                    f"{place}: {error}. Write the line more plainly; look-ahead, back-references "
                    "and other extensions of PCRE are not supported."
                ) from error


def read_vo_map(path: Path) -> list[MapLine]:
    """The lines in the order that they are tried."""
    return list(_entries(path, may_include=True))


def files_of_vo_map(path: Path) -> list[Path]:
    """The map, and the files and folders that it includes."""
    lines = map(str.strip, read_text(path, "the VO map").split("\n"))
    found = filter(None, map(_INCLUDE.fullmatch, lines))
    targets = [path.parent / _unquoted(included["path"]) for included in found]
    return [path, *targets, *(file for target in targets for file in _included_files(target))]
