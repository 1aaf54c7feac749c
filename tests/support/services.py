"""Real servers on loopback, each ended by its own process id."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller

from support.pool import wait_until
from support.site import ROOT

BIN = Path(sys.executable).parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    return found or pytest.skip(f"{name} is not installed")


def descendants(pid):
    children = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            children += map(int, listing.read_text().split())
    return [found for child in children for found in (child, *descendants(child))]


def kill_tree(process):
    """As when its machine loses power."""
    for pid in [process.pid, *descendants(process.pid)] if process.poll() is None else []:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()


@contextmanager
def running(command, log, **options):
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )
    try:
        yield process
    finally:
        kill_tree(process)


@contextmanager
def postgresql(log):
    """Yields the URL of an empty database."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))[-1:]
    initdb, server = program("initdb", *debian), program("postgres", *debian)
    # PostgreSQL refuses to run as root.
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, "nobody")
        options = {"cwd": folder, **owner}
        subprocess.run(
            [initdb, "-D", "data", "-U", "airflow", "-A", "trust", "-E", "UTF8", "--no-sync"],
            check=True,
            capture_output=True,
            **options,
        )
        port = free_port()
        command = [server, "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", folder, "-F"]
        with running(command, log, **options) as process:
            wait_until(lambda: "ready to accept connections" in log.read_text(), "PostgreSQL is up")
            yield f"postgresql+psycopg://airflow@127.0.0.1:{port}/postgres"
            process.send_signal(signal.SIGQUIT)
            process.wait()


@contextmanager
def redis(log):
    port = free_port()
    with running(
        [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""], log
    ):
        wait_until(lambda: is_listening(port), "Redis is up")
        yield f"redis://127.0.0.1:{port}/0"


class Mailbox:
    def __init__(self):
        self.port = free_port()
        self.messages = []
        self.were_encrypted = []
        self.unknown_addresses = set()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown_addresses:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.were_encrypted.append(bool(server.transport.get_extra_info("ssl_object")))
        self.messages.append(
            (envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default))
        )
        return "250 OK"


@contextmanager
def smtp_server(**options):
    mailbox = Mailbox()
    controller = Controller(mailbox, hostname="127.0.0.1", port=mailbox.port, **options)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()


class Airflow:
    def __init__(self, home, config, **settings):
        home.mkdir(exist_ok=True)
        self.env = os.environ | {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "AIRFLOW_HOME": str(home),
            "CONDOR_LEDGER_CONFIG": str(config),
        }
        usual = {
            "CORE__DAGS_FOLDER": ROOT / "dags",
            "CORE__LOAD_EXAMPLES": False,
            "API__HOST": "127.0.0.1",
        }
        self.env |= {f"AIRFLOW__{name}": str(value) for name, value in (usual | settings).items()}

    def __call__(self, *arguments, status=0):
        done = subprocess.run(
            [BIN / "airflow", *arguments], env=self.env, capture_output=True, text=True, timeout=500
        )
        assert done.returncode == status, (done.stdout + done.stderr)[-8000:]
        return done.stdout + done.stderr
