"""The CE's `apel_acct_group.map`: lines of `* key FQAN` or `* /regex/ FQAN`."""

import re
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.config.loading import read_text
from condor_ledger.errors import UsageError

_LINE = re.compile(
    r"""\S+ \s+ (?: /(?P<regex>(?:\\.|[^/\\])*)/(?P<flags>[iU]*)
                  | "(?P<quoted>(?:\\.|[^"\\])*)" | (?P<word>[^\s/"]\S*) )
        \s+ (?: "(?P<quoted_fqan>[^"]+)" | (?P<fqan>[^\s"#]\S*) ) (?:\s+\#.*)?""",
    re.VERBOSE,
)


class MapLine(NamedTuple):
    line: int
    # Matches a whole key, so that replacing it gives the FQAN with its \1 filled in.
    regex: str
    fqan: str


def _regex(found: re.Match[str]) -> str:
    if found["regex"] is not None:
        return f"^.*?(?{found['flags']}:{found['regex']}).*$"
    key = found["word"] or found["quoted"].replace('\\"', '"')
    return "^" + re.sub(r"([!-/:-@\[-^`{-~])", r"\\\1", key) + "$"


def read_vo_map(path: Path) -> list[MapLine]:
    entries = []
    for number, raw in enumerate(read_text(path, "the VO map").split("\n"), start=1):
        line = raw.strip()
        if not line or line.startswith("#"):
            continue
        if not (found := _LINE.fullmatch(line)):
            raise UsageError(
                f"{path}, line {number}: expected three fields, as in: * atlas001 /atlas/Role=pilot"
            )
        entry = MapLine(number, _regex(found), found["fqan"] or found["quoted_fqan"])
        try:
            # Arrow and DuckDB share the RE2 engine.
            pc.replace_substring_regex(pa.array([""]), entry.regex, entry.fqan)
        except pa.ArrowInvalid as error:
            raise UsageError(
                f"{path}, line {number}: {error}. Correct the expression; "
                "look-ahead and back-references are not supported."
            ) from error
        entries.append(entry)
    return entries
