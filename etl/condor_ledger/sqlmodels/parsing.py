"""What a query refers to, according to DuckDB's own parser."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from condor_ledger.storage import database

_SERIALIZE = "select json_serialize_sql(unnest(?), skip_null := true, skip_empty := true)"
# A table's name as it is written, without the alias that its range in the parse tree includes.
_TABLE_NAME = re.compile(rb"""'(?:[^']|'')*'|"(?:[^"]|"")*"|[^\s,;)]+""")
_FILE_SUFFIX = re.compile(r".+\.(csv|tsv|txt|parquet|json|jsonl|ndjson|gz|zst|xlsx)", re.IGNORECASE)


@dataclass
class References:
    sql: bytes
    # In lower case, and with their schema unless that is main. A query's own CTEs are left out.
    relations: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)
    table_functions: set[str] = field(default_factory=set)
    # The strings that name files, by the range of bytes in which each is written.
    file_names: dict[tuple[int, int], str] = field(default_factory=dict)
    statements: int = 0


def parse_tree(sql: str) -> dict[str, Any] | None:
    """None unless `sql` is valid and holds only SELECT statements."""
    return _decoded(_serialized([sql])[0])


def _serialized(texts: Sequence[str]) -> list[str]:
    with database.shared_cursor() as cursor:
        return database.column(cursor, _SERIALIZE, [list(texts)])


def _decoded(serialized: str) -> dict[str, Any] | None:
    try:
        tree: dict[str, Any] = json.loads(serialized)
    except RecursionError:
        return None
    return None if tree["error"] else tree


@lru_cache(maxsize=1024)
def references_in(sql: str) -> References | None:
    """None where `parse_tree` gives None."""
    return _references(sql, parse_tree(sql))


def references_in_each(texts: Sequence[str]) -> Iterator[References | None]:
    """Several times quicker than one text at a time."""
    return map(_references, texts, map(_decoded, _serialized(texts)))


def _references(sql: str, tree: dict[str, Any] | None) -> References | None:
    if tree is None:
        return None
    found = References(sql.encode(), statements=len(tree.get("statements", ())))
    try:
        _visit(tree, frozenset(), found)
    except RecursionError:
        return None
    return found


def words_in(sql: str) -> set[str]:
    return set(re.findall(r"\w+", sql.lower()))


def _visit(node: dict[str, Any], ctes: frozenset[str], found: References) -> None:
    if "cte_name" in node:
        ctes |= {node["cte_name"].lower()}
    for cte in node.get("cte_map", {}).get("map", ()):
        _visit(cte["value"], ctes, found)
        ctes |= {cte["key"].lower()}
    if "table_name" in node and node.get("type") in ("BASE_TABLE", "SHOW_REF"):
        _note_table(node, ctes, found)
    elif node.get("type") == "TABLE_FUNCTION":
        _note_table_function(node["function"], found)
    elif "function_name" in node:
        found.functions.add(node["function_name"].lower())
    for key, value in node.items():
        if key != "cte_map":
            for child in _nodes_in(value):
                _visit(child, ctes, found)


def _nodes_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _nodes_in(item)


def _byte_range(node: dict[str, Any]) -> tuple[int, int]:
    return node["query_location"], node["query_location"] + node["query_location_length"]


def _note_table(node: dict[str, Any], ctes: frozenset[str], found: References) -> None:
    name, schema = node["table_name"], node.get("schema_name", "").lower()
    if not schema and name.lower() in ctes:
        return
    found.relations.add(f"{schema}.{name}".lower().removeprefix("main.").removeprefix("."))
    # DuckDB takes an unknown table such as 'groups.csv' for a file.
    whole_name = ".".join(filter(None, (node.get("schema_name"), name)))
    if _FILE_SUFFIX.fullmatch(whole_name) and (
        written := _TABLE_NAME.match(found.sql, node["query_location"])
    ):
        found.file_names[written.span()] = whole_name


def _note_table_function(call: dict[str, Any], found: References) -> None:
    name = call.get("function_name", "").lower()
    found.table_functions.add(name)
    if name.startswith(("read_", "parquet_")) or name in ("glob", "sniff_csv"):
        for first in _arguments(call)[:1]:
            is_list = first.get("function_name") == "list_value"
            for item in _arguments(first) if is_list else [first]:
                if item.get("literal", {}).get("kind") == "STRING":
                    found.file_names[_byte_range(item)] = item["literal"].get("text", "")


def _arguments(call: dict[str, Any]) -> list[dict[str, Any]]:
    return [argument["expression"] for argument in call.get("arguments", ())]
