"""Completes the scanner's typed columns with the values of expressions, which classad2 gives."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from condor_ledger.classads.expressions import Outcome, evaluate_all
from condor_ledger.classads.fields import Field
from condor_ledger.classads.scanner import Scan

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"


class Values:
    """The typed columns of a block, and by record the attributes that have no value."""

    def __init__(self, scan: Scan, fields: Sequence[Field]) -> None:
        self.columns = {f.column: column for f, column in zip(fields, scan.fields, strict=True)}
        self.unparsable: dict[int, str] = {}
        self.unevaluated: dict[int, list[str]] = defaultdict(list)
        numbers = scan.outputs["expression_field"].to_numpy()
        records = scan.outputs["expression_record"].to_numpy()
        ads = scan.outputs["expression_ad"].fill_null("").dictionary_encode()
        for number in np.unique(numbers).tolist():
            is_own = numbers == number
            distinct, ad_of = np.unique(ads.indices.to_numpy()[is_own], return_inverse=True)
            texts = ads.dictionary.take(distinct).to_pylist()
            self._evaluate(fields[number], texts, records[is_own], ad_of)

    def _evaluate(
        self, field: Field, ads: list[str], records: NDArray[np.int64], ad_of: NDArray[np.intp]
    ) -> None:
        results_of = dict(zip(ads, evaluate_all(field.attribute, ads), strict=True))
        outcomes = [results_of[ad] if ad else Outcome.TOO_COSTLY for ad in ads]

        def records_with(failure: Outcome) -> list[int]:
            return list(records[np.array([each is failure for each in outcomes])[ad_of]].tolist())

        self.unparsable |= dict.fromkeys(records_with(Outcome.UNPARSABLE), field.attribute)
        for record in records_with(Outcome.TOO_COSTLY):
            self.unevaluated[record].append(field.attribute)
        convert = _as_number if field.kind == "number" else _as_text
        results = [None if isinstance(each, Outcome) else convert(each) for each in outcomes]
        evaluated = pa.array(results, field.type, from_pandas=True).take(ad_of)
        literals = self.columns[field.column]
        is_expression = np.zeros(len(literals), np.bool_)
        is_expression[records] = True
        self.columns[field.column] = pc.replace_with_mask(literals, is_expression, evaluated)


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
