"""Where things live in a warehouse, its format version, and its locks."""

import json
import logging
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from condor_ledger.errors import DamageError, UsageError
from condor_ledger.storage.files import make_folder, sync, write_durably

# Version 2 can hold polls, imported totals and erasures, and version 3 what was set aside.
FORMAT_VERSION = 3
_STAMP = json.dumps({"format": FORMAT_VERSION}).encode() + b"\n"
log = logging.getLogger(__name__)


def _damaged_stamp(stamp: Path, state: str) -> DamageError:
    line = f"echo '{_STAMP.decode().strip()}' > {shlex.quote(str(stamp))}"
    return DamageError(f"{stamp} {state}", f"and if no later version has used it, run: {line}")


@dataclass(frozen=True)
class Warehouse:
    root: Path

    @classmethod
    def open(cls, root: Path, *, create: bool = False) -> "Warehouse":
        """Check the format version before anything else is read or written."""
        warehouse = cls(root.expanduser().resolve())
        stamp = warehouse.ledger / "format.json"
        if not stamp.exists():
            warehouse._create(stamp, is_allowed=create)
        try:
            version = int(json.loads(stamp.read_bytes())["format"])
        except (ValueError, LookupError, TypeError) as error:
            raise _damaged_stamp(stamp, "is unreadable") from error
        if version > FORMAT_VERSION:
            raise UsageError(
                f"{root} has format version {version}, and this condor-ledger reads up to "
                f"{FORMAT_VERSION}. Nothing was changed. Upgrade condor-ledger."
            )
        return warehouse

    def _create(self, stamp: Path, *, is_allowed: bool) -> None:
        # Another run may be creating the same warehouse, and writes the stamp first.
        if (self.loads.exists() or self.manifest.exists()) and not stamp.exists():
            raise _damaged_stamp(stamp, "is missing")
        if not is_allowed:
            raise UsageError(
                f"There is no warehouse at {self.root}. Fill it with `condor-ledger run` or "
                "`condor-ledger import FILE`, or name your configuration with --config."
            )
        if self.root.exists() and not self.root.is_dir():
            raise UsageError(f"{self.root} is a file. Set warehouse to a folder.")
        make_folder(self.root.parent)
        self.root.mkdir(mode=0o770, exist_ok=True)
        sync(self.root.parent)
        write_durably(stamp, _STAMP)

    def require_newest_format(self) -> None:
        """Call it before writing what an earlier release would misread. Nothing else changes."""
        if (stamp := self.ledger / "format.json").read_bytes() != _STAMP:
            write_durably(stamp, _STAMP)

    @property
    def ledger(self) -> Path:
        return self.root / "ledger"

    @property
    def loads(self) -> Path:
        return self.ledger / "loads"

    @property
    def erasing(self) -> Path:
        """It exists while an erasure is unfinished."""
        return self.ledger / "erasing"

    @property
    def set_aside(self) -> Path:
        """Damaged files, kept for a look. Nothing reads them."""
        return self.root / "set-aside"

    @property
    def derived(self) -> Path:
        """Working files, all of which can be made again from the ledger."""
        return self.root / "derived"

    @property
    def is_writable(self) -> bool:
        return os.access(self.root, os.W_OK)

    @property
    def spill_folder(self) -> Path | None:
        """For work that outgrows the memory. None stands for the system's temporary folder."""
        if not self.is_writable:
            return None
        make_folder(self.derived)
        return self.derived

    @property
    def manifest(self) -> Path:
        return self.derived / "manifest.json"

    @property
    def catalog(self) -> Path:
        return self.root / "ledger.duckdb"

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[None]:
        """Hold a lock that the system releases when its process dies."""
        make_folder(self.root / "locks")
        lock = FileLock(self.root / "locks" / f"{name}.lock")
        try:
            lock.acquire(timeout=1 if wait else 0)
        except Timeout:
            if not wait:
                raise
            log.info("Waiting for another condor-ledger, which holds %s.", lock.lock_file)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
