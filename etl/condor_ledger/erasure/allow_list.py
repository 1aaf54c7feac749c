"""What stays of an erased record. Everything that is not named here goes."""

import re
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.classads.fields import COPIED_FROM_MACHINE, FIELDS, GPU_LINE

# Every number of FIELDS stays. Of its texts, these stay as they are.
KEPT_TEXTS = (
    *("my_type", "global_job_id", "routed_from_job_id", "routed_to_job_id", "routed_by"),
    *("route_name", "last_remote_host", "remote_host", "all_remote_hosts", "last_remote_pool"),
    *(
        "remote_pool",
        "assigned_gpus",
        "proxy_fqan",
        "proxy_vo",
        "token_issuer",
        "orig_token_issuer",
    ),
)
# These become pseudonyms.
ACCOUNTS = ("owner", "acct_group_user")
SUBJECTS = ("proxy_subject", "token_subject", "orig_token_subject")
# These lose the part that is the person's name.
GROUPS = ("acct_group", "accounting_group", "project_name", "token_groups", "orig_token_groups")
# These keep the part that accounting reads.
PARTS = {
    "grid_resource": re.compile(r"(?i)(batch +)?(slurm|pbs|lsf|sge|nqs|flux)\b"),
    "holds_by_reason": re.compile(r"(?s)\[.*\]"),
}

_NUMBER = r"(?:[+-]?[\d.]+(?:e[+-]?\d+)?|true|false)"
NUMBER_LINE = re.compile(rf"(?i)\w+ = {_NUMBER}")
HOOK_LINE = re.compile(
    rf'(?i)(LedgerHookScore|JobDuration) = {_NUMBER}|LedgerHook(Host|Reason) = "[\w.-]*"'
)
# What a hole's months are told by.
REJECT_LINE = re.compile(r"(?i)(CompletionDate|EnteredCurrentStatus|QDate) = \d+")
_MACHINE_TEXTS = ("mytype", "name", "machine", "collector_host_string")


def name_of(line: str) -> str:
    return line.partition(" = ")[0].lower()


def is_needed_of_a_machine(line: str, copied_names: Collection[str]) -> bool:
    """Any number stays too, so that the site can still name a new score attribute."""
    name = name_of(line)
    return (
        name in _MACHINE_TEXTS
        or not {name, f"machineattr{name}0"}.isdisjoint(copied_names)
        or name[:-1] == "machineattrglidein_resourcename"
        or bool(NUMBER_LINE.fullmatch(line) or GPU_LINE.fullmatch(line))
    )


def _literal(values: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
    if kind == "raw":
        return values
    if kind == "text":
        return pc.binary_join_element_wise('"', pc.replace_substring(values, '"', '\\"'), '"', "")
    is_whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 2.0**53))
    whole = pc.if_else(is_whole, values, None).cast(pa.int64()).cast(pa.string())
    return pc.coalesce(whole, values.cast(pa.string()))


def text_of(rows: pa.Table, more_lines: list[str]) -> pa.ChunkedArray:
    """An ad of the rows' values. No expression survives, since one can hold a name."""
    lines = [
        pc.binary_join_element_wise(
            f"{field.attribute} = ", _literal(rows[field.column], field.kind), "\n", ""
        )
        for field in FIELDS
        if rows[field.column].null_count < len(rows)
        and field.column != "asked_memory_mib"
        and not COPIED_FROM_MACHINE.fullmatch(field.attribute.lower())
    ]
    rest = rows["machine_attributes"], pa.array(more_lines, pa.string())
    return pc.binary_join_element_wise(*lines, *rest, "", null_handling="replace")
