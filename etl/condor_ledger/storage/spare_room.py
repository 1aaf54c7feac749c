"""Room on the disk that is kept for recording a mail, so that a full disk cannot have it sent twice."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from condor_ledger.errors import LedgerError
from condor_ledger.storage.files import make_folder
from condor_ledger.storage.warehouse import Warehouse

_LEAST_BYTES = 2**16


def _spare_file(warehouse: Warehouse) -> Path:
    return warehouse.root / "locks" / "spare-room"


def reserve_room(warehouse: Warehouse, record_bytes: int = 0) -> None:
    """Call it before sending. It refuses unless a record of this size can be written afterwards."""
    path, size_bytes = _spare_file(warehouse), _LEAST_BYTES + record_bytes
    try:
        make_folder(path.parent)
        with path.open("ab", buffering=0) as file:
            while (lacking := size_bytes - file.tell()) > 0:
                # A file system that compresses would keep no room for zeros.
                file.write(os.urandom(lacking))
                os.fsync(file.fileno())
    except OSError as error:
        raise LedgerError(
            f"No mail was sent, since {warehouse.root} could not record it: {error.strerror}. "
            "Make room there, and run the command again."
        ) from error


@contextmanager
def using_room(warehouse: Warehouse) -> Iterator[None]:
    """The block writes the record. The room is then kept again, for the alert that a disk is full."""
    if was_kept := _spare_file(warehouse).exists():
        _spare_file(warehouse).unlink(missing_ok=True)
    yield
    with suppress(LedgerError):
        if was_kept:
            reserve_room(warehouse, _LEAST_BYTES)
