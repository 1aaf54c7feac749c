"""Refuses to compare a month with a day. As text, '2026-04' is less than '2026-04-01'.

It reads tokens, since DuckDB gives no parse tree of a PIVOT, a COPY or a CREATE.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import duckdb
from duckdb import DuckDBPyConnection as Connection

from condor_ledger.errors import UsageError

MONTH_ADVICE = (
    "A month is text. Compare it with a month, as in month >= '{}', or with strftime(DAY, '%Y-%m')."
)
# Or a month without its 0, which sorts after December.
_DAY = re.compile(r" *(\d{4})(?:[-/.](\d\d?)[-/.]\d.*|[-/.](\d)|(\d\d)\d\d) *")
# Each token becomes the letter of the first pattern that it fits. Those with k end an operand.
_LETTERS = {
    "o": r"[<>]=?|[=!]=|=|<>",
    "c": "::",
    "k": "as|by|else|end|except|from|group|having|inner|intersect|is|join|left|limit|on|or|order"
    "|qualify|select|then|union|using|when|where|window|;",
    **{word[0]: word for word in ("not", "between", "and", "in")},
    **{sign: re.escape(sign) for sign in "(),."},
    "x": "min|max",
    "w": ".*",
}
_COLUMN = r"(?P<call>x\()?(?P<column>(w\.)?m)(?(call)\))(?![(.])(cw)?"
_BEFORE_OPERANDS = re.compile(rf"{_COLUMN}n?(?P<test>o|b|i\()")
_AFTER_AN_OPERAND = re.compile(rf"(?P<test>o|n?b){_COLUMN}")


def _is_text(connection: Connection, query: bytes, start: int, end: int) -> bool:
    """A query's own `month` may be a date. Only text can be put in lower case."""
    probe = b"explain %slower(%s)%s" % (query[:start], query[start:end], query[end:])
    try:
        connection.execute(probe.decode()).fetchall()
    except duckdb.Error as error:
        return "'lower(" not in str(error)
    return True


def _operand_length(letters: str, brackets: str) -> int:
    """Of the operand with which the letters start. Backwards, the brackets are the other way round."""
    depth = 0
    for length, letter in enumerate(letters):
        if not depth and letter in f"okna,{brackets[1]}":
            return length
        depth += (letter == brackets[0]) - (letter == brackets[1])
    return len(letters)


def _comparisons(letters: str) -> Iterator[tuple[re.Match[str], slice]]:
    """Each comparison of a month, with the tokens of each thing that it is compared with."""
    for found in _BEFORE_OPERANDS.finditer(letters):
        start, separators = found.end(), {"o": "", "b": "a"}.get(found["test"], "," * len(letters))
        for separator in [*separators, None]:
            end = start + _operand_length(letters[start:], "()")
            yield found, slice(start, end)
            if letters[end : end + 1] != separator:
                break
            start = end + 1
    for found in _AFTER_AN_OPERAND.finditer(letters):
        end = found.start()
        yield found, slice(end - _operand_length(letters[:end][::-1], ")("), end)


def _constant(connection: Connection, tokens: Sequence[str]) -> str | None:
    """As text. None unless the operand can be worked out by itself."""
    if "select" in map(str.lower, tokens):
        return None
    try:
        [(value,)] = connection.execute(f"select ({chr(10).join(tokens)}\n)::text").fetchall()
    except (duckdb.Error, ValueError):
        return None
    return value  # type: ignore[no-any-return]


def refuse_days_for_months(connection: Connection, statement: str) -> None:
    if "month" not in statement.lower():
        return
    # Text that the query itself makes of a day may be called a month.
    if re.search(r"(?i)(%d'|%F'|-01')\s*\)?\s*(as\s+)?\w*month\b", statement):
        return
    has_own_months = re.search(r"(?i)(\)|\bas)\s*\"?\w*month\b", statement)
    aliases = re.findall(r"(?i)\bmonth\s+as\s+(\w+)", statement)
    patterns = {"m": '"?({})"?'.format("|".join([r"(\w+_)?month", *aliases]))} | _LETTERS
    query = statement.encode()
    spans = [
        (start, end)
        for (start, kind), (end, _) in pairwise([*duckdb.tokenize(statement), (len(query), None)])
        if kind != duckdb.token_type.comment
    ]
    tokens = [query[start:end].decode().strip() for start, end in spans]
    letters = "".join(
        next(letter for letter, fit in patterns.items() if re.fullmatch(f"(?is){fit}", token))
        for token in tokens
    )
    for found, operand in _comparisons(letters):
        if not (value := _constant(connection, tokens[operand])):
            continue
        first, end = found.span("column")
        # A year stands just before its January.
        takes_years = operand.start > first and tokens[found.start("test")] in (">=", "<")
        is_sound = re.fullmatch(r"\d{4}(-\d\d)" + "?" * takes_years, value)
        day = _DAY.fullmatch(value)
        if (day or not (is_sound or has_own_months)) and _is_text(
            connection, query, spans[first][0], spans[end - 1][1]
        ):
            year, month = filter(None, day.groups()) if day else ("2026", "04")
            raise UsageError(
                f"Comparing {tokens[end - 1]} with '{value}' would give a wrong answer. "
                + MONTH_ADVICE.format(f"{year}-{month:0>2}")
            )
