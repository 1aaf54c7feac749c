"""The orders in which HTCondor writes a record's names, and the names that records start with."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import cached_property
from itertools import islice, pairwise, takewhile

from condor_ledger.classads.fields import FIELDS

# A block need not hold a whole record that starts with each of these.
_USUAL_FIRST_NAMES = ("AccountingGroup", "ActivationDuration", "Args", "Arguments", "In")
# HTCondor's own early names. Nobody continues their first words with a record's first name.
_RESERVED_STARTS = ("Accounting", "Acct", "Activation", "Block")
_MOST_FIRST_NAMES = 20
_MOST_EQUAL_TEARS = 20


class Order(Enum):
    ALPHABET = "alphabet"
    # History files, from version 24.12.
    LENGTH = "length"

    @classmethod
    def of(cls, names: Sequence[str]) -> "Order":
        return min(cls, key=lambda order: len(order.falls(names)))

    def is_before(self, name: str, other: str) -> bool:
        """Whether or not the writer regards case."""
        if self is Order.LENGTH and len(name) != len(other):
            return len(name) < len(other)
        return name < other and name.lower() < other.lower()

    def falls(self, names: Sequence[str]) -> list[int]:
        """Where the names break this order."""
        return [n for n, (a, b) in enumerate(pairwise(names), start=1) if self.is_before(b, a)]

    def is_early(self, name: str) -> bool:
        """Whether a name can stand in the first lines of a whole job's ad."""
        return len(name) <= 4 if self is Order.LENGTH else name.lower() <= "clusterid"


class KnownNames:
    """The spellings in one block."""

    def __init__(self, spellings: Iterable[str], first_names: Iterable[str]) -> None:
        self.spellings = {*spellings, *_USUAL_FIRST_NAMES, *(field.attribute for field in FIELDS)}
        self.first_names = {*islice(first_names, _MOST_FIRST_NAMES), *_USUAL_FIRST_NAMES}
        # A write that tore in its very first name leaves a stutter, such as CluClusterId.
        self._stutters = {
            name: rest
            for name in self.first_names
            for size in range(1, min(len(name), 64))
            if (rest := name[size:]) in self.spellings and rest.startswith(name[:size])
        }
        self.first_names.update(self._stutters.values())

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.spellings)

    def _continuations(self, start: str) -> Iterable[str]:
        following = self._sorted[(first := bisect_left(self._sorted, start)) : first + 20]
        return takewhile(lambda name: name.startswith(start), following)

    def is_start_of_another(self, start: str, name: str) -> bool:
        return any(other != name for other in self._continuations(start))

    def looks_glued(self, name: str) -> bool:
        return any(name != first and name.endswith(first) for first in self.first_names)

    def unglued_among(self, names: Iterable[str]) -> set[str]:
        """Another tear in the block can have made a name known."""
        return {name for name in self.spellings.intersection(names) if not self.looks_glued(name)}

    @cached_property
    def glued(self) -> set[str]:
        """Early names made of a known one, cut in mid-word, and a record's first.

        BlockReArgs is one, and BatchArgs is not. They need not break a record's order.
        """
        endings = tuple(self.first_names)
        candidates = (name for name in self.spellings if name.endswith(endings))
        return {*self._stutters, *filter(self._is_glued, candidates)}

    def may_be_glued_in(self, name: str, holders: int, records: int) -> bool:
        """Writes do not keep tearing at one letter of a site's own name, so AppArgs may be a name."""
        is_rare = holders <= min(max(records // 20, 3), _MOST_EQUAL_TEARS)
        return is_rare or name in self._stutters or name.startswith(_RESERVED_STARTS)

    def _is_glued(self, name: str) -> bool:
        splits = [(name.removesuffix(f), f) for f in self.first_names - {name} if name.endswith(f)]
        return any(
            other != name
            and (other.startswith(_RESERVED_STARTS) or not other[len(start) :][:1].isupper())
            for start, first in splits
            for other in self._continuations(start)
            for order in Order
            if all(map(order.is_early, (name, first, other)))
        )
