"""A stored table's fingerprint changes with anything but the ledger that can change its rows."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

import condor_ledger
from condor_ledger.sqlmodels.files import read_macros
from condor_ledger.sqlmodels.graph import BUILD, QUERIES, QUEUE, VIEWS, daily_tables, single_tables
from condor_ledger.transform.rules import Rules
from condor_ledger.transform.session import BuildSession

# The Python that reads the ledger, hands it to the models, and writes their rows.
_SOURCES = (
    *("classads/**/*.py", "config/tables/vo_map.py", "ledger/*.py"),
    *("sqlmodels/*.py", "storage/*.py", "transform/*.py"),
)


def digest_of(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:24]


@cache
def _code_digest() -> str:
    package = Path(condor_ledger.__file__).parent
    paths = sorted(path for pattern in _SOURCES for path in package.glob(pattern))
    plan = [model.text for model in BUILD.layer("plan").values()]
    return digest_of([duckdb.__version__, plan, [path.read_bytes() for path in paths]])


@cache
def code_and_models_digest() -> str:
    models = [
        *BUILD.models.values(),
        *QUEUE.models.values(),
        *VIEWS.layer("totals").values(),
        *QUERIES.layer("billing").values(),
    ]
    return digest_of([_code_digest(), [model.text for model in models], read_macros()])


def rule_digests(rules: Rules) -> dict[str, str]:
    """A host table whose rows only moved to other lines scores as it did."""
    return {
        name: digest_of([{k: v for k, v in row.items() if k != "line"} for row in rows])
        for name, rows in rules.rows.items()
    }


def fingerprints(session: BuildSession) -> dict[str, str]:
    """Of each table's models and macros, all that they come from, and the settings among those."""
    BUILD.parse_all()
    rows: dict[str, Any] = dict(session.rules.rows)
    for name, model in BUILD.models.items():
        if "fingerprint" in model.tags:
            rows[name] = sorted(map(repr, session.rows(name)))
    # A change to the host table is traced to the days that it touches.
    untraced = {name: value for name, value in rows.items() if name != "host_table"}

    def fingerprint(table: str, given: dict[str, Any]) -> str:
        nodes = sorted(BUILD.upstream([table]))
        return digest_of([_code_digest(), [(BUILD.text(n), given.get(n)) for n in nodes]])

    return {table: fingerprint(table, untraced) for table in daily_tables()} | {
        table: fingerprint(table, rows) for table in single_tables()
    }
