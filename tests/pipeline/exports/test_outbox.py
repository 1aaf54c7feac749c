"""SSM, under an account of its own, takes what we hand over, and nobody else can."""

import errno
import os
import pwd
import struct
import tempfile
import traceback
from pathlib import Path
from types import SimpleNamespace

import pytest
from dirq.QueueSimple import QueueSimple

from condor_ledger.config.loading import load_config
from condor_ledger.errors import UsageError
from condor_ledger.exports.apel import sharing
from condor_ledger.exports.apel.outbox import Outbox

# Any account will do for SSM's. The others need no name.
APEL = pwd.getpwnam("daemon")
LEDGER, STRANGER = 61001, 61002
MARCH = SimpleNamespace(name="2026-03", warehouse=SimpleNamespace(root=Path("warehouse")))


def hand_over(folder, layout, *messages):
    outbox = Outbox(folder, MARCH)
    with outbox.staging():
        for message in messages:
            outbox.stage("summaries", message)
        return outbox.hand_over_dirq() if layout == "dirq" else outbox.hand_over_flat()


def send(folder, layout):
    """Take the messages as ssmsend does."""
    messages = []
    if layout == "flat":
        for path in sorted(filter(Path.is_file, folder.iterdir())):
            messages.append(path.read_bytes())
            path.unlink()
        return messages
    for name in (queue := QueueSimple(str(folder))):
        assert queue.lock(name)
        messages.append(queue.get(name))
        queue.remove(name)
    queue.purge()
    return messages


def run_as(uid, groups, action, umask=0o077):
    """The repr of the action's result. A fork needs no access to the checkout."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.setgroups(groups)
            os.setgid(groups[0])
            os.setuid(uid)
            os.umask(umask)
            os.write(writing, repr(action()).encode())
        except Exception:
            os.write(writing, traceback.format_exc().encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as answer:
        text = answer.read()
    os.waitpid(child, 0)
    return text


@pytest.fixture
def spool(monkeypatch):
    monkeypatch.setattr(sharing, "SSM_USER", APEL.pw_name)
    if os.geteuid() != 0:
        pytest.skip("acting as other users needs root")
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def list_us(folder):
    """As `setfacl -m u:61001:rwx` does to a folder with mode 750."""
    entries = [(1, 7, -1), (2, 7, LEDGER), (4, 5, -1), (16, 7, -1), (32, 0, -1)]
    packed = b"".join(struct.pack("<HHi", *entry) for entry in entries)
    os.setxattr(folder, "system.posix_acl_access", struct.pack("<I", 2) + packed)


# The folder's owner, group and mode, and the writer's account and groups.
SET_UPS = {
    "the manual's": (APEL.pw_uid, APEL.pw_gid, 0o2770, LEDGER, [LEDGER, APEL.pw_gid]),
    "without setgid": (APEL.pw_uid, APEL.pw_gid, 0o775, LEDGER, [LEDGER, APEL.pw_gid]),
    "root writes": (APEL.pw_uid, APEL.pw_gid, 0o755, 0, [0]),
    "SSM's folder, our group": (APEL.pw_uid, LEDGER, 0o770, LEDGER, [LEDGER]),
    "our folder, SSM's group": (LEDGER, APEL.pw_gid, 0o770, LEDGER, [LEDGER]),
    "open to all": (0, 0, 0o777, LEDGER, [LEDGER]),
    "listed": (APEL.pw_uid, APEL.pw_gid, 0o750, LEDGER, [LEDGER]),
}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("layout", ["dirq", "flat"])
@pytest.mark.parametrize("set_up", SET_UPS)
@pytest.mark.parametrize(("below", "umask"), [(".", 0o077), (".", 0), ("outgoing", 0o027)])
def test_ssm_takes_the_messages_and_others_cannot_read_them(spool, set_up, layout, below, umask):
    owner, group, mode, *writer = SET_UPS[set_up]
    os.chown(spool, owner, group)
    spool.chmod(mode)
    if set_up == "listed":
        list_us(spool)
    folder = spool / below
    assert run_as(*writer, lambda: len(hand_over(folder, layout, b"1", b"2")), umask) == "2"
    assert [path for path in spool.rglob("*") if path.stat().st_mode & 0o007] == []
    message = next(filter(Path.is_file, spool.rglob("*")))
    assert "PermissionError" in run_as(STRANGER, [STRANGER], message.read_bytes)
    assert run_as(APEL.pw_uid, [APEL.pw_gid], lambda: send(folder, layout)) == "[b'1', b'2']"
    assert list(filter(Path.is_file, spool.rglob("*"))) == []


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_without_access_lists_only_a_shared_group_will_do(spool, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    monkeypatch.setattr(os, "setxattr", unsupported)
    os.chown(spool, APEL.pw_uid, APEL.pw_gid)
    spool.chmod(0o777)
    refusal = run_as(LEDGER, [LEDGER], lambda: hand_over(spool, "dirq", b"1"))
    assert UsageError.__name__ in refusal
    assert f"chmod 2770 {spool}" in refusal
    run_as(LEDGER, [LEDGER, APEL.pw_gid], lambda: hand_over(spool, "dirq", b"2"))
    assert run_as(APEL.pw_uid, [APEL.pw_gid], lambda: send(spool, "dirq")) == "[b'2']"


def test_a_dirq_replaces_unsent_flat_files_and_keeps_the_order(tmp_path, monkeypatch):
    hand_over(tmp_path, "flat", b"old")
    monkeypatch.setattr(QueueSimple, "_add_dir", lambda _: "69b00000")
    for message in (b"new", b"newer"):
        assert all(path.is_file() for path in hand_over(tmp_path, "dirq", message))
    assert send(tmp_path, "dirq") == [b"new", b"newer"]
    assert send(tmp_path, "flat") == []


@pytest.mark.parametrize(
    ("keys", "path_type", "layouts"),
    [
        ('outgoing = "spool"', None, ("dirq", "flat")),
        ('outgoing = "spool"', "", ("dirq", "flat")),
        ('outgoing = "spool"', "path_type: dirq", ("dirq", "flat")),
        ('outgoing = "spool"', "path_type: directory", ("flat", "flat")),
        ('outgoing = "spool"\nlayout = "flat"', None, ("flat", "flat")),
        ('layout = "dirq"', None, ("dirq", "dirq")),
        ("", "", ("dirq", "flat")),
        ("", None, ("flat", "flat")),
    ],
)
def test_the_layout_in_ssms_folder_and_in_another(site, keys, path_type, layouts):
    if path_type is not None:
        site.write("sender.cfg", f"[messaging]\npath: {site.folder}/spool/\n{path_type}\n")
    site.configure(f'[apel]\nssm_config = "sender.cfg"\n{keys}')
    settings = load_config(site.config).apel
    assert tuple(settings.layout_in(site.folder / n) for n in ("spool", "trial")) == layouts
