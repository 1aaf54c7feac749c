"""A note on a per-job folder that names the last load to delete files from it.

The ledger cannot show that it was restored from a backup. A receipt for a load that it lacks does.
"""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from condor_ledger.ledger.writer import Job
from condor_ledger.storage.files import sync, write_durably

# An extended attribute leaves the folder empty. File systems without those get a hidden file.
_ATTRIBUTE = "user.condor-ledger"
_FILE_NAME = ".condor-ledger"


class Receipt(BaseModel):
    load_id: str
    # Tells the load from one that got its number after a restore.
    started_date: float
    # The first job that the folder ever gave, and the last so far.
    first_job: Job | None
    last_job: Job | None
    # Since the first, this load's included.
    deleted_files: int = 0


def read_receipt(folder: Path) -> Receipt | None:
    with suppress(OSError, ValidationError):
        if (path := folder / _FILE_NAME).exists():
            return Receipt.model_validate_json(path.read_bytes())
        return Receipt.model_validate_json(os.getxattr(folder, _ATTRIBUTE))
    return None


def write_receipt(folder: Path, receipt: Receipt) -> None:
    content = receipt.model_dump_json().encode()
    with suppress(OSError):
        if not (folder / _FILE_NAME).exists():
            os.setxattr(folder, _ATTRIBUTE, content)
            return sync(folder)
    return write_durably(folder / _FILE_NAME, content)
