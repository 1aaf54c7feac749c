"""Groups records by shape: the names of their lines, in order.

Jobs that were submitted alike and ended alike have one shape, so whatever follows from names
alone is worked out once for each shape. A slot is one line of one shape.
"""

from bisect import bisect

import numpy as np

from condor_ledger.classads import arrays, torn
from condor_ledger.classads.arrays import Flags, Numbers, Positions, count_up_to
from condor_ledger.classads.lines import Lines
from condor_ledger.classads.secrets import Scrubber
from condor_ledger.classads.syntax import Role, read_head

# In place of a line's number. It stays negative when a record's first line is added.
ABSENT = -(2**29)


class Shapes:
    """`ends` gives the line after each record. Lines in `cut` have a value that cannot be read."""

    def __init__(
        self, lines: Lines, ends: Numbers, scrubber: Scrubber, cut: Numbers | None = None
    ) -> None:
        heads = lines.heads()
        kinds = arrays.joined(heads, ends).dictionary_encode().indices.to_numpy().copy()
        if cut is not None:
            # A damaged record has a shape of its own.
            damaged = np.flatnonzero(count_up_to(cut, ends))
            kinds[damaged] = len(ends) + damaged
        _, examples, self.of_record = np.unique(kinds, return_index=True, return_inverse=True)
        sizes = np.diff(ends, prepend=0)
        self._record_ends = ends
        self._sizes = sizes[examples]
        self._ends = np.cumsum(self._sizes)
        self._starts = self._ends - self._sizes
        self._slot_shifts: Positions = (self._starts[self.of_record] - (ends - sizes)).astype(
            np.int32
        )

        example_lines = arrays.ranges(ends[examples] - self._sizes, self._sizes)
        spelled = arrays.picked(heads, example_lines).dictionary_encode()
        self._spelling = spelled.indices.to_numpy().astype(np.intp)
        self._name_slots(spelled.dictionary.to_pylist(), scrubber)
        if cut is not None:
            self._role[self.slots_of(cut)] = Role.MALFORMED

    def _name_slots(self, heads: list[bytes], scrubber: Scrubber) -> None:
        read = [read_head(head) for head in heads]
        self.spellings = [name for name, _ in read]
        lowered = [name.lower() if role == Role.ATTRIBUTE else "" for name, role in read]
        self.is_tidy = all(
            head == f"{name} = ".encode()
            for head, name, lower in zip(heads, self.spellings, lowered, strict=True)
            if lower
        )
        # Sorted, so that a fall in the number shows where a sorted ad starts again.
        self.names = sorted({"", *lowered})
        self.number_of = {name: number for number, name in enumerate(self.names)}
        self._name = np.array([self.number_of[n] for n in lowered], np.int32).take(self._spelling)
        self.is_attribute: Flags = self._name > 0
        is_dropped = np.array([bool(name) and scrubber.drops(name) for name in lowered], np.bool_)
        self.is_dropped: Flags = is_dropped.take(self._spelling)
        self._role = np.array([role for _, role in read], np.int8).take(self._spelling)
        self._role[self.is_dropped] = Role.IGNORED

    def __len__(self) -> int:
        return len(self._sizes)

    def slots_of(self, lines: Numbers) -> Numbers:
        """The slots of these lines, which are in order."""
        return lines + np.repeat(self._slot_shifts, count_up_to(lines, self._record_ends))

    def scatter(self) -> None:
        """Find the line with the last word on each name, and the shapes of torn writes."""
        width = len(self.names)
        self._is_kept: Flags = self._role == Role.ATTRIBUTE
        attributes = np.flatnonzero(self._is_kept)
        self.counts = count_up_to(attributes, self._ends)
        self.is_suspect: Flags = self._having(np.flatnonzero(self._role == Role.MALFORMED))
        name = self._name.take(attributes)
        cell = np.repeat(np.arange(len(self)) * width, self.counts)
        cell += name
        place = (attributes - np.repeat(self._starts, self.counts)).astype(np.int32)
        # For each shape and name, the line's place in the record.
        self.cells = np.full((len(self), width), ABSENT, np.int32)
        self.cells.ravel()[cell] = place

        # The schedd sorts names, so an ad that starts again from A follows a torn one.
        # Some versions regard case.
        rank = np.argsort(np.argsort(np.array(self.spellings, object)))
        falls = np.flatnonzero(cell[1:] < cell[:-1]) + 1
        later, earlier = (rank[self._spelling[attributes[at]]] for at in (falls, falls - 1))
        falls = falls[later < earlier]
        is_nearly_sorted = count_up_to(attributes[falls], self._ends) <= 3
        restarted = cell[falls[name[falls] < bisect(self.names, "c")]] // width
        self.is_suspect[restarted] |= is_nearly_sorted[restarted]
        firsts = np.unique(name[(np.cumsum(self.counts) - self.counts)[self.counts > 0]])
        for glued in torn.glued_names(self.spellings, [self.names[n] for n in firsts[:20]]):
            self.is_suspect |= self.cells[:, self.number_of.get(glued, 0)] >= 0

        if np.count_nonzero(self.cells >= 0) < len(cell):
            np.maximum.at(self.cells.ravel(), cell, place)
            self._overrule(attributes[self.cells.ravel()[cell] != place], is_nearly_sorted)

    def _overrule(self, repeated: Numbers, is_nearly_sorted: Flags) -> None:
        # Old versions repeat attributes all over an ad; a torn write repeats the ad's start.
        is_identity = np.array([name in torn.IDENTITY for name in self.names])
        self.is_suspect |= self._having(repeated[is_identity[self._name[repeated]]])
        self.is_suspect |= self._having(repeated) & is_nearly_sorted
        self.counts -= count_up_to(repeated, self._ends)
        self._is_kept[repeated] = False

    def _having(self, slots: Numbers) -> Flags:
        return count_up_to(slots, self._ends) > 0

    def left_out(self) -> Numbers:
        """The lines of all records that are no part of their stored text."""
        slots = np.flatnonzero(~self._is_kept)
        counts = count_up_to(slots, self._ends)
        firsts, sizes = (np.cumsum(counts) - counts)[self.of_record], counts[self.of_record]
        return slots[arrays.ranges(firsts, sizes)] - np.repeat(self._slot_shifts, sizes)
