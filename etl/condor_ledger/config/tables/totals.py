"""Tells a row of totals from the row of a project that is called Total."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from condor_ledger.config.tables.cells import Context, Kind, decimal, unsigned
from condor_ledger.config.tables.delimited import RowError
from condor_ledger.config.tables.rows import Draft, Row

_TOTAL = re.compile(
    r"((grand|sub) ?-?)?(totals?|sum)|summe|gesamt(ergebnis)?|total g[e\u00e9]n[e\u00e9]ral"
)
_MAY_BE_CALLED_TOTAL = (
    "project",
    "vo",
    "user",
    "accounting_group",
    "name",
    "account",
    "reason",
    "host",
)


def _is_label(text: str) -> bool:
    return bool(_TOTAL.fullmatch(text.lower().rstrip(": ")))


def _figures(draft: Draft, kinds: dict[str, Kind], context: Context) -> dict[str, float]:
    found = {}
    for name, cell in draft.cells.items():
        if kinds[name] is Kind.NUMBER:
            with suppress(ValueError):
                size = unsigned(cell)
                found[name] = float(decimal(size, context)) * (1 if size == cell else -1)
    return found


def _is_total(model: type[Row], draft: Draft, is_a_sum: bool, is_footer: bool) -> bool:
    kinds, cells = model.columns(), draft.cells
    words = [name for name in cells if kinds[name] in (Kind.NAME, Kind.WORD)]
    if not _is_label(draft.first_cell):
        # As in "atlas Total" or "Total cores".
        is_labelled = any(map(_is_label, draft.first_cell.split()))
        return is_labelled and is_a_sum and len(words) <= 1
    label = next((name for name in words if cells[name] == draft.first_cell), None)
    if label is None:
        return not words
    # One row may stand for many hosts, so their total need not be the sum of the rows.
    if label == "host" and (is_a_sum or (is_footer and not draft.first_cell.islower())):
        return True
    if label not in _MAY_BE_CALLED_TOTAL or not model.is_filled(cells):
        return True
    if len(cells) == 1:
        return is_footer
    if len(words) > 1 or is_a_sum:
        return len(words) == 1
    if is_footer and Kind.DAY not in map(kinds.get, cells):
        raise RowError(
            draft.line,
            f"{draft.first_cell} can be a name or a total, but is not the sum of the rows above. "
            "Put # before a total, and give a name its valid_from",
        )
    return False


def without_totals(model: type[Row], drafts: list[Draft], context: Context) -> Iterator[Draft]:
    kinds = model.columns()
    figures = [_figures(draft, kinds, context) for draft in drafts]
    # A total adds up all other rows, or those since the last total.
    everything: Counter[str] = Counter()
    recent: Counter[str] = Counter()
    for draft, own in zip(drafts, figures, strict=True):
        if not any(map(_is_label, draft.first_cell.split())):
            everything.update(own)
    for draft, own in zip(drafts, figures, strict=True):
        is_a_sum = any(
            math.isclose(figure, sums[name], rel_tol=1e-4)
            for name, figure in own.items()
            for sums in (everything, recent)
            if name in sums
        )
        is_footer = draft is drafts[-1] and any(len(other.cells) > 1 for other in drafts[:-1])
        if _is_total(model, draft, is_a_sum, is_footer):
            recent.clear()
        else:
            recent.update(own)
            yield draft
