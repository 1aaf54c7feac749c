"""Names the keys and the rows of tables in which two versions of the rules differ."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from condor_ledger.gate.versions import Version

_KEYS = {
    "default_score": "benchmarks.default",
    "reference_score": "benchmarks.reference",
    "cpu_model_attribute": "benchmarks.cpu_model_attribute",
    "default_type": "benchmarks.type",
    "local_sites": "site with local_sites",
    "currency": "billing.currency",
    "charge_offsite": "billing.charge_offsite",
    "has_project_table": "having a project table",
    "portal_users": "billing.portal_users",
}
PLACES = {
    "host_table": "the host table",
    "rates": "the rate table",
    "funding": "the funding table",
    "manual_charges": "the table of manual charges",
    "members": "the member table",
    "projects": "the project table",
    "project_names": "the names of projects",
    "vo_map": "the VO map",
    "mapping_rules": "[[mapping]]",
    "site_score_attributes": "the score attributes under [benchmarks]",
    "configured_ces": "the CEs under [sources]",
    "submit_hosts": "the CEs under [sources]",
    "grid_job_rules": "[[apel.grid_jobs]]",
    "site_columns": "[columns]",
}
_UNSAID = ("line", "position", "condition_sql", "emails", "pi", "title")


def shown(value: Any) -> str:
    if isinstance(value, Decimal | float):
        return f"{Decimal(f'{value:.9f}').normalize():f}"
    if isinstance(value, list):
        return ", ".join(map(shown, value)) or "nothing"
    return "nothing" if value is None else str(value).lower() if type(value) is bool else str(value)


def _row_texts(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Each row in words, with its line."""
    blank: tuple[Any, ...] = (None, "", "*", [], date.min, date.max)
    return {
        ", ".join(
            f"{name} {shown(value)}"
            for name, value in row.items()
            if name not in _UNSAID and value not in blank
        ): row.get("line")
        for row in rows
    }


def causes_of(before: Version, after: Version) -> Iterator[str]:
    for name in after.inputs_unlike(before):
        old, new = before.rows[name], after.rows[name]
        if name.endswith("settings"):
            for key in (key for key in new[0] if new[0][key] != old[0].get(key)):
                is_of_apel = name == "apel_settings" and key != "site"
                full = f"apel.{key}" if is_of_apel else _KEYS.get(key, key)
                yield f"{full} was {shown(old[0].get(key))}, and is {shown(new[0][key])}"
        elif place := PLACES.get(name):
            was, now = _row_texts(old), _row_texts(new)
            yield from (f"{place} had: {text}" for text in was if text not in now)
            for text, line in now.items():
                if text not in was:
                    yield f"{f'line {line} of ' if line else ''}{place} has: {text}"
            if was.keys() == now.keys() and name in ("vo_map", "mapping_rules", "grid_job_rules"):
                yield f"{place} has another order"
