"""What names people is closed to other accounts, and no two of its files meet."""

import os
import signal
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support.ads import NOON, history, job
from support.site import Site

CAMPUS = 'site = "U"\nprojects = "projects.csv"\nsources.ap.history = "history"\n'
NOBODY = 65534


def open_to_others(*folders):
    paths = (path for folder in folders for path in (folder, *folder.rglob("*")))
    return [path for path in paths if path.lstat().st_mode & stat.S_IRWXO and not path.is_symlink()]


@pytest.fixture(scope="module")
def campus(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("campus") / "site")
    site.configure('members = "members.csv"\n' + CAMPUS)
    site.write("projects.csv", "project\np0!\n")
    names = ["p0", "p0!", "P0", "p0-c9f083ea", "p0--0", "..", "\u4e2d\u6587"]
    site.write("members.csv", "project,user\n" + "".join(f"{name},alice\n" for name in names))
    site.append(
        "history", *(job(n, ProjectName=name, end=NOON + n) for n, name in enumerate(names))
    )
    site.cli("run")
    return site


def test_nothing_is_written_for_others_and_an_old_warehouse_is_closed_once(campus, tmp_path):
    site = campus.copy(tmp_path)
    site.cli("monthly", "2026-03")
    site.cli("export", "duckdb", "out/all.duckdb")
    site.cli("export", "torque", "2026-03", "--out", "out/torque")
    folders = [site.folder / name for name in ("warehouse", "monthly", "out")]
    assert open_to_others(*folders) == []

    subprocess.run(
        ["chmod", "-R", "o+rX", site.warehouse, site.folder / "monthly/2026-03"], check=True
    )
    assert "Every account can read" in site.cli("status", status=None).out
    assert site.cli("run").err.count("closed to others now") == 2
    assert open_to_others(*folders) == []
    assert site.warehouse.stat().st_mode & stat.S_IXGRP
    assert "closed to others" not in site.cli("run").err


def test_each_project_has_a_folder_of_its_own_and_a_listed_one_keeps_the_plain_name(
    campus, tmp_path
):
    campus.cli("statement", "2026-03", "--out", tmp_path)
    folders = {path.parent.name: path.read_text() for path in tmp_path.glob("*/*.csv")}
    assert len({name.lower() for name in folders}) == 6  # P0 is another spelling of p0.
    assert ",p0!," in folders["p0"]


@pytest.mark.parametrize("names", [("council", "Council"), ("statements",), ("Exports",)])
def test_funders_that_would_share_a_folder_are_refused(site, names):
    site.configure("".join(f'funders.{name}.vos = "atlas"\n' for name in names))
    assert "would share its folder" in site.cli("report", status=2).err


def test_the_next_run_removes_what_a_killed_export_left(campus, tmp_path):
    site = campus.copy(tmp_path)
    killed = """import os, signal, sys
from condor_ledger.cli import main
from condor_ledger.storage import staging
staging.sync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
main()"""
    command = [sys.executable, "-c", killed, "export", "torque", "2026-03", "--out", "out"]
    assert subprocess.run(command, cwd=site.folder).returncode == -signal.SIGKILL
    assert [path for path in site.folder.glob("out/.*/*") if "alice" in path.read_text()]
    site.cli("run")
    assert list(site.folder.glob("out/*")) == []

    site.write("out/.20260310.0a1b2c3d.tmp", "what an earlier release left")
    site.cli("export", "torque", "2026-03", "--out", "out")
    assert [path.name for path in site.folder.glob("out/*")] == ["20260310"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another account")
def test_root_acts_as_the_owner_and_can_still_name_its_own_files(campus, tmp_path):
    archive = Site(tmp_path).write("archive", history(job(99)))
    archive.chmod(0o600)
    with tempfile.TemporaryDirectory() as folder:
        site = campus.copy(Path(folder))
        for path in (folder, site.folder, site.warehouse):
            os.chown(path, NOBODY, NOBODY)
        site.process("import", archive, umask=0o077)
        made = [site.warehouse, *site.warehouse.rglob("*")]
        assert [path for path in made if path.lstat().st_uid != NOBODY] == []
        assert next(site.warehouse.glob("ledger/job/import/*")).stat().st_mode & 0o777 == 0o640
        assert site.value("select count(*) from jobs") == 8
        # As in a restore, where root makes the folder.
        os.chown(site.warehouse, 0, 0)
        site.warehouse.chmod(0o755)
        site.process("rebuild")
        assert {path.lstat().st_uid for path in (site.warehouse, *site.warehouse.rglob("*"))} == {
            NOBODY
        }
