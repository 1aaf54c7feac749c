"""Ads from the documents of condor_adstash and from rows of CSV, where values have lost their types.

adstash writes every attribute that it does not know as text, under its name in lower case. It
evaluates expressions, keeps those that fail as NAME_EXPR, and flattens nested ads to OUTER.inner.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from condor_ledger.classads.fields import FIELDS, Field
from condor_ledger.classads.formats.old_syntax import Expression

_FIELDS = {field.attribute.lower(): field for field in reversed(FIELDS)}
# No job has these. Left in, they would make a document seem fuller than the job's own ad.
_ADDED = {"recordtime", "scheddname", "startdslot", "startdname", "status", "universe", "metadata"}
_NAME = re.compile(r"(?:_source\.)?([A-Za-z]\w*?)(?:\.(\w+))?(_EXPR|_STRING)?")
_MATCHED = re.compile(r"^match_(exp_)?")
_NUMBER = re.compile(r"[+-]?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?")
_EXPRESSION = re.compile(r"[A-Za-z_(].*[()*+]|[A-Za-z_][\w.]*$")
_NESTED = re.compile(r"\[\s*\w+\s*=.*\]", re.DOTALL)
_UNDEFINED = re.compile(r"(?i)|(classad2?\.)?(value\.)?undefined")
_NO_NUMBER = {"-", "na", "n/a", "nan", "nat", "none", "null"}
_CODES = {
    "JobStatus": {"idle": 1, "running": 2, "removed": 3, "completed": 4, "held": 5},
    "JobUniverse": {"standard": 1, "vanilla": 5, "scheduler": 7, "grid": 9, "java": 10}
    | {"parallel": 11, "local": 12, "vm": 13, "docker": 5, "container": 5},
}
_CUT_LENGTH = 256
_YEAR_2001_MS = 10**12
# A smaller number is a spreadsheet's count of days, or a date without its dashes.
_YEAR_1973_SECONDS = 10**8


class UnreadableValue(ValueError):
    pass


def is_document(found: Mapping[str, Any]) -> bool:
    return "RecordTime" in found and ("ScheddName" in found or "StartdName" in found)


@lru_cache(4096)
def _parts_of(key: str) -> tuple[str, str | None, str | None, Field | None] | None:
    """The attribute, the one nested in it, adstash's suffix, and the attribute's column."""
    if not (found := _NAME.fullmatch(key)) or found[1].lower() in _ADDED:
        return None
    field = _FIELDS.get(found[1].lower())
    name = field.attribute if field else _MATCHED.sub(lambda start: start[0].upper(), found[1])
    return name, found[2], found[3], field


def _unix_time(field: Field, value: Any) -> Any:
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            raise UnreadableValue(
                f"{field.attribute} is {value[:40]!r}; export times as Unix seconds or in ISO 8601"
            ) from None
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    if re.search("[eE]", str(value)) and len(str(value)) < 14:
        raise UnreadableValue(f"{field.attribute} was rounded to {value}; export it again in full")
    if 0 < (seconds := float(value)) < _YEAR_1973_SECONDS:
        raise UnreadableValue(
            f"{field.attribute} is {value}; export times as Unix seconds or in ISO 8601"
        )
    return int(seconds / 1000 if _YEAR_2001_MS <= seconds < 10 * _YEAR_2001_MS else seconds)


def _typed(text: str, field: Field | None) -> Any:
    if _NUMBER.fullmatch(text) or _NESTED.fullmatch(text):
        return Expression(text)
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if text.startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(text)
    if field and field.attribute in _CODES:
        if text.lower() not in _CODES[field.attribute]:
            raise UnreadableValue(f"{field.attribute} is {text[:40]!r}; export its number")
        return _CODES[field.attribute][text.lower()]
    if field and field.kind == "number":
        if not _EXPRESSION.match(text):
            raise UnreadableValue(f"{field.attribute} is {text[:40]!r}; export plain numbers")
        return Expression(text)
    return text


def _value_of(value: Any, field: Field | None) -> Any:
    if isinstance(value, str):
        if field and field.kind == "text":
            # Part of a list of hosts or GPUs would be taken for the whole.
            is_cut = len(value) >= _CUT_LENGTH and value.endswith("...")
            return None if is_cut or _UNDEFINED.fullmatch(value) else value
        value = value.strip()
        if _UNDEFINED.fullmatch(value) or (field and value.lower() in _NO_NUMBER):
            return None
    if field and field.column.endswith("_date") and isinstance(value, str | int | float):
        return _unix_time(field, value)
    return _typed(value, field) if isinstance(value, str) else value


def ad_of(document: Mapping[str, Any]) -> dict[str, Any]:
    ad: dict[str, Any] = {}
    for key, given in document.items():
        if not (parts := _parts_of(key)):
            continue
        name, inner, suffix, field = parts
        if suffix and isinstance(given, str):
            is_absent = bool(_UNDEFINED.fullmatch(given))
            value = None if is_absent else Expression(given) if suffix == "_EXPR" else given
        else:
            value = _value_of(given, None if inner else field)
        if value is None:
            continue
        if not inner:
            ad[name] = value
        elif isinstance(outer := ad.setdefault(name, {}), dict):
            outer[inner] = value
    # adstash adds both in words, and an export may have kept only those.
    for name, codes in _CODES.items():
        word = document.get(short := name.removeprefix("Job")) or document.get(short.lower())
        if name not in ad and (code := codes.get(str(word).strip().lower())):
            ad[name] = code
    if "@" in str(ad.get("Owner")):
        ad.setdefault("User", ad["Owner"])
        ad["Owner"] = str(ad["Owner"]).rpartition("@")[0]
    # This may have been an expression over the job's usage, so it must not pass for a plain number.
    if re.fullmatch(_NUMBER, str(ad.get("RequestMemory"))):
        ad["RequestMemory"] = Expression(f"({ad['RequestMemory']})")
    return ad
