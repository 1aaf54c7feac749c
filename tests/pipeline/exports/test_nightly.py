"""Runs that publish by themselves, against a model of the server."""

import json
import os
import time

import pytest

from support.ads import NOON, at, epoch, job
from support.apel import HOST, Server, portal_row, routed

SETTINGS = """site = "T2"
benchmarks.table = "hosts.csv"
sources.ap.history = "history"
[apel]
outgoing = "spool"
layout = "dirq"
"""
NIGHTLY = 'nightly = true\nsince = "2026-01"\n'
BOOKS = """select month, vo, count(*), sum(hepspec_hours) from jobs
           where month >= '2026-01' and vo is not null and hepspec_hours > 0 group by all"""


def pilot(cluster, day, **more):
    """8 cores for an hour, at 12.5 on wn1 and 10 on wn2."""
    return routed(cluster, end=at(f"2026-{day} 12:00"), cores=8, **more)


@pytest.fixture
def server(grid):
    grid.configure(SETTINGS + NIGHTLY)
    return Server(grid.folder / "spool")


def differences(site, portal, status=1):
    found = site.cli("reconcile", site.write("portal.json", portal), "-f", "json", status=status)
    lines = [line for line in json.loads(found.out)["lines"] if not line["agrees"]]
    for line in lines:
        for each in line["differences"]:
            if "apel_differences" in each["query"]:
                listed = site.row(f"select sum(jobs), sum(hepspec_hours) {each['query']}")
                assert listed == (each["jobs"], each["hepspec_hours"])
    return {
        (line["month"], line["vo"], each["cause"]): (each["jobs"], each["hepspec_hours"])
        for line in lines
        for each in line["differences"]
    }


def test_a_quarter_night_by_night(grid, server):
    def night(*ads, loses=False, status=0):
        grid.append("history", *ads)
        grid.cli("run", status=status)
        return server.collect(loses)

    unmapped = {"x509UserProxyFirstFQAN": None, "Owner": "pilot7", "host": "wn2"}
    rule = '[[mapping]]\nowner = "pilot7"\nvo = "{}"\n'
    grid.configure(SETTINGS + NIGHTLY + rule.format("cms"))
    before_the_switch = routed(1, end=at("2025-12-31 12:00"))
    assert night(before_the_switch, pilot(2, "01-10"), pilot(3, "01-11", **unmapped)) == {1}
    assert night() == set()
    assert night(pilot(4, "02-03"), job(5, end=at("2026-02-04 12:00"))) == {2}
    assert differences(grid, server.portal(), status=0) == {}

    # A late job, a corrected score and a changed VO are in the books, and not yet published.
    grid.write("hosts.csv", "host,score,type,valid_to\nwn1,15,HEPscore23,\nwn2,10,HEPSPEC,\n")
    grid.configure(SETTINGS + NIGHTLY + rule.format("lhcb"))
    grid.load(pilot(6, "01-30"), pilot(7, "02-05", host="wn9"), status=1)
    grid.cli("approve")
    assert differences(grid, server.portal()) == {
        ("2026-01", "atlas", "not yet published"): (1, 120),
        ("2026-01", "atlas", "rescored since"): (0, 20),
        ("2026-01", "cms", "VO or CE changed"): (-1, -80),
        ("2026-01", "lhcb", "VO or CE changed"): (1, 80),
        ("2026-02", "atlas", "rescored since"): (0, 20),
        ("2026-02", "atlas", "left out: unscored"): (1, 0),
    }
    assert night(pilot(8, "03-01"), status=1) == {1, 2, 3}

    grid.write("hosts.csv", "host,score,type\nwn1,15,HEPscore23\nwn2,10,HEPSPEC\nwn9,5,HEPSPEC\n")
    grid.approved("run")
    assert night() == {2}
    assert night(pilot(9, "03-20"), loses=True) == {3}
    strangers = portal_row("2026-02", "dune", 3, 500), portal_row("2026-01", "LHCb", 0, 7)
    assert differences(grid, server.portal(*strangers)) == {
        ("2026-01", "lhcb", "unexplained"): (0, -7),
        ("2026-02", "dune", "shown but never sent by us"): (-3, -500),
        ("2026-03", "atlas", "published but not shown"): (1, 120),
    }
    assert "condor-ledger export apel 2026-03" in grid.cli("reconcile", "portal.json", status=1).out
    grid.cli("export", "apel", "2026-03")
    server.collect()

    expected = {
        ("2026-01", "atlas"): (2, 240),
        ("2026-01", "lhcb"): (1, 80),
        ("2026-02", "atlas"): (2, 160),
        ("2026-03", "atlas"): (2, 240),
    }
    assert server.totals() == expected == {row[:2]: row[2:] for row in grid.rows(BOOKS)}
    held = grid.rows(
        "select month, vo, sum(jobs), sum(hepspec_hours) from apel_published group by all"
    )
    assert {row[:2]: row[2:] for row in held} == expected
    assert differences(grid, server.portal(), status=0) == {}
    grid.cli("verify")


def test_a_job_whose_end_moves_counts_in_one_month(grid, server):
    true = pilot(1, "02-27")
    grid.append("history", true | {"CompletionDate": NOON, "EnteredCurrentStatus": NOON})
    grid.cli("run")
    assert server.collect() == {3}
    grid.configure(SETTINGS)
    grid.cli("void", "ap:1")
    grid.write("history", "")
    grid.load(true, epoch(true, true["JobStartDate"], true["CompletionDate"], "wn1"))
    assert "still counts in 2026-03" in grid.cli("export", "apel", "2026-02", status=1).err
    assert server.collect() == set()
    grid.configure(SETTINGS + NIGHTLY)
    grid.cli("run", status=None)
    server.collect()
    assert server.totals() == {("2026-02", "atlas"): (1, 100)}


def test_without_nightly_a_month_that_moved_is_named(grid, server):
    grid.configure(SETTINGS)
    grid.append("history", pilot(1, "03-10"), job(2))
    grid.cli("run")
    grid.cli("export", "apel", "2026-03", "--local")
    grid.cli("status")
    assert grid.rows("from apel_differences") == []
    grid.write("hosts.csv", "host,score,type\nwn1,13.5,HEPscore23\n")
    assert "+9.00 HEPSPEC-hours" in grid.approved("run").err
    assert "export apel 2026-03" in grid.cli("status", status=1).out
    server.collect()

    # Switched on now, it keeps that month current, and leaves alone one that it never published.
    grid.configure(SETTINGS + "nightly = true\n")
    grid.append("history", pilot(3, "04-10"))
    # That takes back the local job, which only a flag had published.
    assert "apel.nightly was false, and is true" in grid.approved("run").err
    grid.cli("run")
    assert server.collect() == {3}


def test_messages_that_ssm_would_not_see_never_pass_in_silence(grid):
    settings = SETTINGS.replace('layout = "dirq"\n', 'ssm_config = "sender.cfg"\n') + NIGHTLY
    grid.configure(settings + 'layout = "flat"\n')
    grid.append("history", pilot(1, "03-10"))
    assert "SubmitHost from the schedd's name" in grid.cli("run").err
    for path in (grid.folder / "spool").iterdir():
        os.utime(path, (time.time() - 3 * 86400,) * 2)
    grid.write("sender.cfg", f"[messaging]\npath: {grid.folder}/spool\n")
    grid.append("history", pilot(2, "03-11"))
    assert 'Set layout = "dirq"' in grid.cli("run", status=1).err
    assert "waited two days" in grid.cli("status", status=1).out
    grid.configure(settings)
    assert "path_type" not in grid.cli("run").err
    grid.cli("status")
    (server := Server(grid.folder / "spool")).collect()
    assert server.totals() == {("2026-03", "atlas"): (2, 200)}


def test_jobs_behind_an_arc_ce_and_a_monthly_export_without_a_spool(grid):
    grid.configure("""site = "T2"
        benchmarks.table = "hosts.csv"
        sources.ap.history = "history"
        schedule.monthly_exports = ["apel"]
        [[apel.grid_jobs]]
        owner = "atlas*"
        submit_host = "arc1:443/arex"
    """)
    grid.append("history", job(1, Owner="atlas003"), job(2), routed(3))
    grid.cli("run")
    assert "a trial" in grid.cli("monthly", "2026-03").out
    assert grid.rows("from apel_published") == []
    grid.cli("export", "apel", "2026-03", "--out", "out")
    published = grid.rows("select submit_host, jobs from apel_published where key like '%grid%'")
    assert sorted(published) == [(HOST, 1), ("arc1:443/arex", 1)]


def test_lost_zeros_and_months_that_went_astray_are_sent_again(grid, server):
    rule = '[[mapping]]\nowner = "pilot7"\nvo = "{}"\n'
    grid.configure(SETTINGS + NIGHTLY + rule.format("cms"))
    grid.append("history", pilot(1, "01-10", x509UserProxyFirstFQAN=None, Owner="pilot7"))
    grid.cli("run")
    server.collect()
    grid.configure(SETTINGS.replace('"spool"', '"spoll"') + NIGHTLY + rule.format("lhcb"))
    grid.approved("run")
    grid.cli("run")
    assert (server.collect(), server.totals()) == (set(), {("2026-01", "cms"): (1, 100)})
    grid.configure(SETTINGS + NIGHTLY + rule.format("lhcb"))
    grid.cli("run")
    assert (server.collect(), server.totals()) == ({1}, {("2026-01", "lhcb"): (1, 100)})
