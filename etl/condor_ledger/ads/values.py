"""Typed columns from attribute values: literals in bulk, expressions through classad2."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from condor_ledger.ads.expressions import Outcome, evaluate_all
from condor_ledger.ads.fields import Field
from condor_ledger.ads.lines import Lines, flags_of

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_KEYWORDS = pa.array(["false", "true", "undefined", "error"])
_KEYWORD_NUMBERS = np.array([0, 1, np.nan, np.nan])
_IDENTIFIER = re.compile(r"[a-z_]\w*")
# An expression that reads the clock would give another ledger on every read.
_UNREPEATABLE = re.compile(r"\b(time|random)\s*\(|\bcurrenttime\b", re.IGNORECASE)

Entries = NDArray[np.int32]


class Values:
    """The typed columns of a block. `cells[name, record]` is a line's entry, or -1."""

    def __init__(self, lines: Lines, cells: Entries, fields: Sequence[Field]) -> None:
        self._lines = lines
        self._cells = cells
        self.unparsable: dict[int, str] = {}
        self.unevaluated: dict[int, list[str]] = defaultdict(list)
        # The extra last item serves the entry -1.
        size = len(lines.values) + 1
        self._is_expression = np.zeros(size, np.bool_)
        self._numbers = np.full(size, np.nan)
        self._text_slots = np.full(size, -1, np.int32)
        self._read_numbers(self._entries_of([f for f in fields if f.kind == "number"]))
        self._read_texts(self._entries_of([f for f in fields if f.kind != "number"]))
        self.columns = {field.column: self._column(field) for field in fields}

    def _entries_of(self, fields: list[Field]) -> NDArray[np.intp]:
        wanted = {field.attribute.lower() for field in fields}
        is_wanted = np.array([name in wanted for name in self._lines.names])
        return np.flatnonzero(is_wanted[self._lines.name])

    def _read_numbers(self, entries: NDArray[np.intp]) -> None:
        values = self._lines.values.take(entries)
        is_digits = flags_of(pc.ascii_is_decimal(values))
        self._numbers[entries[is_digits]] = values.filter(is_digits).cast(pa.float64())
        entries, values = entries[~is_digits], values.filter(~is_digits)

        # $$() substitution leaves numbers as strings: MATCH_EXP_JOB_GLIDEIN_Cpus = "8".
        is_number = flags_of(pc.match_substring_regex(values, f'^(?:{_NUMBER}|"{_NUMBER}")$'))
        numbers = pc.ascii_trim(values.filter(is_number), '"+').cast(pa.float64())
        self._numbers[entries[is_number]] = numbers
        entries, values = entries[~is_number], values.filter(~is_number)

        keyword = pc.index_in(pc.ascii_lower(values), _KEYWORDS).fill_null(-1).to_numpy()
        self._numbers[entries] = _KEYWORD_NUMBERS[keyword]
        self._is_expression[entries[keyword < 0]] = True

    def _read_texts(self, entries: NDArray[np.intp]) -> None:
        values = self._lines.values.take(entries)
        inner = pc.binary_slice(values.view(pa.binary()), 1, -1).view(pa.string())
        # The old syntax has one escape, \", so any other inner quote makes an expression.
        is_string = (
            self._lines.is_quoted[entries]
            & flags_of(pc.ends_with(values, '"'))
            & flags_of(pc.equal(pc.count_substring(inner, '"'), pc.count_substring(inner, '\\"')))
        )
        is_missing = flags_of(pc.is_in(pc.ascii_lower(values), _KEYWORDS[2:]))
        self._texts = pc.if_else(is_string, pc.replace_substring(inner, '\\"', '"'), values)
        self._text_slots[entries[~is_missing]] = np.flatnonzero(~is_missing)
        self._is_expression[entries[~is_string & ~is_missing]] = True

    def _column(self, field: Field) -> pa.Array:
        name = self._lines.number_of.get(field.attribute.lower())
        if name is None:
            return pa.nulls(self._cells.shape[1], field.type)
        entries = self._cells[name]
        is_expression = self._is_expression[entries]
        needs_evaluation = field.is_evaluated and bool(is_expression.any())
        if field.kind == "number":
            numbers = self._numbers[entries]
            if needs_evaluation:
                results, result_of = self._evaluate(field, np.flatnonzero(is_expression))
                numbers[is_expression] = np.array([_as_number(r) for r in results])[result_of]
            return pa.array(numbers, from_pandas=True)
        slots = self._text_slots[entries]
        texts = self._texts.take(pa.array(slots, mask=slots < 0))
        if needs_evaluation:
            results, result_of = self._evaluate(field, np.flatnonzero(is_expression))
            evaluated = pa.array([None if r is None else str(r) for r in results], pa.string())
            texts = pc.replace_with_mask(texts, pa.array(is_expression), evaluated.take(result_of))
        return texts

    def _referenced(self, name: int, records: NDArray[np.intp]) -> list[int]:
        """This name and every name that its values mention, directly or not."""
        found, queue = {name}, [name]
        while queue:
            entries = np.unique(self._cells[queue.pop(), records])
            text = " ".join(self._lines.values.take(entries[entries >= 0]).to_pylist()).lower()
            mentioned = {self._lines.number_of.get(word) for word in _IDENTIFIER.findall(text)}
            new = {number for number in mentioned if number is not None} - found
            found |= new
            queue += new
        return sorted(found)

    def _evaluate(
        self, field: Field, records: NDArray[np.intp]
    ) -> tuple[list[float | str | None], NDArray[np.intp]]:
        """Evaluate once for each distinct set of the values that the expressions refer to."""
        names = self._referenced(self._lines.number_of[field.attribute.lower()], records)
        inputs = np.ascontiguousarray(self._cells[names][:, records].T)
        as_bytes = inputs.view(f"V{inputs.itemsize * len(names)}").ravel()
        _, firsts, result_of = np.unique(as_bytes, return_index=True, return_inverse=True)
        distinct = inputs[firsts]
        ads = self._lines.join(distinct[distinct >= 0], (distinct >= 0).sum(axis=1)).to_pylist()
        outcomes = evaluate_all(field.attribute, [_without_clock(ad) for ad in ads])
        for number, outcome in enumerate(outcomes):
            if outcome is Outcome.UNPARSABLE:
                affected = records[result_of == number].tolist()
                self.unparsable.update(dict.fromkeys(affected, field.attribute))
            elif outcome is Outcome.TOO_COSTLY:
                for record in records[result_of == number].tolist():
                    self.unevaluated[record].append(field.attribute)
        return [None if isinstance(o, Outcome) else o for o in outcomes], result_of


def _without_clock(ad: str) -> str:
    if not _UNREPEATABLE.search(ad):
        return ad
    lines = [line.partition(" = ") for line in ad.split("\n")[:-1]]
    return "".join(
        f"{name} = {'undefined' if _UNREPEATABLE.search(value) else value}\n"
        for name, _, value in lines
    )


def _as_number(result: float | str | None) -> float:
    if isinstance(result, str):
        return float(result) if re.fullmatch(_NUMBER, result.strip()) else math.nan
    return math.nan if result is None else float(result)
