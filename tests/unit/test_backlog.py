"""Slicing a backlog, against a list of records that answers as a schedd's backward scan does."""

import os
import random
import threading

import classad2
import pytest

from condor_ledger.config.model import Access, Limits
from condor_ledger.errors import SourceError
from condor_ledger.sources.remote import backlog
from condor_ledger.sources.remote.addresses import are_all_local
from condor_ledger.sources.remote.backlog import Backlog
from condor_ledger.sources.remote.history_keys import Key
from condor_ledger.sources.remote.queries import Answer, ask
from condor_ledger.storage.budget import ResourceBudget

# With ads of this cost, the budget holds 16 of them.
SAMPLE = Answer([], [b""], peak_bytes=10 * 2**20)


def key(cluster, proc=0):
    return Key(f"ap#{cluster}.{proc}#1", cluster, proc, 1, None, 0)


class Schedd:
    def __init__(self, keys):
        self.records = [(k, b"%d" % place) for place, k in enumerate(keys)]
        self.sent = []

    def query(self, since, keys_only=False, match=None, constraint="true"):
        found = []
        for k, ad in reversed(self.records):
            if k == since or len(found) == match:
                break
            ids = classad2.ClassAd({"ClusterId": k.cluster_id, "ProcId": k.proc_id})
            if classad2.ExprTree(constraint).eval(ids):
                found.insert(0, (k, ad))
        ads = [] if keys_only else [ad for _, ad in found]
        self.sent.append(len(ads))
        return Answer([k for k, _ in found], ads, 0)

    def backlog(self, threads=2):
        return Backlog(
            self.query, None, SAMPLE, ResourceBudget(Limits(threads=threads, memory_mib=512))
        )


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("seed", range(5))
def test_every_record_comes_once_in_answers_that_fit(seed, threads):
    keys = [key(n // 7, n % 7) for n in range(100)]
    random.Random(seed).shuffle(keys)
    schedd, stored = Schedd(keys), []
    assert schedd.backlog(threads).fetch(0, stored.extend) == 0
    assert sorted(map(int, stored)) == list(range(100))
    assert schedd.sent[:2] in ([0, 16], [16, 0])
    assert max(schedd.sent[2:]) <= 16 / threads


def test_records_before_the_start_and_after_the_list_are_left_out():
    schedd, stored = Schedd([key(n * 37 % 100) for n in range(100)]), []
    listed = schedd.backlog()
    schedd.records.append((key(50, 1), b"100"))
    assert listed.fetch(30, stored.extend) == 0
    assert sorted(map(int, stored)) == list(range(30, 100))


def test_a_record_that_was_written_twice_neither_stops_a_scan_nor_counts_as_lost():
    schedd, stored = Schedd([key(n) for n in (*range(60), 7, 15, 23)]), []
    assert schedd.backlog().fetch(0, stored.extend) == 0
    assert set(map(int, stored)) == set(range(63))


def test_records_that_rotate_away_meanwhile_are_counted():
    schedd, stored = Schedd([key(n) for n in range(60)]), []
    listed = schedd.backlog()
    del schedd.records[:11]
    assert listed.fetch(0, stored.extend) == 11
    assert sorted(map(int, stored)) == list(range(11, 60))


def test_a_copy_that_comes_twice_does_not_stand_in_for_another_with_its_key(monkeypatch):
    monkeypatch.setattr(backlog, "MOST_QUERY_ADS", 2)
    schedd, stored = Schedd([key(n) for n in (2, 1, 3, 4, 5, 6, 7, 8, 9, 10, 2, 11)]), []
    answer_at_once, others_came = schedd.query, threading.Event()

    def deepest_last(since, **arguments):
        if since is None and "constraint" in arguments:
            assert others_came.wait(20)
        return answer_at_once(since, **arguments)

    def store(ads):
        stored.extend(ads)
        if b"9" in ads:
            others_came.set()

    schedd.query = deepest_last
    assert schedd.backlog().fetch(0, store) == 0
    assert set(map(int, stored)) == set(range(12))


def test_the_timeout_holds_while_a_child_of_the_query_lives_on(tmp_path):
    """HTCondor's configuration can run a command. This one waits until the test is over."""
    os.mkfifo(gate := tmp_path / "gate")
    (tmp_path / "config").write_text(f"include command : /bin/cat {gate}\n")
    source = Access(timeout=2).model_copy(update={"condor_config": tmp_path / "config"})
    holder = os.open(gate, os.O_RDWR)
    try:
        with pytest.raises(SourceError, match="timed out after 2 s"):
            ask(source, "settings", names=[])
    finally:
        os.close(holder)


def test_only_daemons_whose_every_address_is_ours_count_as_local():
    local = [
        "localhost",
        "127.0.1.1:9618?sock=a, localhost",
        "<127.0.0.1:9?addrs=127.0.0.1-9&alias=b>",
    ]
    assert all(map(are_all_local, local))
    assert not any(map(are_all_local, ["", "<?>", "localhost <?>", "localhost, .."]))
