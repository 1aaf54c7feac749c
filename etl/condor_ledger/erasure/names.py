"""Finds people's names in any text, as whole words."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from condor_ledger.ledger.pseudonyms import Pseudonyms

_SHORTEST_NAME = 2
# Searching for more fragments takes longer than searching for the whole pattern.
_MOST_FRAGMENTS = 8


def _spelt(name: str) -> str:
    """A VO map escapes a subject's signs with backslashes."""
    return "".join(c if c.isalnum() else rf"\\?{re.escape(c)}" for c in name)


def with_common_names(names: Iterable[str]) -> set[str]:
    """A certificate's subject also gives the person's own name."""
    found = set(names)
    return found | {cn for name in found for cn in re.findall(r"CN=([^/,=]+ [^/,=]+)", name)}


class Names:
    def __init__(
        self, pseudonyms: Pseudonyms, names: Iterable[str], other_people: Iterable[str] = ()
    ) -> None:
        """`other_people` keeps the account ann.lee whole when ann is erased."""
        self._pseudonyms = pseudonyms
        self._names = {n.lower(): n for n in sorted(names) if len(n) >= _SHORTEST_NAME}
        self._pattern = self._compiled(self._names)
        self._longer = [name for name in other_people if self.occur_in(name)]
        if self._longer:
            self._pattern = self._compiled({*self._names, *self._longer})

    def sparing(self, labels: Collection[str]) -> "Names":
        """The same, but these stay whole even if they are or hold a name."""
        spared = set(map(str.lower, labels))
        names = (name for key, name in self._names.items() if key not in spared)
        return Names(self._pseudonyms, names, [*self._longer, *labels])

    @staticmethod
    def _compiled(names: Iterable[str]) -> re.Pattern[str]:
        choices = "|".join(map(_spelt, sorted(names, key=len, reverse=True))) or "(?!)"
        return re.compile(f"(?<![a-z0-9])(?:{choices})(?![a-z0-9])", re.IGNORECASE)

    def __bool__(self) -> bool:
        return bool(self._names)

    @property
    def sql_pattern(self) -> str:
        """It matches wherever `occur_in` does, for DuckDB to search with."""
        plain = (re.sub(r"[^\w\x80-\U0010ffff]", ".", name) for name in self._names)
        return f"(?i)(?:^|[^a-z0-9])(?:{'|'.join(plain)})(?:[^a-z0-9]|$)"

    @property
    def sql_fragments(self) -> list[str]:
        """Patterns that DuckDB finds ten times as fast. Wherever a name stands, one of them matches."""
        # It skips ahead only to plain ASCII, and Unicode has further cases of k and s.
        runs = (re.findall("[0-9a-jl-rt-z]+", name) for name in self._names)
        longest = {max(found, key=len, default="") for found in runs}
        return [f"(?i){run}" for run in longest] if len(longest) <= _MOST_FRAGMENTS else [""]

    def _replacement(self, found: re.Match[str]) -> str:
        name = self._names.get(found[0].replace("\\", "").lower())
        return self._pseudonyms.of(name) if name else found[0]

    def erased_from(self, text: str) -> str:
        return self._pattern.sub(self._replacement, text)

    def occur_in(self, text: str) -> bool:
        return self.erased_from(text) != text

    def erased_from_all(self, value: Any) -> Any:
        """The same for every text in a value of JSON."""
        if isinstance(value, dict):
            return {key: self.erased_from_all(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.erased_from_all, value))
        return self.erased_from(value) if isinstance(value, str) else value
