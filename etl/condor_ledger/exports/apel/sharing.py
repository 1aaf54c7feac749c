"""Lets SSM's account at our messages, and nobody else.

dirq locks a message by a hard link beside it, for which SSM must be able to write to the message
and to its folder. SSM is the outgoing folder's owner or in its group, so those two get at each
message as they get at that folder.
"""

import os
import pwd
import shlex
import stat
import struct
from contextlib import suppress
from pathlib import Path

from condor_ledger.errors import UsageError

SSM_USER = "apel"
# Linux keeps an access control list as a version, and then a tag, rights and an id for each entry.
_ACL, _ACL_VERSION, _ACL_ENTRY = "system.posix_acl_access", b"\2\0\0\0", struct.Struct("<HHI")
_OWNER, _NAMED_USER, _GROUP, _NAMED_GROUP, _MASK, _OTHERS = 1, 2, 4, 8, 16, 32
_NO_ID = 2**32 - 1

_Rights = dict[tuple[int, int], int]


def _is_member(uid: int, gid: int) -> bool:
    with suppress(KeyError):
        user = pwd.getpwuid(uid)
        return gid in os.getgrouplist(user.pw_name, user.pw_gid)
    return False


def _listed_rights(folder: Path) -> _Rights:
    """What the folder's own list grants, if it has one."""
    with suppress(OSError, AttributeError):
        entries = _ACL_ENTRY.iter_unpack(os.getxattr(folder, _ACL)[len(_ACL_VERSION) :])
        return {(tag, id_): rights for tag, rights, id_ in entries}
    return {}


def _rights_to(folder: Path) -> _Rights:
    """Each user and group that has any."""
    found, listed = folder.stat(), _listed_rights(folder)
    mask = found.st_mode >> 3 & 7
    rights = {who: r & mask for who, r in listed.items() if who[0] in (_NAMED_USER, _NAMED_GROUP)}
    rights[_NAMED_USER, found.st_uid] = 7
    rights[_NAMED_GROUP, found.st_gid] = listed.get((_GROUP, _NO_ID), 7) & mask
    if found.st_mode & stat.S_IWOTH:
        # Such a folder does not tell who SSM is, but SSM's manual does.
        with suppress(KeyError):
            rights[_NAMED_USER, pwd.getpwnam(SSM_USER).pw_uid] = 7
    return rights


def share(path: Path, folder: Path) -> None:
    """Give a file or folder of ours the access that `folder` gives, except that of others."""
    model = folder.stat()
    # Only root can give a file away, and only a member can give it to a group.
    for owner in (-1, model.st_uid):
        with suppress(OSError):
            os.chown(path, owner, model.st_gid)
    own = path.stat()
    most = 7 if stat.S_ISDIR(own.st_mode) else 6
    rights = {who: r & most for who, r in _rights_to(folder).items()}
    rights.pop((_NAMED_USER, own.st_uid), None)
    of_group = rights.pop((_NAMED_GROUP, own.st_gid), 0)
    if of_group == most and _is_member(model.st_uid, own.st_gid):
        rights.pop((_NAMED_USER, model.st_uid), None)
    path.chmod(own.st_mode & stat.S_ISGID | most << 6 | of_group << 3)
    # Root needs no entry.
    if not (rights := {(tag, id_): r for (tag, id_), r in rights.items() if r and id_}):
        return
    for tag, granted in ((_OWNER, most), (_GROUP, of_group), (_MASK, most), (_OTHERS, 0)):
        rights[tag, _NO_ID] = granted
    entries = (_ACL_ENTRY.pack(tag, r, id_) for (tag, id_), r in sorted(rights.items()))
    try:
        os.setxattr(path, _ACL, _ACL_VERSION + b"".join(entries))
    except (OSError, AttributeError) as error:
        # A shared group is all that such a file system offers, and SSM may well be in it.
        if of_group != most and model.st_uid not in (0, own.st_uid):
            name = shlex.quote(str(folder))
            raise UsageError(
                f"ssmsend could not read messages in {folder}, whose file system takes no access "
                "lists. Add this account to a group of SSM's user, such as apel, and run: "
                f"chgrp apel {name} && chmod 2770 {name}"
            ) from error
