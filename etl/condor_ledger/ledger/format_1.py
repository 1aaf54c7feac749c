"""All that only the records of format version 1 need."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def completed_gap(gap: dict[str, Any]) -> dict[str, Any]:
    """A gap had one later bound, and a voided load's gap was reported again."""
    if "later_job_id" in gap:
        return gap
    before = gap.get("before_job_id")
    return gap | {"later_job_id": before, "holds_cursor": not before, "outlives_void": False}


def hashes_by_kind(records: pa.Table) -> NDArray[np.uint64]:
    """Some jobs were stored as epochs, which must not keep them out when they are read again."""
    is_epoch = pc.equal(records["kind"], "epoch").to_numpy()
    hashes: NDArray[np.uint64] = records["ad_hash"].to_numpy() ^ is_epoch.astype(np.uint64)
    return hashes


def was_only_filed(month: str, folder: str) -> bool:
    """The monthly job also remembered as published what it only put beside the reports."""
    return folder.endswith(f"/{month}/exports/apel")
