"""Hands the stored machine ads to the models, which condense them into spans."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from condor_ledger.classads.fields import GPU_LINE, Field
from condor_ledger.classads.parser import read_fields
from condor_ledger.ledger.reader import File, read_records
from condor_ledger.transform.session import BuildSession

SPAN_TABLES = ("machine_spans", "startd_spans", "host_gpus")
_NAMING_COLUMNS = ["name", "machine", "record_date"]
_FIELDS = [
    Field("total_cpus", "TotalCpus"),
    Field("total_slot_cpus", "TotalSlotCpus"),
    Field("cpus", "Cpus"),
    Field("total_gpus", "TotalGPUs"),
    Field("total_memory_mib", "TotalMemory"),
    Field("collectors", "COLLECTOR_HOST_STRING", "text"),
]
# What the models read from a machine's ad, besides the scores.
_PLACE_ATTRIBUTES = ["GLIDEIN_ResourceName", "GLIDEIN_Site"]
_CORE_ATTRIBUTES = ["TotalCpus", "DetectedCpus", "MJF_JOB_ALLOCATED_CPU", "MJF_MACHINE_TOTAL_CPU"]


def _read(session: BuildSession, files: list[File]) -> Iterator[pa.Table]:
    """Read the ads' text again, since the attributes that matter are the site's choice."""
    chosen = [*session.column("score_attributes"), *session.column("hardware_attributes")]
    names = sorted({*chosen, *_PLACE_ATTRIBUTES, *_CORE_ATTRIBUTES})
    fields = [*_FIELDS, *(Field(f"copied_{name}", name, "raw") for name in names)]
    session.checksums.check((file["path"] for file in files), session.budget)
    for file in files:
        for stored in read_records(session.warehouse, file, [*_NAMING_COLUMNS, "ad"]):
            parsed = read_fields(stored["ad"], fields)
            lines = [
                pc.binary_join_element_wise(f"MachineAttr{n}0 = ", parsed[f"copied_{n}"], "\n", "")
                for n in names
            ]
            columns = {name: stored[name] for name in _NAMING_COLUMNS}
            columns |= {field.column: parsed[field.column] for field in _FIELDS}
            attributes = pc.binary_join_element_wise(*lines, "", null_handling="replace")
            devices = ["\n".join(GPU_LINE.findall(ad)) for ad in stored["ad"].to_pylist()]
            yield pa.table(columns | {"attributes": attributes, "gpu_lines": devices})


def _supply_ads(session: BuildSession, files: list[File]) -> None:
    pieces = list(_read(session, files)) if files else []
    session.supply("machine_ads", pa.concat_tables(pieces) if pieces else [])


def supply_machine_spans(session: BuildSession, *, are_unchanged: bool) -> None:
    """Fix the tables of spans for the session. New ads extend the built spans where they can."""
    if are_unchanged or not session.file_counts["machine"]:
        for name in SPAN_TABLES:
            session.offer(name, session.inputs[f"built_{name}"] if are_unchanged else [])
        return
    files = session.rows("machine_files")
    live: list[File] = [file for file in files if not file["is_voided"]]
    new = [file for file in live if file["is_changed"]]
    _supply_ads(session, new)
    has_lost_ads = any(file["is_changed"] and file["is_voided"] for file in files)
    if has_lost_ads or (new and session.column("hosts_with_late_ads")):
        for name in SPAN_TABLES:
            session.supply(f"built_{name}", [])
        _supply_ads(session, new := live)
    spans = {name: session.table(name if new else f"built_{name}") for name in SPAN_TABLES}
    session.supply("machine_ads", [])
    for name, table in spans.items():
        session.supply(name, table)
