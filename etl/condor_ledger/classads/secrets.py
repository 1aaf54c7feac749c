"""Removes secrets before anything is written or shown."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

REMOVED = "[removed]"

_SECRET_NAMES = re.compile(
    r"(?!.*publicclaimid).*claimid(s|list)?"
    r"|(orig_|match_exp_|match_|remote_|submit_)*(env|environment|osg_environment|capability|transferkey)"
    r"|_condor_priv.*|.*(password|passwd|secret|sessionkey|bearertoken|accesstoken).*"
)
_NAMES_IN_TEXT = r"claimid(?:s|list)?|environment|env|transferkey|\bcapability|password|secret"
# Each pattern's first group is the context that stays. The syntax is RE2's.
_SECRET_VALUES = (
    r"(^|[^A-Za-z]|%[0-9A-Fa-f]{2})eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?",
    r"(?i)((?:authorization\W{1,9}|authz=|[\"'=])bearer(?:[ :=]|%20|' ')+)[\w.~+/=-]{4,}",
    r"(?i)(bearer(?:[ :=]|%20|' ')+)[\w.~+/=-]{16,}",
    # In arguments, a quote or a space is written with further quotes around it.
    r"(?i)((?:authz|token|password|passwd|secret|api[_-]?key)=[\\\"']*)[^\s\"'&\\\[=]{4,}=*",
    r"(?i)(-[\w-]*(?:token|password|api[_-]?key)(?:' ')?[ \\\"']+)[^\s\"'&\\\[-][^\s\"'&\\]{5,}",
    r"(://[^/\s:@\"]+:)[^/\s@\"\[]+@",
    r"(>#\d+#\d+#)(?:\[[^\]]*\])?[0-9a-fA-F]{8,}",
    # A secret attribute in a nested ad, or glued to a line that a torn write cut off.
    rf'(?i)((?:\b(?:orig_)?|\d)(?:{_NAMES_IN_TEXT}) = ")(?:[^"\\]|\\.)*',
)
# A value is searched only if it holds one of these, in any case. Each has at least three bytes.
SECRET_HINTS = (
    *("eyj", "bearer", "authz=", "token", "passw", "secret", "api", "://"),
    *("claimid", "environment", "env = ", "transferkey", "capability"),
    *(f">#{digit}" for digit in range(10)),
)
_ANY_SECRET_VALUE = "|".join(f"(?:{pattern})" for pattern in _SECRET_VALUES)
_ASSIGNMENT = re.compile(r"""(?<![\w.])(\w+)(?:\s*=\s*(?=["{\[])|\s+=\s|"\s*:|"\s*>)""")
_GLUED_SECRET = re.compile(rf"(?i)({_NAMES_IN_TEXT}) = ")


def scrub_values(values: pa.Array) -> pa.Array:
    """Blank out tokens and claim ids wherever they stand in these strings."""
    if not len(values):
        return values
    is_suspect = pc.match_substring_regex(values, _ANY_SECRET_VALUE)
    if not is_suspect.true_count:
        return values
    suspects = values.filter(is_suspect)
    for pattern in _SECRET_VALUES:
        replacement = rf"\1{REMOVED}" + ("@" if pattern.endswith("@") else "")
        suspects = pc.replace_substring_regex(suspects, pattern, replacement)
    return pc.replace_with_mask(values, is_suspect, suspects)


class Scrubber:
    """Knows which attributes are dropped: the secrets, and those that the site names."""

    def __init__(self, extra_patterns: Iterable[str] = ()) -> None:
        patterns = [fnmatch.translate(pattern.lower()) for pattern in extra_patterns]
        dropped = re.compile("|".join([_SECRET_NAMES.pattern, *patterns]))
        self._match = lru_cache(maxsize=4096)(dropped.fullmatch)

    def drops(self, lower_case_name: str) -> bool:
        return self._match(lower_case_name) is not None

    def scrub_unreadable(self, text: str) -> str:
        """Clean a record of unknown shape, in any format. Where in doubt, more goes."""
        lines = []
        in_secret = False
        first, newline, rest = text.partition("\n")
        if first.rstrip().endswith('"') and " = " not in first and first.count('"') % 2:
            # The text starts inside a string, whose attribute is unknown.
            text = REMOVED + newline + rest
        for line in text.split("\n"):
            found = list(_ASSIGNMENT.finditer(line))
            cuts = [match.end() for match in found if self.drops(match[1][-256:].lower())]
            cuts += [match.end() for match in _GLUED_SECRET.finditer(line)]
            if cuts:
                lines.append(line[: min(cuts)] + REMOVED)
                in_secret = True
            elif found or not in_secret:
                lines.append(line)
                in_secret = False
        return str(scrub_values(pa.array(["\n".join(lines)], pa.string()))[0].as_py())
