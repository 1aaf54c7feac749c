"""What a machine needs for unattended runs: an account, its folders, the units and their timers."""

import grp
import os
import pwd
import shlex
import stat
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from condor_ledger.commands.schedule.units import write_units
from condor_ledger.config.model import Config
from condor_ledger.config.places import STATE_FOLDER
from condor_ledger.errors import LedgerError
from condor_ledger.exports.apel.sharing import SSM_USER

NAME = "condor-ledger"
_UNIT_FOLDER = Path("/etc/systemd/system")
_LINK = Path("/usr/local/bin") / NAME
_DASHBOARD = f"{NAME}-dashboard.service"


class Step(NamedTuple):
    text: str
    take: Callable[[], object]


def _run(*commands: list[str | Path]) -> None:
    for command in commands:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise LedgerError(
                f"{shlex.join(map(str, command))} failed: {done.stderr.strip()} "
                "Mend that, and run this command again."
            )


def _step(text: str, *commands: list[str | Path]) -> Step:
    return Step(text, partial(_run, *commands))


def _account(name: str) -> pwd.struct_passwd | None:
    with suppress(KeyError):
        return pwd.getpwnam(name)
    return None


def _is_open_to(user: str, path: Path, test: str) -> bool:
    """What is not there yet is judged by its folder."""
    there = next(each for each in (path, *path.parents) if each.exists())
    wanted = "-x" if there != path and test == "-r" else test
    command = ["runuser", "--user", user, "--", "test", wanted, str(there)]
    return subprocess.run(command, cwd="/", check=False).returncode == 0


class Installation:
    def __init__(self, config: Config, user: str | None) -> None:
        assert config.file
        self._config, self._file = config, config.file
        owners = [path.owner() for path in (config.warehouse, config.file) if path.exists()]
        self._user = user or next((name for name in owners if name != "root"), NAME)

    @property
    def units(self) -> list[str]:
        """Those to enable. The monthly job closes months for good, so that is a person's decision."""
        has_queues = any(source.queue for source in self._config.sources.values())
        wanted = {f"{NAME}.timer": True, f"{NAME}-poll.timer": has_queues}
        wanted |= {f"{NAME}-verify.timer": True, _DASHBOARD: bool(self._config.dashboard.url)}
        return [unit for unit, is_wanted in wanted.items() if is_wanted]

    def _own_folders(self) -> dict[Path, str]:
        """Each with its mode. The schedd and the node exporter read with accounts of their own."""
        config = self._config
        private = [config.warehouse, config.schedule.monthly_dir]
        private += [config.retention.key_file.parent] if config.retention.key_file else []
        public = filter(None, (config.billing.limits_file, config.alerts.prometheus))
        return {file.parent: "755" for file in public} | dict.fromkeys(private, "750")

    def _folder_steps(self) -> Iterator[Step]:
        user, config = self._user, self._config
        folders = self._own_folders()
        homes = {STATE_FOLDER: "750"} if config.warehouse.is_relative_to(STATE_FOLDER) else {}
        for folder, mode in (homes | folders).items():
            if not folder.exists():
                made: list[str | Path] = ["install", "-d", "-m", mode, folder]
                yield _step(f"make the folder {folder}", made, ["chown", f"{user}:", folder])
            elif folder in (*homes, config.warehouse, config.schedule.monthly_dir) and (
                folder.owner() == "root" != user
            ):
                yield _step(f"give {folder} to {user}", ["chown", "-R", f"{user}:", folder])
        # Any other folder may hold files that are not ours to share.
        if (folder := self._file.parent).name == NAME and folder.owner() == "root" != user:
            yield Step(
                f"let {user} read {folder}, and close it to other accounts",
                partial(self._share, folder),
            )

    def _share(self, folder: Path) -> None:
        """Later files take the folder's group."""
        group = str(pwd.getpwnam(self._user).pw_gid)
        roots: list[str | Path] = ["find", folder, "-user", "root", "!", "-type", "l", "-exec"]
        _run([*roots, "chgrp", group, "{}", "+"], [*roots, "chmod", "g+rX", "{}", "+"])
        _run(["chmod", "g+s,o=", folder])

    def _ssm_steps(self) -> Iterator[Step]:
        if not ((outgoing := self._config.apel.outgoing) and (ssm := _account(SSM_USER))):
            return
        group, account = grp.getgrgid(ssm.pw_gid), _account(self._user)
        if not outgoing.exists() or (
            outgoing.owner() in ("root", SSM_USER) and not outgoing.stat().st_mode & stat.S_IWGRP
        ):
            yield _step(
                f"let the group {group.gr_name} write in {outgoing}",
                ["install", "-d", "-o", SSM_USER, "-g", group.gr_name, "-m", "2770", outgoing],
            )
        if not (account and ssm.pw_gid in os.getgrouplist(self._user, account.pw_gid)):
            yield _step(
                f"add {self._user} to the group {group.gr_name}, to hand messages to ssmsend",
                ["usermod", "--append", "--groups", group.gr_name, self._user],
            )

    def preparing_steps(self) -> list[Step]:
        user, program, steps = self._user, Path(sys.executable).with_name(NAME), []
        if not _account(user):
            options: list[str | Path] = ["--system", "--user-group", "--home-dir", STATE_FOLDER]
            steps.append(_step(f"create the system account {user}", ["useradd", *options, user]))
        steps += [*self._folder_steps(), *self._ssm_steps()]
        if program.exists() and not os.path.lexists(_LINK):
            steps.append(Step(f"link {_LINK} to {program}", partial(_LINK.symlink_to, program)))
        units = partial(write_units, self._config, _UNIT_FOLDER, user)
        return [*steps, Step(f"write the units into {_UNIT_FOLDER}, to run as {user}", units)]

    def obstacles(self) -> list[str]:
        """`init` ran as root, who can read more than the account."""
        config, sources = self._config, self._config.sources.values()
        read: list[object] = [Path(sys.executable), Path(__file__), self._file, config.vo_map]
        read += [config.benchmarks.table, config.pledges, *config.billing_tables.values()]
        read += [config.dashboard.proxy_secret_file, config.schedule.smtp_password_file]
        read += [value for source in sources for _, value in source]
        written = [*self._own_folders(), config.apel.outgoing]
        return [
            f"{self._user} cannot {verb} {path}. Give that account access to it and to the folders "
            "above it, or move it."
            for verb, test, paths in (("read", "-r", read), ("write in", "-w", written))
            for path in paths
            if isinstance(path, Path) and not _is_open_to(self._user, path, test)
        ]

    def starting_steps(self) -> list[Step]:
        return [
            _step(
                f"enable and start {', '.join(self.units)}",
                ["systemctl", "daemon-reload"],
                # It may still run the version from before an upgrade.
                ["systemctl", "try-restart", _DASHBOARD],
                ["systemctl", "enable", "--now", *self.units],
            ),
            _step("start a run now", ["systemctl", "start", "--no-block", f"{NAME}.service"]),
        ]
