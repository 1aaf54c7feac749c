"""Writes values in HTCondor's old ClassAd syntax, which is how the ledger stores every ad."""

import math
from collections.abc import Mapping
from typing import Any

from condor_ledger.classads import limits
from condor_ledger.classads.syntax import PLAIN_NAME

_RESERVED_WORDS = ("true", "false", "undefined", "error", "is", "isnt")


class Expression(str):
    """Text that is ClassAd syntax already."""

    __slots__ = ()


def _one_line(text: str) -> str:
    return text.replace("\r", "\\r").replace("\n", "\\n")


def _nested_name(name: str) -> str:
    if PLAIN_NAME.fullmatch(name) and name.lower() not in _RESERVED_WORDS:
        return name
    return "'" + _one_line(name).replace("'", "\\'") + "'"


def literal(value: Any, depth: int = 0) -> str:
    if depth > limits.NESTING_DEPTH:
        raise RecursionError
    if isinstance(value, Expression):
        return _one_line(value)
    if isinstance(value, str):
        return '"' + _one_line(value).replace('"', '\\"') + '"'
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and not math.isfinite(value):
        return f'real("{str(value).upper()}")'
    if isinstance(value, list):
        return "{ " + ",".join(literal(item, depth + 1) for item in value) + " }"
    if isinstance(value, dict):
        items = (f"{_nested_name(key)} = {literal(item, depth + 1)}" for key, item in value.items())
        return "[ " + "; ".join(items) + " ]"
    return "undefined" if value is None else str(value)


def ad_text(ad: Mapping[str, Any]) -> bytes:
    """An ad with its attributes sorted, as the schedd writes them."""
    names = sorted({name.lower(): name for name in ad}.items())
    lines = (f"{_one_line(name).replace('=', ' ')} = {literal(ad[name])}\n" for _, name in names)
    return "".join(lines).encode("utf-8", "replace")
