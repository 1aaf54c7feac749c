"""Typed columns from attribute values: literals in bulk, expressions through classad2."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from condor_ledger.classads.arrays import Flags, Positions, bytes_of, flags_of, picked
from condor_ledger.classads.expressions import Outcome, evaluate_all
from condor_ledger.classads.fields import Field
from condor_ledger.classads.layout import Layout
from condor_ledger.classads.syntax import IDENTIFIER

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_KEYWORDS = pa.array(["false", "true", "undefined", "error"])
_KEYWORD_NUMBERS = np.array([0, 1, np.nan, np.nan])


def _literal_numbers(values: pa.Array) -> tuple[NDArray[np.float64], Flags]:
    """The number that each value spells, and which values are expressions instead."""
    # $$() substitution leaves numbers as strings: MATCH_EXP_JOB_GLIDEIN_Cpus = "8".
    is_number = flags_of(pc.match_substring_regex(values, f'^(?:{_NUMBER}|"{_NUMBER}")$'))
    keyword = pc.index_in(pc.ascii_lower(values), _KEYWORDS).fill_null(-1).to_numpy()
    numbers = _KEYWORD_NUMBERS[keyword]
    numbers[is_number] = pc.ascii_trim(values.filter(is_number), '"+').cast(pa.float64())
    return numbers, ~is_number & (keyword < 0)


def _literal_texts(values: pa.Array) -> tuple[pa.Array, Flags]:
    """Strings without their quotes, and which values are something else."""
    inner = pc.binary_slice(values.view(pa.binary()), 1, -1).view(pa.string())
    is_string = pc.and_(pc.starts_with(values, '"'), pc.ends_with(values, '"'))
    if b'"' in bytes(bytes_of(inner)):
        # The old syntax has one escape, \", so any other inner quote makes an expression.
        is_escaped = pc.equal(pc.count_substring(inner, '"'), pc.count_substring(inner, '\\"'))
        is_string = pc.and_(is_string, is_escaped)
        inner = pc.replace_substring(inner, '\\"', '"')
    is_string = flags_of(is_string.fill_null(True))
    if is_string.all():
        return inner, ~is_string
    is_missing = flags_of(pc.is_in(pc.ascii_lower(values), _KEYWORDS[2:]))
    texts = pc.if_else(is_missing, None, pc.if_else(is_string, inner, values))
    return texts, ~is_string & ~is_missing


class Values:
    """The typed columns of a block."""

    def __init__(self, layout: Layout, fields: Sequence[Field]) -> None:
        self._layout = layout
        self._lines = layout.lines
        self._number_of = layout.shapes.number_of
        self._encoded: dict[int, tuple[pa.Array, Positions]] = {}
        self.unparsable: dict[int, str] = {}
        self.unevaluated: dict[int, list[str]] = defaultdict(list)

        names = {f: name for f in fields if (name := self._number_of.get(f.attribute.lower()))}
        plain = self._plain_numbers({n for f, n in names.items() if f.kind == "number"})
        plain_texts = self._plain_texts({n for f, n in names.items() if f.kind != "number"})
        nulls = {kind: pa.nulls(len(layout.ends), kind) for kind in (pa.float64(), pa.string())}
        self.columns = {field.column: nulls[field.type] for field in fields}
        for field, name in names.items():
            found = (plain if field.kind == "number" else plain_texts).get(name)
            self.columns[field.column] = self._column(field, name) if found is None else found

    def _starting_with(
        self, names: set[int], lowest: str, highest: str
    ) -> tuple[list[int], Positions]:
        """The names whose values all start with such a byte, and their lines."""
        lines = self._layout.lines_of(list(names))
        firsts = self._lines.first_octets.take(lines, mode="clip")
        is_other = (firsts - ord(lowest) > ord(highest) - ord(lowest)) & (lines >= 0)
        fits = np.count_nonzero(is_other, axis=0) == 0
        return list(compress(names, fits)), lines.compress(fits, axis=1)

    def _by_name(self, names: list[int], values: pa.Array) -> dict[int, pa.Array]:
        """Values are gathered record by record, as they lie in memory, and turned only here."""
        records = len(self._layout.ends)
        order = np.arange(len(values), dtype=np.int32).reshape(records, len(names)).T
        turned = picked(values, order.ravel())
        return {name: turned.slice(n * records, records) for n, name in enumerate(names)}

    def _plain_numbers(self, names: set[int]) -> dict[int, pa.Array]:
        """The attributes that hold only numbers, converted in one go."""
        # Arrow would also read words such as nan, which are attribute names here.
        fitting, lines = self._starting_with(names, "0", "9")
        values = self._lines.values(lines)
        with suppress(pa.ArrowInvalid):
            return self._by_name(fitting, values.cast(pa.float64()))
        numbers = {}
        for name, column in self._by_name(fitting, values).items():
            with suppress(pa.ArrowInvalid):
                numbers[name] = column.cast(pa.float64())
        return numbers

    def _plain_texts(self, names: set[int]) -> dict[int, pa.Array]:
        """The attributes that hold only strings, unquoted in one go."""
        fitting, lines = self._starting_with(names, '"', '"')
        texts, is_expression = _literal_texts(self._lines.values(lines))
        is_plain = np.count_nonzero(is_expression.reshape(lines.shape), axis=0) == 0
        return dict(compress(self._by_name(fitting, texts).items(), is_plain))

    def _distinct(self, name: int) -> tuple[pa.Array, Positions]:
        """An attribute's distinct values, and which of them each record has; -1 for none."""
        if name not in self._encoded:
            encoded = self._lines.values(self._layout.lines_of([name])).dictionary_encode()
            choice = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
            self._encoded[name] = encoded.dictionary, choice.to_numpy()
        return self._encoded[name]

    def _column(self, field: Field, name: int) -> pa.Array:
        distinct, choice = self._distinct(name)
        literals, is_expression = (_literal_numbers if field.kind == "number" else _literal_texts)(
            distinct
        )
        column = pa.array(literals, from_pandas=True) if field.kind == "number" else literals
        column = picked(column, choice, choice >= 0)
        if not (field.is_evaluated and is_expression.any()):
            return column
        needs_result = is_expression[choice] & (choice >= 0)
        results, result_of = self._evaluate(field, name, np.flatnonzero(needs_result))
        convert = _as_number if field.kind == "number" else _as_text
        evaluated = pa.array(map(convert, results), field.type, from_pandas=True)
        return pc.replace_with_mask(column, pa.array(needs_result), evaluated.take(result_of))

    def _referenced(self, name: int) -> list[int]:
        """This name and every name that its values mention, directly or not."""
        found, queue = {name}, [name]
        while queue:
            text = " ".join(self._distinct(queue.pop())[0].to_pylist()).lower()
            mentioned = {self._number_of.get(word) for word in IDENTIFIER.findall(text)}
            new = {number for number in mentioned if number is not None} - found
            found |= new
            queue += new
        return sorted(found)

    def _evaluate(
        self, field: Field, name: int, records: NDArray[np.intp]
    ) -> tuple[list[float | str | None], NDArray[np.intp]]:
        """Evaluate once for each distinct set of the values that the expressions refer to."""
        names = self._referenced(name)
        result_of = np.zeros(len(records), np.intp)
        for referenced in names:
            values, choice = self._distinct(referenced)
            combined = result_of * (len(values) + 1) + choice[records] + 1
            _, firsts, result_of = np.unique(combined, return_index=True, return_inverse=True)
        ads = self._lines.join(self._layout.lines_of(names)[records[firsts]]).to_pylist()
        outcomes = evaluate_all(field.attribute, ads)
        for number, outcome in enumerate(outcomes):
            if outcome is Outcome.UNPARSABLE:
                affected = records[result_of == number].tolist()
                self.unparsable.update(dict.fromkeys(affected, field.attribute))
            elif outcome is Outcome.TOO_COSTLY:
                for record in records[result_of == number].tolist():
                    self.unevaluated[record].append(field.attribute)
        return [None if isinstance(o, Outcome) else o for o in outcomes], result_of


def _as_text(result: float | str | None) -> str | None:
    if isinstance(result, bool):
        return str(result).lower()
    if isinstance(result, float):
        return repr(result).removesuffix(".0")
    return result


def _as_number(result: float | str | None) -> float:
    if isinstance(result, str):
        return float(result) if re.fullmatch(_NUMBER, result.strip()) else math.nan
    return math.nan if result is None else float(result)
