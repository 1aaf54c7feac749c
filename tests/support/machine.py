"""A Debian with systemd and HTCondor under qemu. It has no network card, and is driven by a serial port."""

import json
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from support.pool import wait_until
from support.services import BIN, program, running
from support.site import ROOT

FOLDER = Path("/var/tmp/condor-ledger-machine")
HOST = "ap.example.org"
_SERVICE = "[Service]\nExecStart={}\nRestart=always\nStartLimitInterval=0\n"
_FILES = {
    "etc/hostname": HOST,
    "etc/hosts": f"127.0.0.1 {HOST} ap localhost\n",
    "etc/fstab": "/dev/vda / ext4 defaults 0 0\n",
    "etc/pip.conf": "[global]\nno-index = true\nfind-links = /srv/wheels\n",
    # Who may do what is left as the package has it.
    "etc/condor/config.d/site": """
        use ROLE : CentralManager, Submit, Execute
        CONDOR_HOST = $(FULL_HOSTNAME)
        NETWORK_INTERFACE = 127.0.0.1
        NEGOTIATOR_INTERVAL = 5
        RUNBENCHMARKS = false
    """,
    "etc/systemd/system/agent.service": _SERVICE.format("/srv/agent"),
    "etc/systemd/system/relay.service": _SERVICE.format(
        "python3 -m aiosmtpd -n -l 127.0.0.1:25 -c aiosmtpd.handlers.Mailbox /srv/mail"
    ),
}


def _deliver(wheels):
    """Our wheel, and those that it needs, since the machine can fetch nothing."""
    for old in wheels.glob("condor_ledger-*"):
        old.unlink()
    subprocess.run(
        [BIN / "uv", "build", "--quiet", "--wheel", "--out-dir", wheels, ROOT], check=True
    )
    version = next(FOLDER.glob("usr/lib/python3.*")).name.removeprefix("python")
    pip = [BIN / "uv", "tool", "run", "--quiet", "--python", sys.executable, "pip", "-qq"]
    # It is published as source only.
    subprocess.run([*pip, "wheel", "--wheel-dir", wheels, "dirq"], check=True)
    options = ["--only-binary", ":all:", "--python-version", version, "--find-links", wheels]
    ours = next(wheels.glob("condor_ledger-*"))
    subprocess.run([*pip, "download", *options, "--dest", wheels, ours], check=True)


def _write_disk(disk):
    subprocess.run([ROOT / "tests/machine/build", FOLDER], check=True)
    _deliver(FOLDER / "srv/wheels")
    shutil.copy(ROOT / "tests/machine/agent", FOLDER / "srv/agent")
    for name, text in _FILES.items():
        (FOLDER / name).write_text(text)
    subprocess.run(
        [
            "systemctl",
            "--quiet",
            "--root",
            FOLDER,
            "add-wants",
            "multi-user.target",
            "agent",
            "relay",
            "condor",
        ],
        check=True,
    )
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", FOLDER, disk, "6G"], check=True)


class Machine:
    def __init__(self, port):
        self._port = port

    def __call__(self, command, status=0):
        """What it printed. `status=None` accepts any."""
        self._port.write(json.dumps(command) + "\n")
        self._port.flush()
        found, printed = json.loads(self._port.readline())
        assert status in (None, found), f"{command}: exit {found}\n{printed}"
        return printed

    def write(self, path, text, how=">"):
        self(f"printf %s {shlex.quote(text)} {how} {path}")

    def unit(self, name):
        shown = self(f"systemctl show {name} -p ActiveState -p InvocationID -p Result")
        return dict(line.split("=") for line in shown.split())

    def await_rest(self):
        busy = "systemctl list-jobs --no-legend 'condor-ledger*'"
        wait_until(lambda: not self(busy).strip(), "no unit is at work", 900, 3)

    def let_timer_fire(self, name, time):
        """Moves the clock to a time at which it is due. Returns how the unit ended, and its log."""
        self.await_rest()
        before = self.unit(name)["InvocationID"]
        self(f"date --utc --set '{time}'")
        # It may have to wait for a night that fell due with it.
        wait_until(lambda: self.unit(name)["InvocationID"] != before, f"{name} has begun", 900, 3)
        self.await_rest()
        after = self.unit(name)
        return after["Result"], self(
            f"journalctl -o cat _SYSTEMD_INVOCATION_ID={after['InvocationID']}"
        )


@contextmanager
def booted(folder, clock):
    qemu, disk, path = program("qemu-system-x86_64"), folder / "disk", folder / "port"
    _write_disk(disk)
    command = [
        *(qemu, "-accel", "tcg", "-cpu", "max", "-smp", "2", "-m", "4096"),
        *("-nic", "none", "-nographic", "-rtc", f"base={clock}"),
        *(
            "-kernel",
            max(FOLDER.glob("boot/vmlinuz-*")),
            "-initrd",
            max(FOLDER.glob("boot/initrd*")),
        ),
        *("-append", "root=/dev/vda console=ttyS0"),
        *("-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"),
        *("-chardev", f"socket,id=agent,path={path},server=on", "-device", "virtio-serial"),
        *("-device", "virtserialport,chardev=agent,name=agent"),
    ]
    try:
        with running(command, folder / "console.log"), socket.socket(socket.AF_UNIX) as line:
            wait_until(lambda: line.connect_ex(str(path)) == 0, "qemu listens")
            line.settimeout(1800)
            wait_until(
                lambda: "login:" in (folder / "console.log").read_text(errors="replace"),
                "it has booted",
                600,
            )
            yield Machine(line.makefile("rw"))
    finally:
        disk.unlink()
