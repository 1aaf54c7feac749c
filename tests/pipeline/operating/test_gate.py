"""Nothing that is held leaves the site, and an honest site sees no hold."""

import json
import os
import shutil
import subprocess
from unittest import mock

import pytest

from support.ads import at, job
from support.apel import Server, routed
from support.services import smtp_server
from support.site import COMMAND, ROOT, Site

SETTINGS = """site = "T2"
projects = "projects.csv"
members = "members.csv"
rates = "rates.csv"
billing = {currency = "EUR", email = ["finance@example.org"]}
benchmarks.table = "hosts.csv"
apel = {outgoing = "spool", layout = "dirq", nightly = true, since = "2026-03"}
schedule = {smtp_server = "127.0.0.1:%d", mail_from = "ledger@example.org"}
sources.ap.history = "history"
"""
CE = """[sources.ce]
kind = "ce"
routes_to = "ap1.example.org"
submit_host = "ce1.example.org:9619/ce1"
"""
APRIL, MAY = at("2026-04-10 12:00"), at("2026-05-10 12:00")
HOSTS, RATES = "host,score\nwn1,10\nwn2,10\n", "resource,rate,valid_from,valid_to\n"


@pytest.fixture(scope="module")
def mailbox():
    with smtp_server() as server:
        yield server


@pytest.fixture(scope="module")
def settled(tmp_path_factory, mailbox):
    """March is closed and April only published. Each has 100 core-hours, at 0.10 and a score of 10."""
    site = Site(tmp_path_factory.mktemp("settled") / "site")
    site.configure(SETTINGS % mailbox.port + CE)
    site.write("projects.csv", "project,email,cost_centre\nbio,pi@example.org,A\nchem,,B\n")
    site.write("members.csv", "project,user\nbio,alice\n")
    site.write("rates.csv", RATES + "core_hours,0.10,,\n")
    site.write("hosts.csv", HOSTS)
    site.append("history", routed(1, cores=100), routed(2, cores=100, end=APRIL, host="wn2"))
    site.cli("run")
    site.cli("close", "2026-03")
    return site


@pytest.fixture
def site(settled, tmp_path, mailbox):
    mailbox.messages.clear()
    site = settled.copy(tmp_path)
    site.server = Server(site.folder / "spool")
    site.server.collect()
    return site


def held(site):
    status = json.loads(site.cli("status", "--format", "json", status=None).out)
    return {each["subject"]: each["text"] for each in status["findings"] if each["kind"] == "held"}


def published(site):
    site.server.collect()
    return {month: work for (month, _), work in site.server.totals().items()}


def edit(site, old, new):
    site.configure(site.config.read_text().replace(old, new))


def test_a_new_score_waits_for_an_approval_while_other_months_go_on(site):
    site.write("hosts.csv", HOSTS.replace("wn1,10", "wn1,12"))
    late = [routed(3, cores=1), routed(4, cores=1, end=APRIL, host="wn2")]
    site.append("history", *late)
    told = site.cli("run", status=1).err
    # The late job counts on both sides, so only its two further points of score show.
    assert "2026-03: +0 jobs, +0.00 core-hours, +202.00 HEPSPEC-hours" in told
    assert "line 2 of the host table has: pattern wn1, score_per_core 12" in told
    assert published(site) == {"2026-03": (1, 1000), "2026-04": (2, 1010)}
    assert site.value("select sum(hepspec_hours) from jobs where month = '2026-03'") == 1212
    for outlet in (["export", "apel", "2026-03"], ["close", "2026-04"], ["monthly", "2026-03"]):
        assert "is held" in site.cli(*outlet, status=1).err

    site.write("hosts.csv", HOSTS.replace("wn1,10", "wn1,15"))
    assert "nothing was approved" in site.cli("approve", status=2).err
    site.write("hosts.csv", HOSTS.replace("wn1,10", "wn1,12"))
    with mock.patch.dict(os.environ, SUDO_USER="ines"):
        assert "+202.00" in site.cli("approve", "--note", "measured again").out
    site.cli("monthly", "2026-03")
    site.cli("run")
    assert published(site)["2026-03"] == (2, 1212)
    entries = (
        json.loads(path.read_text()) for path in site.warehouse.glob("ledger/entries/*.json")
    )
    (approval,) = (entry for entry in entries if entry["kind"] == "approve")
    assert (approval["details"]["account"], approval["note"]) == ("ines", "measured again")


def test_a_hold_outlives_the_tables_and_goes_with_its_edit_among_others(site):
    site.write("rates.csv", RATES + "core_hours,10,,\n")
    assert "is held" in site.cli("export", "apel", "2026-03", status=1).err
    shutil.rmtree(site.warehouse / "derived")
    done = site.cli("run", status=1)
    assert "2026-03: +0 jobs, +0.00 core-hours, +990.00 EUR" in done.err
    assert "core_hours goes from 0.1 to 10" in done.err

    site.append("history", routed(3))
    site.write("rates.csv", RATES + "core_hours,0.10,,\n")
    site.write("hosts.csv", HOSTS + "wn3,14\n")
    assert "-989.90" in site.cli("run").out
    assert held(site) == {}


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("rates.csv", RATES, "-10.00 EUR"),
        (
            "members.csv",
            "project,user\nchem,alice\n",
            "another VO or project gets 1 job, 100.00 core-hours, 10.00 EUR",
        ),
        ("condor-ledger.toml", ('"T2"', '"T3"'), "site was T2, and is T3"),
        ("condor-ledger.toml", ("EUR", "USD"), "its charges were in EUR"),
        (
            "rates.csv",
            "resource,rate,project,valid_from\ncore_hours,0.10,,\ncore_hours,10,bio,2026-05-01\n",
            "core_hours for bio goes from 0.1 to 10 from 2026-05-01",
        ),
        (
            "rates.csv",
            "resource,rate,host,valid_from\ncore_hours,0.10,,\ncore_hours,10,wn*,2026-05-01\n",
            "core_hours for wn* goes from 0.1 to 10 from 2026-05-01",
        ),
    ],
    ids=["money", "payer", "keys", "currency", "own rate", "rate of some hosts"],
)
def test_each_kind_of_move_is_held(site, name, text, words):
    site.write(name, text) if isinstance(text, str) else edit(site, *text)
    assert words in site.cli("run", status=1).err
    assert not site.server.collect()


def test_a_sound_site_sees_no_hold(site):
    site.append("history", routed(3, host="wn3", Owner="boris"), routed(4, end=MAY, host="wn3"))
    site.write("hosts.csv", HOSTS + "wn3,25\n")
    site.write("members.csv", "project,user\nbio,alice\nchem,boris\n")
    site.write("rates.csv", RATES + "core_hours,0.10,,2026-04-30\ncore_hours,0.12,2026-05-01,\n")
    site.cli("run")
    assert published(site) == {"2026-03": (2, 1025), "2026-04": (1, 1000), "2026-05": (1, 25)}
    assert site.cli("approve").out == "Nothing is held.\n"


def test_a_late_jobs_host_can_be_added_later_and_not_be_rescored_once_it_has_left(site):
    site.append("history", routed(3, host="wn3"))
    assert "without a score" in site.cli("run", status=1).err
    site.write("hosts.csv", HOSTS + "wn3,25\n")
    site.cli("run")
    assert published(site)["2026-03"] == (2, 1025)
    site.write("hosts.csv", HOSTS + "wn3,30\n")
    assert "2026-03: +0 jobs, +0.00 core-hours, +5.00 HEPSPEC" in site.cli("run", status=1).err


def test_a_hosts_first_score_of_its_own_follows_that_of_its_pattern_unless_it_is_new(site):
    site.write("hosts.csv", "host,score\nwn*,10\n")
    site.cli("run")
    site.append("history", routed(3, end=MAY, host="wn3"))
    rows = "wn*,10,\nwn1,120,2026-05-01\nwn3,30,2026-05-01\n"
    site.write("hosts.csv", f"host,score,valid_from\n{rows}")
    told = site.cli("run", status=1).err
    assert "wn1 goes from 10 to 120 from 2026-05-01" in told and "wn3 goes" not in told


def test_a_held_figure_leaves_neither_in_a_later_report_nor_in_the_next_utc_month(site):
    edit(site, 'site = "T2"', 'site = "T2"\ntimezone = "America/Chicago"')
    site.write("hosts.csv", HOSTS + "wn3,2400\n")
    # It ends on the last evening of May in Chicago.
    site.append("history", routed(3, end=at("2026-06-01 02:00"), host="wn3"))
    site.append("history", routed(4, end=at("2026-07-10 12:00")))
    site.cli("run", status=1)
    assert published(site).keys() == {"2026-03", "2026-04", "2026-07"}
    assert "scores 2,400.00 in 2026-05" in site.cli("close", "2026-07", status=1).err
    site.cli("close", "2026-04")


def test_a_correction_that_no_project_pays_is_held(site):
    site.append("history", job(3, cores=50, Owner="nobody"))
    assert "2026-03: 5.00 of 15.00 EUR" in site.cli("run", status=1).err
    assert "is held" in site.cli("close", "2026-04", status=1).err
    site.write("members.csv", "project,user\nbio,alice\nchem,nobody\n")
    site.cli("close", "2026-04")


def test_no_erasure_fixes_a_held_edit_for_good(site):
    members = (site.folder / "members.csv").read_text()
    site.write("members.csv", members.replace("bio", "chem"))
    edit(site, 'site = "T2"', 'site = "T2"\nretention.personal_months = 1')
    site.cli("run", status=1)
    assert "nothing was erased" in site.cli("forget", "alice", "--yes", status=2).err
    site.write("members.csv", members)
    site.cli("run", status=None)
    assert held(site) == {}
    assert site.rows("select distinct project, is_erased from jobs") == [("bio", True)]


def test_what_we_distrust_is_held_until_it_is_approved_or_mended(site):
    site.write("hosts.csv", HOSTS + "wn3,2400\n")
    site.write("rates.csv", RATES + "core_hours,0.10,,2026-05-31\ncore_hours,1,2026-06-01,\n")
    site.append("history", routed(3, end=MAY, host="wn3"), job(4, end=MAY, Owner="nobody"))
    site.cli("run", status=1)
    texts = held(site)
    assert "wn3.example.org scores 2,400.00 in 2026-05" in texts["score"]
    assert "2026-05: 0.10 of 0.20 EUR" in texts["unpaid"]
    assert "core_hours goes from 0.1 to 1 from 2026-06-01" in texts["step"]
    assert "2026-05" not in published(site)

    site.write("hosts.csv", "host,score,cores\nwn1,10,\nwn2,10,\nwn3,2400,96\n")
    site.cli("run", status=1)
    assert held(site).keys() == {"unpaid", "step"}
    site.cli("approve")
    site.cli("run")
    assert published(site)["2026-05"] == (1, 25)
    site.append("history", job(5, end=MAY, Owner="nobody"))
    assert "0.20 of 0.30 EUR" in site.cli("run", status=1).err


def test_a_version_that_moves_a_settled_month_is_held(site, tmp_path):
    """The new program bills half as much, and a late job comes with it."""
    top = tmp_path / "program"
    for name in ("etl", "sql"):
        shutil.copytree(ROOT / name, top / name)
    rule = top / "sql/queries/billing/resource_usage.sql"
    rule.write_text(
        rule.read_text().replace("wall_seconds * cores))", "wall_seconds * cores / 2))")
    )
    site.append("history", routed(3, cores=100))
    upgraded = {"PYTHONPATH": str(top / "etl")}
    told = site.process("run", status=1, env=upgraded).err
    assert "A new version of the program moves settled months" in told
    assert "2026-03: +0 jobs, +0.00 core-hours, -5.00 EUR" in told
    assert not site.server.collect()


def test_settled_work_keeps_its_submit_host_until_a_person_moves_it(site):
    hosts = "select month, submit_host, jobs from apel_published where jobs > 0 order by all"
    before = site.rows(hosts)
    edit(site, CE, "")
    site.cli("run")
    site.configure(site.config.read_text() + CE.replace("ce1", "ce2").replace(".ce]", ".new]"))
    site.append("history", routed(3, end=MAY))
    site.cli("run")
    assert site.rows(hosts) == [*before, ("2026-05", "ce2.example.org:9619/ce2", 1)]
    site.cli("export", "apel", "2026-03", "--old-keys", "zero")
    site.cli("run")
    assert site.rows(hosts)[:2] == [("2026-03", "ce2.example.org:9619/ce2", 1), before[1]]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.is_file()}


def test_an_older_backup_contradicts_nothing_that_was_sent(site, mailbox):
    shutil.copytree(site.warehouse, backup := site.folder / "backup")
    history = (site.folder / "history").read_text()
    site.append("history", routed(3, end=APRIL, x509UserProxyFirstFQAN="/cms/Role=pilot"))
    site.cli("run")
    site.cli("monthly", "2026-04")
    site.server.collect()
    sent, mails = files_in(site.folder / "monthly/2026-04"), len(mailbox.messages)
    assert mails == 2

    shutil.rmtree(site.warehouse)
    shutil.copytree(backup, site.warehouse)
    site.write("history", history)
    told = site.cli("run", status=1).err
    assert "closed with 2 jobs, 101.00 core-hours, 1,010.00 HEPSPEC-hours, 10.10 EUR" in told
    assert "now have 1 job, 100.00 core-hours, 1,000.00 HEPSPEC-hours, 10.00 EUR" in told
    assert "is held" in site.cli("monthly", "2026-04", status=1).err
    assert "First run: condor-ledger approve" in site.cli("forget", "alice", "--yes", status=2).err

    site.cli("approve")
    site.cli("run")
    site.cli("monthly", "2026-04")
    assert (files_in(site.folder / "monthly/2026-04"), len(mailbox.messages)) == (sent, mails)
    site.server.collect()
    assert site.server.totals() == {
        ("2026-03", "atlas"): (1, 1000),
        ("2026-04", "atlas"): (1, 1000),
    }
    assert float(site.value("select sum(amount) from charge_corrections")) == -0.1
    site.cli("verify", "--against", "monthly/2026-04/T2-2026-04.json")


def test_a_closing_that_is_taken_back_is_adjusted_on_days_that_it_never_had(site):
    shutil.copytree(site.warehouse, backup := site.folder / "backup")
    site.cli("close", "2026-04")
    shutil.rmtree(site.warehouse)
    shutil.copytree(backup, site.warehouse)
    site.append("history", job(3, cores=7, end=at("2026-04-20 12:00")))
    site.approved("run")
    site.cli("run", status=None)
    late = site.rows("select month, cause, core_hours from adjustments")
    assert late == [("2026-04", "late job", 7)]


def test_taking_a_closing_back_releases_no_edit_that_it_did_not_show(site):
    shutil.copytree(site.warehouse, backup := site.folder / "backup")
    site.append("history", job(3, end=MAY))
    site.cli("run")
    site.cli("close", "2026-05")
    shutil.rmtree(site.warehouse)
    shutil.copytree(backup, site.warehouse)
    members = "project,user,valid_from,valid_to\nbio,alice,,2026-04-30\nchem,alice,2026-05-01,\n"
    site.write("members.csv", members)
    site.approved("run")
    assert "another VO or project gets 1 job" in held(site)["sent"]
    site.cli("approve")
    assert held(site) == {}


def test_a_correction_that_was_sent_is_not_reversed_unseen_after_a_restore(site):
    shutil.copytree(site.warehouse, backup := site.folder / "backup")
    site.write("rates.csv", RATES + "core_hours,0.06,,2026-03-31\ncore_hours,0.10,2026-04-01,\n")
    site.approved("run")
    site.cli("close", "2026-04")
    shutil.rmtree(site.warehouse)
    shutil.copytree(backup, site.warehouse)
    site.write("rates.csv", RATES + "core_hours,0.10,,\n")
    assert "The ledger lacks things that were sent" in site.cli("verify").err
    site.approved("run")
    assert "2026-03: +0 jobs, +0.00 core-hours, +4.00 EUR" in held(site)["sent"]


def test_a_key_that_takes_published_work_back_is_held_without_nightly(site):
    edit(site, "nightly = true", "include_local = true")
    site.append("history", job(3))
    site.cli("run", status=1)
    site.cli("export", "apel", "2026-03")
    edit(site, "include_local = true", "include_local = false")
    assert "apel.include_local was true" in site.cli("export", "apel", "2026-03", status=1).err


def test_erasure_reaches_the_rules_the_statements_and_the_copies_and_no_digest(site):
    site.cli("monthly", "2026-03")
    site.cli("forget", "alice", "--yes")
    site.write("members.csv", "project,user\nbio,boris\n")
    site.cli("run")
    site.cli("rebuild")
    site.cli("statement", "2026-03", "--out", "again")
    places = ["again", "monthly/.sent", "warehouse/ledger/entries", "warehouse/ledger/attachments"]
    found = subprocess.run(["grep", "-rl", "alice", *places], cwd=site.folder, capture_output=True)
    assert (found.returncode, found.stdout) == (1, b"")
    site.cli("verify", "--against", "monthly/2026-03/T2-2026-03.json")


def test_a_closed_months_statements_keep_their_bytes_and_go_to_todays_address(site, mailbox):
    site.cli("statement", "2026-03", "--out", "out")
    then = files_in(site.folder / "out")
    site.write("projects.csv", "project,email,cost_centre,aliases\nlife,new@example.org,NEW,bio\n")
    # April is published, and would get another payer.
    site.approved("run")
    site.cli("statement", "2026-03", "--out", "out")
    assert len(then) == 6 and files_in(site.folder / "out") == then
    site.cli("monthly", "2026-03")
    assert [to for to, _ in mailbox.messages] == [["new@example.org"], ["finance@example.org"]]


def test_statements_of_usage_alone_keep_their_bytes_once_there_are_rates(tmp_path):
    site = Site(tmp_path)
    site.configure('projects = "projects.csv"\n')
    site.write("projects.csv", "project\nbio\n")
    site.load(job(1, ProjectName="bio"))
    site.cli("close", "2026-03", "--incomplete")
    site.cli("statement", "2026-03", "--out", "out")
    then = files_in(site.folder / "out")
    site.write("rates.csv", RATES + "core_hours,0.10,2026-04-01,\n")
    site.configure(site.config.read_text() + 'rates = "rates.csv"\n')
    site.cli("rebuild")
    site.cli("statement", "2026-03", "--out", "out")
    assert then and files_in(site.folder / "out") == then


def test_work_that_cannot_reach_the_portal_and_names_that_match_nothing_are_told(site):
    site.append("history", routed(3, host="wn9"), routed(4, end=APRIL, x509UserProxyFirstFQAN=None))
    site.write("rates.csv", "resource,rate,host\ncore_hours,0.10,\ncore_hours,0,condo-*\n")
    site.write("members.csv", "project,user\nbio,alice\nbio,alcie\n")
    edit(site, 'site = "T2"', 'site = "T2"\ndashboard.pis.boi = ["ines"]')
    told = site.cli("run", status=1).err
    assert (
        "Error: APEL 2026-03: Left out: 1.00 core-hours of 1 job on hosts without a score" in told
    )
    assert "Error: APEL 2026-04: No VO is known for 1.00 core-hours" in told
    assert all(name in told for name in ("condo-*", "alcie", "dashboard.pis names boi"))
    site.cli("status", status=1)


def test_a_full_disk_has_nobody_mailed_twice(site, mailbox):
    if os.geteuid() != 0:
        pytest.skip("mounting a small file system needs root")
    edit(site, 'site = "T2"', 'site = "T2"\nalerts.email = ["admin@example.org"]')
    site.cli("run")
    site.warehouse.rename(site.folder / "kept")
    site.warehouse.mkdir()
    site.write("rates.csv", RATES + "core_hours,much,,\n")
    site.write("sound.csv", RATES + "core_hours,0.10,,\n")
    script = """mount -t tmpfs -o size=8m,mode=700 none warehouse && cp -a kept/. warehouse || exit
        fill() { cat /dev/zero >> warehouse/filling; }
        for try in 1 2; do fill; "$0" alert; done
        cp sound.csv rates.csv
        for try in 1 2 3; do fill; "$0" monthly 2026-03; done
        rm warehouse/filling && "$0" monthly 2026-03"""
    mailbox.messages.clear()
    command = ["unshare", "--mount", "sh", "-c", script, COMMAND]
    done = subprocess.run(command, cwd=site.folder, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    mailed = sorted(to for (to,), _ in mailbox.messages)
    assert mailed == ["admin@example.org", "finance@example.org", "pi@example.org"]
