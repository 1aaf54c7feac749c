"""A user's condition on a job: one expression over its columns, which can read nothing else."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from condor_ledger.sqlmodels.parsing import parse_tree
from condor_ledger.text import suggestion

# Each gives the same result for the same job, whenever and wherever it runs.
FUNCTIONS = (
    *("abs", "ceil", "floor", "round", "greatest", "least", "nullif", "coalesce"),
    *("lower", "upper", "len", "length", "starts_with", "ends_with", "contains", "regexp_matches"),
    *("list_contains", "list_value", "year", "month", "day", "hour", "isodow"),
)
_CLASSES = {
    *("COLUMN_REF", "CONSTANT", "COMPARISON", "CONJUNCTION", "BETWEEN", "OPERATOR"),
    *("CASE", "CAST", "TYPE", "FUNCTION"),
}
_CURLY_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def _expressions(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict) and "class" in node:
        yield node
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    for child in children:
        yield from _expressions(child)


@cache
def _keys_of_a_bare_select() -> set[str]:
    return set(parse_tree("select 1")["statements"][0]["node"])  # type: ignore[index]


def _only_expression(sql: str) -> dict[str, Any] | None:
    statements = (parse_tree(sql) or {}).get("statements", [])
    if len(statements) != 1:
        return None
    node = statements[0]["node"]
    items = node.get("select_list", [])
    is_bare = node.keys() == _keys_of_a_bare_select()
    is_alone = is_bare and len(items) == 1 and node["from_table"]["type"] == "EMPTY"
    return items[0] if is_alone and not items[0].get("alias") else None


@lru_cache(2**14)
def checked_condition(written: str, columns: frozenset[str]) -> str:
    """The condition in brackets, fit to stand in a query. Raises a ValueError that says why not."""
    text = written.translate(_CURLY_QUOTES)
    bracketed = f"({text}\n)"
    # Only what parses both alone and in brackets cannot break out of them.
    expression = _only_expression(f"select {text}") and _only_expression(f"select {bracketed}")
    if not expression:
        raise ValueError("is not one SQL expression. Write it like: cores >= 2 and vo = 'atlas'")
    for node in _expressions(expression):
        name = node.get("function_name", "").lower()
        if node["class"] not in _CLASSES:
            raise ValueError("may read only the job's own columns. Take out its query or window")
        if any(map(str.isalpha, name)) and name not in FUNCTIONS:
            raise ValueError(f"calls {name}, and may call only: {', '.join(FUNCTIONS)}")
        if (
            node["class"] == "COLUMN_REF"
            and (read := ".".join(node["column_names"])).lower() not in columns
        ):
            hint = suggestion(read, columns)
            advice = hint if hint.startswith("Did") else "Put text in 'single quotes'."
            raise ValueError(f"reads {read}, which is no column of jobs. {advice}")
    return bracketed
