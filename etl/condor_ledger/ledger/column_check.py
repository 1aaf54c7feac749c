"""Holds the typed columns of the ledger's files to the ads' text, from which they were read."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from condor_ledger.classads.fields import FIELDS, Field
from condor_ledger.classads.parser import read_fields
from condor_ledger.errors import DamageError
from condor_ledger.ledger.kinds import FIXED_COLUMNS, KINDS
from condor_ledger.ledger.reader import File
from condor_ledger.resources import constant
from condor_ledger.storage.warehouse import Warehouse

_PIECE_ROWS = 4096
# What every version has read alike. An expression may rest on the time, or on a dropped attribute.
_PLAIN = {"number": r"-?\d{1,15}(\.\d+)?", "text": r'"[ !#-\[\]-~]{1,200}"', "raw": "(?!)"}
# A job's or a run's own date is one of these, if it has any.
_DATES = ("completion_date", "status_date", "finished_hook_date", "epoch_write_date")


def _is_plain(ad: str, field: Field, *, was_erased: bool) -> bool:
    """An erasure takes lines out of the text, and leaves the figures that came from them."""
    sources = re.findall(f"(?im)^{re.escape(field.attribute)} = (.*)$", ad)
    if not sources or (was_erased and not (field.kind == "number" and field.is_evaluated)):
        return not was_erased
    return len(sources) == 1 and bool(re.fullmatch(_PLAIN[field.kind], sources[0]))


def _rows_that_differ(stored: Any, fresh: Any) -> list[int]:
    differs = pc.coalesce(pc.not_equal(stored, fresh), pc.xor(stored.is_null(), fresh.is_null()))
    return list(pc.indices_nonzero(differs).to_pylist())


def _faults(rows: pa.Table, kind: str, fields: list[Field], *, was_erased: bool) -> Iterator[str]:
    fresh, ads = read_fields(rows["ad"], fields), rows["ad"]
    if len(fresh) != len(rows):
        yield "the text of an ad is empty"
        return
    for field in fields:
        for row in _rows_that_differ(rows[field.column], fresh[field.column]):
            # Ours names a record that has no usable id.
            is_named_by_us = (
                field.column == "global_job_id" and not fresh[field.column][row].is_valid
            )
            if not is_named_by_us and _is_plain(ads[row].as_py(), field, was_erased=was_erased):
                yield f"{field.attribute} of {rows['global_job_id'][row]} is not what its ad says"
    if kind in ("job", "epoch") and set(_DATES) <= set(rows.column_names):
        dates = np.array([rows[name].to_numpy() for name in _DATES])
        is_valid = (dates >= 1) & (dates < constant("year_2100_unix"))
        filed = rows["record_date"].to_numpy()
        is_odd = is_valid[:3].any(axis=0) & (np.floor(dates) != filed).all(axis=0) & (filed != 0)
        for name in rows["global_job_id"].filter(is_odd):
            yield f"the date of {name} is none of its ad's"


def _mixed_up(path: Path, load_id: str, fault: str) -> DamageError:
    """Releases before 0.3.0 could store ads under the ids and dates of their neighbours."""
    return DamageError(
        f"{path} was changed, or an earlier release mixed up its ids: {fault}",
        next_step="Unless a backup has it right, follow 'Mixed-up ids' in docs/operating.md "
        f"for the load {load_id}",
    )


def column_fault(warehouse: Warehouse, file: File) -> DamageError | None:
    if not KINDS[file["kind"]].is_ad:
        return None
    with pq.ParquetFile(path := warehouse.root / file["path"]) as parquet:
        present = set(parquet.schema_arrow.names)
        fields = [field for field in FIELDS if field.column in present]
        columns = [*dict.fromkeys(["ad", "record_date", *(field.column for field in fields)])]
        for piece in parquet.iter_batches(_PIECE_ROWS, columns=columns):
            was_erased = not present.isdisjoint(FIXED_COLUMNS)
            for fault in _faults(pa.table(piece), file["kind"], fields, was_erased=was_erased):
                if fault.startswith(("GlobalJobId", "the date")):
                    return _mixed_up(path, file["load_id"], fault)
                return DamageError.of(path, f"was changed: {fault}")
    return None
