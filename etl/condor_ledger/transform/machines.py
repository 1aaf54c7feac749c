"""Condenses the stored machine ads into spans of unchanged score and size."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from condor_ledger.classads.blocks import Record, blocks_of
from condor_ledger.classads.fields import Field
from condor_ledger.classads.parser import Parser
from condor_ledger.errors import DamageError
from condor_ledger.transform.session import BuildSession

NO_SPANS = pa.schema(
    {"host": pa.string(), "first_date": pa.int64(), "last_date": pa.int64(), "score": pa.float64()}
    | {"benchmark_type": pa.string(), "origin": pa.string(), "cores": pa.int32()}
    | {"gpus": pa.int32(), "memory_mib": pa.float64()}
).empty_table()
_SIZE_FIELDS = [
    Field("total_cpus", "TotalCpus"),
    Field("total_slot_cpus", "TotalSlotCpus"),
    Field("cpus", "Cpus"),
    Field("total_gpus", "TotalGPUs"),
    Field("total_memory_mib", "TotalMemory"),
]
_PREPARE = """
    create or replace table machine_ads as
    select
        *,
        host_of(case when contains(name, '@') then name else coalesce(machine, name) end) as host,
        coalesce(positive_count(total_slot_cpus), positive_count(cpus)) as slot_cores,
        concat(copied, 'MachineAttrTotalCpus0 = ' || total_cpus) as attributes,
        hash(attributes, slot_cores) as attributes_id
    from read_machine_ads;
    create or replace table benchmark_inputs as
    select distinct attributes_id, attributes, slot_cores from machine_ads;
"""


def _read(bench: BuildSession, paths: list[str]) -> Iterator[pa.Table]:
    """Read the ads' text again, since the attributes that matter are the site's choice."""
    names = sorted({row["attribute"] for row in bench.rules.rows["score_attributes"]})
    parser = Parser(
        fields=[*_SIZE_FIELDS, *(Field(f"score_{name}", name, "raw") for name in names)]
    )
    for path in paths:
        try:
            file = pq.ParquetFile(bench.warehouse.root / path)
        except (OSError, pa.ArrowInvalid) as error:
            raise DamageError(f"{bench.warehouse.root / path} is missing or unreadable") from error
        for stored in file.iter_batches(2000, columns=["name", "machine", "record_date", "ad"]):
            records = (Record(ad, "") for ad in stored["ad"].cast(pa.binary()).to_pylist())
            parsed = pa.concat_tables(
                parser.parse(b, may_be_torn=False) for b in blocks_of(records, "")
            )
            lines = [
                pc.binary_join_element_wise(
                    f"MachineAttr{name}0 = ", parsed[f"score_{name}"], "\n", ""
                )
                for name in names
            ]
            columns = {name: stored[name] for name in ("name", "machine", "record_date")}
            columns |= {field.column: parsed[field.column] for field in _SIZE_FIELDS}
            copied = pc.binary_join_element_wise(*lines, "", null_handling="replace")
            yield pa.table(columns | {"copied": copied})


def _load_ads(bench: BuildSession, condition: str) -> bool:
    paths = bench.column(f"select path from files where kind = 'machine' and {condition}")
    if paths:
        bench.store("read_machine_ads", pa.concat_tables(_read(bench, paths)))
        bench.run(_PREPARE)
    return bool(paths)


def store_machine_spans(bench: BuildSession, built: pa.Table | None) -> None:
    """Make the table machine_spans: from the `built` ones where the new ads only extend them."""
    bench.store("machine_spans", NO_SPANS if built is None else built)
    has_ads = built is not None and _load_ads(bench, "is_changed and not is_voided")
    if built is not None:
        needs_all = bench.column(
            "select 1 from files where kind = 'machine' and is_changed and is_voided"
        )
        if has_ads and not needs_all:
            needs_all = bench.column("""
                select 1 from machine_ads join machine_spans using (host)
                where record_date <= last_date limit 1
            """)
        if needs_all:
            built = None
            bench.store("machine_spans", NO_SPANS)
    if built is None:
        has_ads = _load_ads(bench, "not is_voided")
    if has_ads:
        bench.run("create or replace table earlier_spans as from machine_spans")
        bench.step("build/ad_scores")
        bench.step("build/machine_spans")
