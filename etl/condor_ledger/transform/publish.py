"""Makes a build visible: the manifest, then the plain partitions, then the catalog.

DuckDB opens a file again for each thread, so a file that is replaced in mid-query makes the query
fail. The views therefore name files that never change, and jobs/month=.../DAY.parquet is a hard
link to the same file, for readers that glob.
"""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from condor_ledger.catalog.file import write_catalog
from condor_ledger.sqlmodels.graph import daily_tables, queue_tables
from condor_ledger.storage.files import hidden_name, sha256_of
from condor_ledger.storage.manifest import Manifest, Part, write_manifest
from condor_ledger.storage.warehouse import Warehouse

# How long a connection that was opened before a build keeps working.
KEEP_REPLACED_SECONDS = 2 * 86_400
# The same for the tables that each poll replaces, which would pile up.
_KEEP_POLLED_SECONDS = 1800


def partition_paths(manifest: Manifest) -> dict[str, Part]:
    return {
        f"{table}/month={name[:7]}/{name}.parquet": part
        for name, day in manifest.days.items()
        for table, part in day.parts.items()
    }


def files_under(root: Path, folder: str) -> list[str]:
    skipped = len(str(root)) + 1
    return [f"{at[skipped:]}/{name}" for at, _, names in os.walk(root / folder) for name in names]


def _is_linked(link: str, target: str) -> bool:
    try:
        return os.path.samefile(link, target)
    except FileNotFoundError:
        return False


def _link(link: Path, target: Path, checksum: str) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    temporary = hidden_name(link)
    try:
        os.link(target, temporary)
    except OSError:
        # Some file systems have no hard links.
        if link.exists() and sha256_of(link) == checksum:
            return
        shutil.copyfile(target, temporary)
    os.replace(temporary, link)


def _link_partitions(root: Path, manifest: Manifest) -> None:
    wanted = partition_paths(manifest)
    for table in daily_tables():
        for path in files_under(root, table):
            if path not in wanted and path.endswith((".parquet", ".tmp")):
                (root / path).unlink()
                with suppress(OSError):
                    (root / path).parent.rmdir()
    (root / "jobs").mkdir(exist_ok=True)
    for path, part in wanted.items():
        if not _is_linked(f"{root}/{path}", f"{root}/{part.path}"):
            _link(root / path, root / part.path, part.sha256)


def _kept_seconds(path: str) -> int:
    table = path.removeprefix("derived/parts/").rpartition("-")[0]
    return _KEEP_POLLED_SECONDS if table in queue_tables() else KEEP_REPLACED_SECONDS


def publish(warehouse: Warehouse, previous: Manifest, manifest: Manifest) -> None:
    now = time.time()
    unused = set(files_under(warehouse.root, "derived/parts")) - {p.path for p in manifest.parts()}
    since = {path: previous.retired.get(path, now) for path in sorted(unused)}
    manifest.retired = {p: at for p, at in since.items() if now - at < _kept_seconds(p)}
    if warehouse.erasing.exists():
        manifest.retired = {}
    write_manifest(warehouse, manifest)
    _link_partitions(warehouse.root, manifest)
    write_catalog(warehouse, manifest)
    for path in unused - manifest.retired.keys():
        (warehouse.root / path).unlink(missing_ok=True)
    for spill in warehouse.derived.glob("spill-*"):
        with suppress(OSError):
            if now - spill.stat().st_mtime > KEEP_REPLACED_SECONDS:
                shutil.rmtree(spill)
