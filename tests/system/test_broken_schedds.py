"""Real schedds that die, hang, refuse, forget and truncate."""

import os
import signal
import threading

import pytest

from condor_ledger.config.model import Access
from condor_ledger.sources.remote import backlog
from condor_ledger.sources.remote import schedd as remote
from condor_ledger.sources.remote.queries import ask
from support.pool import LAB, folder

ONE = f'[sources.lab]\ncollector = "{LAB}"\nschedd = "lab1.example.org"\n'
BOTH = f'[sources.lab]\ncollector = "{LAB}"\n'


@pytest.fixture
def lab(pool, site):
    """A site that polls lab1, whose history is empty."""
    pool.restart_schedd("lab1", forgets_history=True)
    site.configure(ONE)
    return site


def stored(site):
    return [job for (job,) in site.rows("select global_job_id from jobs order by all")]


def test_a_scan_limit_is_a_gap_even_on_the_first_poll_and_raising_it_heals(pool, lab):
    pool.restart_schedd("lab1", "HISTORY_HELPER_MAX_HISTORY = 5")
    pool.add_removed_jobs("lab1", 8)
    assert "Raise HISTORY_HELPER_MAX_HISTORY" in lab.cli("run", status=1).err
    assert len(stored(lab)) == 5
    pool.add_removed_jobs("lab1", 2)
    lab.cli("run")
    pool.add_removed_jobs("lab1", 7)
    assert "Raise HISTORY_HELPER_MAX_HISTORY" in lab.cli("run", status=1).err
    assert (len(stored(lab)), lab.value("select count(*) from gaps")) == (12, 2)
    lab.cli("status", status=1)

    pool.restart_schedd("lab1")
    lab.cli("run")
    assert stored(lab) == sorted(pool.history("lab1"))
    lab.cli("status")


def test_rotation_is_quiet_until_it_passes_the_cursor(pool, lab):
    pool.restart_schedd("lab1", "MAX_HISTORY_LOG = 10000\nMAX_HISTORY_ROTATIONS = 1")
    lab.configure(f'{ONE}[sources.files]\nhistory = "{folder("lab1")}/spool/history"\n')
    seen = set()
    for _ in range(3):
        pool.add_removed_jobs("lab1", 3)
        seen |= set(pool.history("lab1"))
        lab.cli("run")
    assert list((folder("lab1") / "spool").glob("history.2*"))
    assert stored(lab) == sorted(seen)

    pool.add_removed_jobs("lab1", 30)
    assert "Raise MAX_HISTORY_LOG" in lab.cli("run", status=1).err
    assert lab.rows("select input from gaps order by all") == [("history",), ("remote_history",)]
    assert stored(lab) == sorted(seen | set(pool.history("lab1")))
    lab.cli("run")


def test_a_killed_schedd_and_reused_cluster_ids_lose_nothing(pool, lab):
    pool.restart_schedd("lab1", forgets_queue=True)
    pool.add_removed_jobs("lab1", 3)
    lab.cli("run")
    killed = pool.daemon_pid("lab1", "condor_schedd")
    os.kill(killed, signal.SIGKILL)
    pool.wait_until(
        lambda: pool.daemon_pid("lab1", "condor_schedd") not in (killed, None), "it restarts"
    )
    pool.restart_schedd("lab1", forgets_queue=True)
    pool.add_removed_jobs("lab1", 3)
    lab.cli("run")
    assert stored(lab) == sorted(pool.history("lab1"))
    assert lab.row("select count(*), count(distinct cluster_id) from jobs") == (6, 1)


def test_a_silent_or_vanished_schedd_costs_only_its_own_turn(pool, lab):
    lab.configure(BOTH + "timeout = 6\n")
    for host in ("lab1", "lab2"):
        pool.add_removed_jobs(host, 2)
    silent = pool.daemon_pid("lab1", "condor_schedd")
    os.kill(silent, signal.SIGSTOP)
    try:
        message = lab.cli("run", status=1).err
    finally:
        os.kill(silent, signal.SIGCONT)
    assert "lab1.example.org timed out after 6 s" in message
    assert f"condor_history -pool {LAB} -name lab1.example.org" in message
    assert stored(lab) == sorted(pool.history("lab2"))

    lab.configure(BOTH)
    lab.cli("run")
    assert stored(lab) == sorted(pool.history("lab1") | pool.history("lab2"))
    pool.stop_schedd("lab1")
    assert "lab1.example.org" in lab.cli("run", status=1).err
    lab.configure(BOTH + 'ignore_schedds = "lab1.*"\n')
    lab.cli("run")
    lab.cli("status")


@pytest.mark.thorough
def test_a_queue_may_take_longer_than_htcondors_own_20_seconds(pool, lab):
    slow = pool.daemon_pid("lab1", "condor_schedd")
    os.kill(slow, signal.SIGSTOP)
    waking = threading.Timer(26, os.kill, [slow, signal.SIGCONT])
    waking.start()
    try:
        answer = ask(Access(collector=LAB, timeout=90), "queue", "lab1.example.org", attributes=[])
    finally:
        waking.join()
    assert len(answer.ads) == pool.queued("lab1")


def test_a_schedd_that_wants_a_token_gets_the_one_of_its_source(pool, lab):
    pool.add_removed_jobs("lab1", 2)
    (key := folder("lab1") / "passwords.d/POOL").write_bytes(os.urandom(32).hex().encode())
    key.chmod(0o600)
    settings = "SCHEDD.SEC_READ_AUTHENTICATION = REQUIRED\nSCHEDD.SEC_READ_AUTHENTICATION_METHODS = IDTOKENS"
    pool.restart_schedd("lab1", settings)
    token = pool.on(
        "lab1", "condor_token_create", "-identity", "ledger@lab.example.org", user="root"
    )
    lab.write("tokens/lab", token).chmod(0o600)
    lab.configure(
        ONE + ONE.replace("sources.lab", "sources.trusted") + 'token_directory = "tokens"\n'
    )
    result = lab.cli("run", status=1)
    assert "Error: lab@lab1.example.org" in result.err
    assert "The schedd lab1.example.org could not be queried" in result.err
    assert lab.rows("select source, stored from loads order by source") == [
        ("lab", 0),
        ("trusted", 2),
    ]


@pytest.fixture
def client(pool, tmp_path, monkeypatch):
    """Puts the pool's own condor_history on the path, with its output going through a filter."""

    def install(output_filter="cat"):
        script = tmp_path / "condor_history"
        pool_command = f"HTCONDOR={pool.RELEASE} POOL={pool.CHROOT} {pool.SCRIPT}"
        script.write_text(
            "#!/bin/bash\nset -o pipefail\n"
            f'{pool_command} on ap1 condor_history "$@" | tee -a {tmp_path}/sent | {output_filter}\n'
        )
        script.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
        monkeypatch.setattr(remote, "FIRST_QUERY_ADS", 3)
        monkeypatch.setattr(remote, "STOP_DISTANCE", 1)
        return tmp_path / "sent"

    return install


def test_a_streamed_backlog_has_the_text_that_the_bindings_give(pool, lab, client, monkeypatch):
    pool.add_removed_jobs("lab1", 6)
    sent = client("(head -c 4000; cat >/dev/null; exit 1)")
    assert "records of its backlog" in lab.cli("run", status=1).err
    client()
    lab.cli("run")
    sent.unlink()
    pool.add_removed_jobs("lab1", 5)
    lab.cli("run")
    # The five new jobs, and the two that follow the stop record.
    assert sent.read_text().count("\nGlobalJobId = ") == 7

    monkeypatch.setattr(remote, "FIRST_QUERY_ADS", 100)
    lab.configure(ONE + "rescan_days = 1e-9\n")
    lab.cli("run")
    newest = "select records_read, stored from loads order by started_at desc limit 1"
    assert lab.row(newest) == (11, 0)
    assert stored(lab) == sorted(pool.history("lab1"))


def test_a_scan_limit_is_a_gap_in_a_streamed_backlog_too(pool, lab, client):
    pool.restart_schedd("lab1", "HISTORY_HELPER_MAX_HISTORY = 5")
    pool.add_removed_jobs("lab1", 8)
    sent = client()
    assert "Raise HISTORY_HELPER_MAX_HISTORY" in lab.cli("run", status=1).err
    assert len(stored(lab)) == sent.read_text().count("\nGlobalJobId = ") == 5


def test_a_backlog_comes_in_slices_and_later_polls_start_from_the_stop_record(
    pool, lab, client, monkeypatch
):
    # A client that does not work leaves the backlog to the bindings.
    client("false")
    monkeypatch.setattr(remote, "FIRST_QUERY_ADS", 10)
    monkeypatch.setattr(remote, "STOP_DISTANCE", 3)
    monkeypatch.setattr(backlog, "MOST_QUERY_ADS", 4)
    for counts in ((11, 9), (2,), (), (14,)):
        for count in counts:
            pool.add_removed_jobs("lab1", count)
        lab.cli("run")
        assert (
            lab.row("select records_read, stored from loads order by started_at desc limit 1")
            == (sum(counts),) * 2
        )
    assert stored(lab) == sorted(pool.history("lab1"))


def test_text_that_is_not_utf8_survives_a_remote_query(pool, lab):
    pool.add_removed_jobs("lab1", 1)
    path = folder("lab1") / "spool/history"
    path.write_bytes(
        path.read_bytes().replace(b"Owner = ", b'ProjectName = "M\xfcller \\x"\nOwner = ', 1)
    )
    lab.cli("run")
    assert lab.value("select project from jobs") == "Müller \\x"
