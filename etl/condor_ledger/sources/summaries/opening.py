"""Stores imported totals as a load, which `void` can reverse like any other."""

import time
from pathlib import Path

import pyarrow as pa

from condor_ledger.ledger.loads import Load, Stream
from condor_ledger.ledger.polls import add_file
from condor_ledger.sources.summaries.totals import MEASURES, SiteTotals
from condor_ledger.storage.warehouse import Warehouse

# No source can have this name.
_STREAM = Stream("opening/balances")
_SCHEMA = pa.schema(
    dict.fromkeys(("load_id", "input", "origin", "month", "vo", "ce", "record_key"), pa.string())
    | {"record_date": pa.int64()}
    | dict.fromkeys(MEASURES, pa.float64())
)


def store_totals(warehouse: Warehouse, found: SiteTotals) -> Load:
    warehouse.require_newest_format()
    journal = _STREAM.journal(warehouse)
    with warehouse.lock(f"load-{_STREAM.folder_name}"), journal.appending() as number:
        load = Load(
            source=_STREAM.source,
            schedd=None,
            number=number,
            command="import",
            source_kind="summaries",
            routes_to=[],
            router=None,
            started_date=time.time(),
            inputs=[str(Path(found.file_name).absolute())],
            records_read=len(found.totals),
            stored=len(found.totals),
        )
        shared = {"load_id": load.load_id, "input": found.layout, "record_date": int(time.time())}
        shared["origin"] = f"{found.layout}: {Path(found.file_name).name}"
        rows = [
            shared | key._asdict() | dict(zip(MEASURES, figures, strict=True))
            for key, figures in found.totals.items()
        ]
        add_file(warehouse, load, "summary", pa.Table.from_pylist(rows, _SCHEMA))
        load.finished_date = time.time()
        journal.commit(number, load.model_dump(mode="json"))
    return load
