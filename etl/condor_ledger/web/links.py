"""Addresses within the dashboard, and how its names and values read."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from flask import g, url_for

from condor_ledger.periods import month_title
from condor_ledger.reports import numerals
from condor_ledger.text import printable
from condor_ledger.web.choice import NONE, Choice

_WORDS = {"vo": "VO", "ce": "CE", "cpu": "CPU", "gpu": "GPU", "gpus": "GPUs", "hepspec": "HEPSPEC"}
_WORDS |= {"p90": "90th percentile", "owner": "user", "fqan": "FQAN", "dn": "DN", "mib": "(MiB)"}
_WORDS |= {"gib": "GiB", "id": "id"}
_PHRASES = {"history_held_hours": "hours_of_history", "run_interval_hours": "hours_between_runs"}
_SHARES = ("efficiency", "utilisation", "fulfilment", "share")
_MONEY = ("charge",)
# Columns whose values are the program's own names for things.
_OF_WORDS = ("resource", "unit", "kind", "flag", "flags", "benchmark_source")
_NOBODY = {"user": "Not shown", "ce": "Local work", "hardware": "Unknown hardware"}


def link(page: str, choice: Choice | None = None, /, **more: Any) -> str:
    return url_for(f"page_{page}", **(choice.arguments() if choice else {}), **more)


def title_of(name: str) -> str:
    name = name.replace("global_job_id", "job").replace("hepspec_per_core", "score_per_core")
    name = name.replace("wall_seconds", "wall_time")
    name = _PHRASES.get(name, name)
    name = name.removesuffix("_seconds").removesuffix("_at").removeprefix("is_")
    text = " ".join(_WORDS.get(word, word) for word in name.split("_"))
    return (text[0].upper() + text[1:]).replace(" hours", "-hours")


def noun_of(name: str) -> str:
    return title if (title := title_of(name)).isupper() else title.lower()


def party_title(dimension: str, name: str | None) -> str:
    if name in (None, NONE):
        return _NOBODY.get(dimension) or f"No {noun_of(dimension)}"
    return printable(str(name))


def local_time(moment: datetime) -> datetime:
    shown: datetime = g.calendar.local_time(moment).replace(tzinfo=None)
    return shown


def period_title(first: date, step: str) -> str:
    month = month_title(f"{first:%Y-%m}")
    return {
        "day": str(first),
        "week": str(first),
        "month": f"{month[:3]} {first.year}",
        "quarter": f"Q{(first.month + 2) // 3} {first.year}",
        "year": str(first.year),
    }[step]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def exactly(value: float) -> str:
    return f"{value:,.6f}".rstrip("0").rstrip(".")


def text_of(name: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return f"{local_time(value):%Y-%m-%d %H:%M}"
    if isinstance(value, list):
        return ", ".join(text_of(name, each) for each in value)
    if name in _OF_WORDS:
        return title_of(value)
    if name == "hold_reason":
        return printable(re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", value).capitalize())
    if not is_number(value):
        return printable(str(value))
    if name.endswith(_SHARES):
        return numerals.percent(value)
    if name.endswith("_seconds"):
        return numerals.duration(value)
    if name == "rate":
        return numerals.rate(value)
    if name == "exit_code":
        return str(value)
    if name in _MONEY:
        return numerals.money(value)
    return f"{value:,}" if isinstance(value, int) else numerals.amount(float(value))
