"""Real kills and a real full disk."""

import os
import shutil
import subprocess
import sys
import time
from random import Random

import pytest

from condor_ledger.ledger.entries import read_entries
from support.ads import NOON, body, changed, job
from support.faults import DAY, clean_books, copy_of, start
from support.services import smtp_server
from support.site import COMMAND, ROOT, Site

KILLED_RUNS = int(os.environ.get("KILLED_RUNS", 2))


def test_kill_9_at_the_steps_of_a_commit_and_a_build(site):
    site.configure(
        '[sources.ap1]\nhistory = "history"\nper_job_dir = "each"\ndelete_per_job_files = true\n'
    )
    site.append("history", job(1))
    (site.folder / "each").mkdir()
    site.cli("run")
    # Job 1 moves to another day, and job 3 exists only in a file that the run deletes.
    site.append("history", changed(job(1), CompletionDate=NOON + DAY), job(2, end=NOON + DAY))
    site.write("each/history.3.0", body(job(3, end=NOON + DAY)))
    expected = clean_books(site)
    killed = site.folder.with_name("killed")
    subprocess.run(
        [sys.executable, ROOT / "tests/support/killer.py", site.folder, killed, "run"],
        env=os.environ | {"KILL_EVERY": "3"},
        check=True,
    )
    assert len(list(killed.iterdir())) > 2
    for number, victim in enumerate(map(Site, sorted(killed.iterdir()))):
        assert victim.value("select count(*) from jobs") in (1, 3)
        victim.cli("run")
        assert victim.books() == expected, victim.folder
        assert victim.value("select count(*) from ads") == 4
        assert not list((victim.folder / "each").iterdir())
        assert len(list((victim.warehouse / "jobs").rglob("*.*"))) == 1
        if number % 8 == 0:
            victim.cli("verify")


def test_runs_killed_at_random_moments(recorded):
    clean = copy_of(recorded, "clean")
    began = time.monotonic()
    clean.process("run")
    seconds = time.monotonic() - began
    expected = clean.books()
    random = Random(9)
    for _ in range(KILLED_RUNS):
        shutil.rmtree(recorded.warehouse, ignore_errors=True)
        run = start(recorded, "run")
        time.sleep(random.uniform(0.2, 1) * seconds)
        run.kill()
        run.wait()
        recorded.cli("run")
        assert recorded.books() == expected


def test_a_full_disk(recorded, expected):
    if os.geteuid() != 0:
        pytest.skip("mounting a small file system needs root")
    script = """mkdir warehouse && mount -t tmpfs -o size=120k none warehouse &&
                ! "$0" run && mount -o remount,size=50m warehouse && "$0" run && cp -r warehouse kept"""
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, COMMAND],
        cwd=recorded.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "No space left on device" in done.stderr
    assert "Traceback" not in done.stderr
    (recorded.folder / "kept").rename(recorded.warehouse)
    assert recorded.books() == expected


def test_a_notice_goes_once_wherever_its_run_is_killed(site):
    with smtp_server() as mailbox:
        site.configure(
            f'''projects = "projects.csv"\nallocations = "allocations.csv"\nbilling.allocation_notices = true
            schedule.smtp_server = "127.0.0.1:{mailbox.port}"\nschedule.mail_from = "ledger@example.org"
            sources.ap1.history = "history"'''
        )
        site.write("projects.csv", "project,email\nbio,\n")
        site.write("allocations.csv", "project,unit,amount\nbio,core_hours,1\n")
        site.append("history", job(1, ProjectName="bio"))
        site.cli("run")
        site.write("projects.csv", "project,email\nbio,bio@example.org\n")
        site.cli("rebuild")
        killed = site.folder.with_name("killed")
        killer = [sys.executable, ROOT / "tests/support/killer.py", site.folder, killed, "run"]
        subprocess.run(killer, env=os.environ | {"KILL_EVERY": "2"}, check=True)
        victims, before = list(map(Site, killed.iterdir())), len(mailbox.messages)
        assert 1 < before < len(victims)
        for victim in victims:
            sent = len(mailbox.messages)
            victim.cli("run")
            assert len(mailbox.messages) <= sent + 1
            assert len(read_entries(victim.open().warehouse, "notice")) == 1
        assert len(mailbox.messages) == len(victims)
