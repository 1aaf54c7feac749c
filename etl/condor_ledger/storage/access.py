"""Who may read the books, and as whom they are written."""

import ctypes
import logging
import os
import pwd
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from condor_ledger.errors import UsageError

log = logging.getLogger(__name__)

# From linux/prctl.h and linux/capability.h.
_PR_SET_KEEPCAPS, _PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE = 8, 47, 2
_CAPABILITY_VERSION, _CAP_DAC_READ_SEARCH = 0x20080522, 2


def _entries_below(folder: Path) -> Iterator[tuple[int, str, os.stat_result]]:
    """Each as its folder's descriptor and its name, so that no link can lead elsewhere."""
    for _, folders, files, descriptor in os.fwalk(folder):
        for name in (*folders, *files):
            with suppress(FileNotFoundError):
                yield descriptor, name, os.stat(name, dir_fd=descriptor, follow_symlinks=False)


def close_to_others(folder: Path) -> None:
    """Take away what other accounts may do there, and say so. The folder itself goes last."""
    if not (folder.is_dir() and (mode := folder.stat().st_mode) & stat.S_IRWXO):
        return
    count = 0
    for descriptor, name, found in _entries_below(folder.resolve()):
        if found.st_mode & stat.S_IRWXO and not stat.S_ISLNK(found.st_mode):
            count += 1
            with suppress(OSError):
                os.chmod(name, stat.S_IMODE(found.st_mode) & ~stat.S_IRWXO, dir_fd=descriptor)
    # An owner who is not this account must close it. Until then it is a finding.
    with suppress(PermissionError):
        folder.chmod(stat.S_IMODE(mode) & ~stat.S_IRWXO)
        if count:
            log.warning(
                "Every account could read %s, which holds personal data. It is closed to others "
                "now. To let analysts in, add them to its group (id %d).",
                *(folder, folder.stat().st_gid),
            )


def _keep_right_to_read(libc: ctypes.CDLL) -> None:
    """Root may name a file that only root can read. Where the kernel refuses, that file fails."""
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0)
    effective_permitted_inheritable = [1 << _CAP_DAC_READ_SEARCH] * 3
    if libc.capset(header, (ctypes.c_uint32 * 6)(*effective_permitted_inheritable)) == 0:
        arguments = (_PR_CAP_AMBIENT_RAISE, _CAP_DAC_READ_SEARCH, 0, 0)
        libc.prctl(_PR_CAP_AMBIENT, *map(ctypes.c_ulong, arguments))
    else:
        libc.capset(header, (ctypes.c_uint32 * 6)())


def act_as_owner(root: Path) -> None:
    """Root becomes the owner of the warehouse, or of the folder in which it is to be made.

    Call it before any thread starts.
    """
    if os.geteuid() != 0:
        return
    owned = next(path for path in (root, *root.parents) if path.exists()).stat()
    # In a restore, root makes the folder, and the ledger's copy keeps its owner.
    with suppress(OSError):
        is_roots_alone = owned.st_uid == 0 and not owned.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
        if is_roots_alone and (restored := (root / "ledger").lstat()).st_uid != 0:
            os.chown(root, restored.st_uid, restored.st_gid)
            owned = restored
    if owned.st_uid == 0:
        return
    uid, gid, groups = owned.st_uid, owned.st_gid, [owned.st_gid]
    with suppress(KeyError):
        account = pwd.getpwuid(uid)
        gid, groups = account.pw_gid, os.getgrouplist(account.pw_name, account.pw_gid)
    # Earlier releases let root leave files that the owner cannot replace.
    for descriptor, name, found in _entries_below(root.resolve()) if root.is_dir() else ():
        if found.st_uid == 0:
            with suppress(OSError):
                os.chown(name, uid, owned.st_gid, dir_fd=descriptor, follow_symlinks=False)
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    try:
        if libc:
            libc.prctl(_PR_SET_KEEPCAPS, ctypes.c_ulong(1))
        os.setgroups(groups)
        os.setgid(gid)
        os.setuid(uid)
    except OSError as error:
        raise UsageError(
            f"Root cannot act as the owner of {root} here: {error.strerror}. "
            "Run the command as that account."
        ) from error
    if libc:
        _keep_right_to_read(libc)
    os.umask(0o027)
