"""Errors whose message is meant for the user: the subject, the cause and the next step."""

import errno
import os
import pwd
import shlex
import sys
from pathlib import Path
from urllib.parse import unquote


class LedgerError(Exception):
    """Something needs attention. All that could be read is stored."""

    exit_status = 1


class UsageError(LedgerError):
    """Wrong usage or configuration. Nothing changed, and trying again will not help."""

    exit_status = 2


class SourceError(LedgerError):
    """An input could not be read this time. Its cursor stays where it was."""


class DamageError(LedgerError):
    """The ledger is not as it was written."""

    def __init__(self, damage: str, way_on: str = "", next_step: str = "") -> None:
        """`way_on` is for a site that has no backup."""
        self.damage = damage
        restoring = "Restore it from a backup of the ledger, then run: condor-ledger verify"
        self.next_step = next_step or restoring
        if way_on:
            self.next_step += f"\nWithout a backup, {way_on}"
        super().__init__(f"{damage}. {self.next_step}")

    @classmethod
    def of(cls, path: Path, state: str) -> "DamageError":
        """A record, or a file that a record vouches for."""
        number = path.name[:8]
        if not number.isdecimal() or "ledger" not in path.parts[-4:-2]:
            return cls(f"{path} {state}")
        is_entry = path.parent.name in ("entries", "attachments") and path.parts[-3] == "ledger"
        subject = (
            f"entry/{int(number)}" if is_entry else f"{unquote(path.parent.name)}:{int(number)}"
        )
        return cls(
            f"{path} {state}", f"set it aside with: condor-ledger void {shlex.quote(subject)}"
        )


class UndoneErasureError(DamageError):
    def __init__(self, path: Path) -> None:
        self.damage = f"{path} is from before an erasure"
        self.next_step = "Erase it again with: condor-ledger rebuild && condor-ledger verify"
        LedgerError.__init__(self, f"{self.damage}. {self.next_step}")


def _account() -> str:
    """It need not be the one that typed the command, since root acts as the warehouse's owner."""
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())


def as_ledger_error(error: Exception) -> LedgerError | None:
    """Faults of the machine, which deserve a message and no traceback."""
    safe = "The ledger is as the last complete load left it"
    if isinstance(error, OSError):
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = "Free some space" if is_full else "Check the path and its permissions"
        if isinstance(error, PermissionError):
            advice += f" for the account {_account()}"
        subject = error.filename or "Writing"
        return LedgerError(
            f"{subject}: {error.strerror or error}. {safe}. {advice}, then run again."
        )
    duckdb = sys.modules.get("duckdb")
    if duckdb and isinstance(error, duckdb.Error):
        if isinstance(error, duckdb.BinderException | duckdb.ParserException):
            return None
        is_memory = isinstance(error, duckdb.OutOfMemoryException)
        advice = (
            "Raise limits.memory_mib, or lower limits.threads"
            if is_memory
            else "Check the disk's free space, and run: condor-ledger verify"
        )
        return LedgerError(f"{str(error).splitlines()[0]}\n{safe}. {advice}")
    return error if isinstance(error, LedgerError) else None
