"""A warehouse in which a build can be tried, without a trace in the real one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from condor_ledger.storage.manifest import Manifest, write_manifest
from condor_ledger.storage.memos import MEMOS
from condor_ledger.storage.warehouse import Warehouse


@contextmanager
def stand_in_for(warehouse: Warehouse, built: Manifest) -> Iterator[Warehouse]:
    """It reads the real ledger and tables through links. What it writes goes with it."""
    with tempfile.TemporaryDirectory(prefix="condor-ledger-") as folder:
        stand_in = Warehouse(Path(folder).resolve())
        stand_in.ledger.symlink_to(warehouse.ledger)
        for path in {part.path for part in built.parts()}:
            (stand_in.root / path).parent.mkdir(parents=True, exist_ok=True)
            (stand_in.root / path).symlink_to(warehouse.root / path)
        if (warehouse.root / MEMOS).is_dir():
            shutil.copytree(warehouse.root / MEMOS, stand_in.root / MEMOS)
        write_manifest(stand_in, built)
        yield stand_in
