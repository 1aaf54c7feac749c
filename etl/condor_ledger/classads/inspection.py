"""Looks at the values that could be cut short or hold a secret. Most values are neither."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from condor_ledger.classads.arrays import Numbers, flags_of
from condor_ledger.classads.lines import Lines
from condor_ledger.classads.secrets import scrub_values
from condor_ledger.classads.shapes import Shapes
from condor_ledger.classads.syntax import WELL_FORMED_VALUE

_SHORTEST_SECRET_BYTES = 12
_SPACE, _QUOTE, _ZERO = b' "0'


class Findings(NamedTuple):
    # The same lines without the secrets in their values.
    scrubbed: Lines
    # The lines whose values cannot be read.
    cut: Numbers


class Inspection:
    def __init__(self, lines: Lines, shapes: Shapes) -> None:
        self._lines = lines
        first = lines.first_octets
        last = lines.octets.take(lines.ends - 1)
        sizes = lines.value_sizes
        is_untidy = (first <= _SPACE) | (last <= _SPACE) | (sizes <= 0)
        is_doubtful = (first == _QUOTE) & ((last != _QUOTE) | (sizes == 1))
        is_wordy = (sizes >= _SHORTEST_SECRET_BYTES) & (first - _ZERO > 9)
        chosen = np.flatnonzero(is_untidy | is_doubtful | is_wordy | lines.may_have_more_equals)
        slots = shapes.slots_of(chosen)
        is_attribute = shapes.is_attribute.take(slots)
        self._chosen = chosen[is_attribute]
        self._is_dropped = shapes.is_dropped.take(slots[is_attribute])
        self._is_doubtful = is_doubtful.take(self._chosen)
        self.is_tidy = not is_untidy.take(self._chosen).any()

    def findings(self) -> Findings:
        lines, chosen = self._lines, self._chosen
        encoded = lines.values(chosen).dictionary_encode()
        distinct, entry = encoded.dictionary, encoded.indices.to_numpy()

        is_unsure = np.zeros(len(distinct), np.bool_)
        is_unsure[entry[lines.may_have_more_equals.take(chosen)]] = True
        is_unsure[is_unsure] = flags_of(pc.match_substring_regex(distinct.filter(is_unsure), " = "))
        is_unsure[entry[self._is_doubtful]] = True
        is_cut = is_unsure.copy()
        is_cut[is_unsure] = ~flags_of(
            pc.match_substring_regex(distinct.filter(is_unsure), WELL_FORMED_VALUE)
        )
        is_empty = (lines.value_sizes.take(chosen) <= 0) & ~self._is_dropped
        cut = chosen[is_cut.take(entry) | is_empty]

        scrubbed = scrub_values(distinct)
        if scrubbed is not distinct:
            is_changed = flags_of(pc.not_equal(scrubbed, distinct))[entry] & ~self._is_dropped
            if is_changed.any():
                lines = lines.with_values(chosen[is_changed], scrubbed.take(entry[is_changed]))
        return Findings(lines, cut)
