"""Refuses to compare a month with a day. As text, '2026-04' is less than '2026-04-01'.

It reads tokens, since DuckDB gives no parse tree of a PIVOT, a COPY or a CREATE.
"""

import re
from itertools import pairwise

import duckdb

from condor_ledger.errors import UsageError
from condor_ledger.storage.database import Connection

MONTH_ADVICE = (
    "A month is text. Compare it with a month, as in month >= '{}', or with strftime(DAY, '%Y-%m')."
)
# Or a month without its 0, which sorts after December.
_DAY = r"' *(\d{4})(?:[-/.](\d\d?)[-/.]\d.*|[-/.](\d)|(\d\d)\d\d) *'"
# Each token becomes the letter of the first pattern that it fits.
_LETTERS = {
    "d": _DAY,
    "m": r'"?(\w+_)?month"?',
    "s": r"'.*'",
    "o": r"[<>]=?|[=!]=|=|<>",
    "t": "date|timestamp",
    **{word[0]: word for word in ("not", "between", "and", "in")},
    **{sign: re.escape(sign) for sign in "(,."},
    "w": ".*",
}
_COLUMN = r"(?P<column>(w\.)?m)(?![(.])"
_COMPARISONS = (
    _COLUMN + r"n?(o|b(t?sa)?|i\((t?s,)*)t?(?P<day>d)",
    r"(?P<day>d)(o|n?b)" + _COLUMN,
)


def _is_text(connection: Connection, query: bytes, start: int, end: int) -> bool:
    """A query's own `month` may be a date. Only text can be put in lower case."""
    probe = b"explain %slower(%s)%s" % (query[:start], query[start:end], query[end:])
    try:
        connection.execute(probe.decode()).fetchall()
    except duckdb.Error as error:
        return "'lower(" not in str(error)
    return True


def refuse_days_for_months(connection: Connection, statement: str) -> None:
    # Text that the query itself makes of a day may be called a month.
    if re.search(r"(?i)(%d'|%F'|-01')\s*\)?\s*(as\s+)?\w*month\b", statement):
        return
    query = statement.encode()
    spans = [
        (start, end)
        for (start, kind), (end, _) in pairwise([*duckdb.tokenize(statement), (len(query), None)])
        if kind != duckdb.token_type.comment
    ]
    tokens = [query[start:end].decode().strip() for start, end in spans]
    letters = "".join(
        next(letter for letter, fit in _LETTERS.items() if re.fullmatch(f"(?is){fit}", token))
        for token in tokens
    )
    for found in (each for pattern in _COMPARISONS for each in re.finditer(pattern, letters)):
        first, end = found.span("column")
        if _is_text(connection, query, spans[first][0], spans[end - 1][1]):
            day = tokens[found.start("day")]
            year, month = filter(None, re.findall(_DAY, day)[0])
            raise UsageError(
                f"Comparing {tokens[end - 1]} with {day} would give a wrong answer. "
                + MONTH_ADVICE.format(f"{year}-{month:0>2}")
            )
