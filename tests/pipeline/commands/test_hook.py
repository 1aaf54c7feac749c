"""The job exit hook, and the folder that job owners can write to."""

import os
import subprocess
import sys

import pytest

from support.site import RECORDED

EXIT_AD = (RECORDED / "hook/exit.ad").read_bytes()
MACHINE_AD = 'Machine = "WN3.example.org"\nApelSpecs = [ SI2K = 2500; HEPSPEC = 10.5 ]\n'


@pytest.fixture
def worker(site):
    site.configure('[sources.hooks]\nhook_dir = "drop"\n')
    (site.folder / "drop").mkdir()
    return site


def test_a_record_reaches_its_view_and_is_never_billed(worker):
    variables = {"_CONDOR_MACHINE_AD": str(worker.write("machine.ad", MACHINE_AD))}
    forged = (
        EXIT_AD
        + b'JobStatus = 4\nCompletionDate = 1798199746\nLedgerHookScore = 99\nClaimId = "s3cret"\n'
    )
    worker.process("hook", "--dir", "drop", "exit", input=forged, env=variables)
    worker.process(
        "hook",
        "evict",
        "--dir=drop",
        input=b"",
        env={"_CONDOR_JOB_AD": str(RECORDED / "hook/evict.ad")},
    )
    assert not any(b"s3cret" in path.read_bytes() for path in (worker.folder / "drop").iterdir())
    worker.cli("run")
    assert worker.rows("select reason, host, hepspec_per_core from hook_runs order by all") == [
        ("evict", "wn3.example.org", None),
        ("exit", "wn3.example.org", 10.5),
    ]
    assert worker.row("select (select count(*) from jobs), (select count(*) from machines)") == (
        0,
        0,
    )


@pytest.mark.parametrize(
    "arguments", [[], ["--dir"], ["--dir", "nowhere", "exit"], ["--dir", "drop", "../x\ny"]]
)
def test_the_hook_never_fails(worker, arguments):
    os.mkfifo(worker.folder / "pipe")
    worker.process("hook", *arguments, input=b"\xff = \x00", env={"_CONDOR_MACHINE_AD": "pipe"})
    assert len(list((worker.folder / "drop").iterdir())) == ("drop" in arguments)


def test_the_single_file_needs_only_the_standard_library(worker):
    script = worker.write("hook.py", worker.cli("hook", "--script").out)
    subprocess.run(
        [sys.executable, "-I", "-S", script, "--dir", worker.folder / "drop", "exit"],
        input=EXIT_AD,
        check=True,
    )
    worker.cli("run")
    assert worker.value("select wall_seconds from hook_runs") == 3.014099


def test_hostile_files_are_skipped_and_reported_once(worker):
    drop = worker.folder / "drop"
    private = worker.write("private.ad", EXIT_AD + b'Private = "s3cret"\n')
    (drop / "link").symlink_to(private)
    (drop / "hard-link").hardlink_to(private)
    (drop / "folder").mkdir()
    os.mkfifo(drop / "pipe")
    with (drop / "huge").open("wb") as file:
        file.truncate(2**36)
    (drop / os.fsdecode(b"\xff\x1b[2J")).write_bytes(EXIT_AD)
    assert "rejected 5 records" in worker.cli("run").err
    assert worker.value("select count(*) from hook_runs") == 1
    assert (
        worker.value(
            "select count(*) from (select ad from ads union select ad from rejects) where ad like '%s3cret%'"
        )
        == 0
    )
    worker.cli("run")
    worker.cli("status")
