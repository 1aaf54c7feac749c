"""A name is planted everywhere, and is then nowhere. No figure moves."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support.ads import NOON, Raw, at, body, epoch, history, job, long_form, machine, running
from support.apel import Server, routed
from support.decoding import files_with
from support.services import smtp_server
from support.site import ROOT, Site

NAME, DN = "zorro", "/DC=org/CN=Zorro Vega"
APRIL = at("2026-04-10 12:00")
SETTINGS = """site = "T2"
vo_map = "vo.map"
rates = "rates.csv"
members = "members.csv"
projects = "projects.csv"
benchmarks = {table = "hosts.csv", machine_ads = "machines"}
columns = {tier = {attribute = "Tier", type = "integer"}, folder = "Iwd"}
apel = {outgoing = "spool", layout = "dirq"}
sources.ap1 = {history = "history", epochs = "epochs", hook_dir = "hooks", queue = "queue"}
sources.ce1 = {kind = "ce", history = "ce", routes_to = "ap1.example.org", submit_host = "ce1"}
schedule = {smtp_server = "127.0.0.1:%d", mail_from = "ledger@example.org"}
"""
RATES = f"resource,rate,condition\ncore_hours,1,\ncore_hours,3,owner = '{NAME}' and tier = 2\n"
FIGURES = (
    "select global_job_id, vo, project, ce, ce_job_id, cores, columns('_hours$'), tier from jobs",
    "select month, project, resource, rate, quantity, amount from charges",
    "select month, project, resource, rate, quantity, amount from closed_charges",
    "select month, count(distinct owner) from usage_monthly group by month",
    "select global_job_id, project, core_hours from queued_jobs",
    "select global_job_id, project, core_hours from missing_jobs",
    "select global_job_id, host, wall_seconds from hook_runs",
    "select hole_id, from_at, jobs from holes where hole_id similar to '(import|ap1):.*'",
    "select month, vo, jobs, hepspec_hours from apel_published",
    "from machines",
    "from closings",
    "from adjustments",
    "from charge_corrections",
)
ODD = {
    "Iwd": f"/home/{NAME}/work",
    "NotifyUser": f"{NAME}@example.org",
    f"My_{NAME}_Flag": True,
    "RequestMemory": Raw(f'ifThenElse(Owner == "{NAME}", 2048, 1024)'),
    "MATCH_EXP_Folder": f"x{NAME}x",
    "ContainerImage": f"/home/{NAME}/image.sif",
    "DAGNodeName": f"{NAME}-step",
    "Tier": 2,
}


def figures(site, queries=FIGURES):
    return [site.rows(f"from ({query}) order by all") for query in queries]


def theirs(cluster, **more):
    return job(cluster, **{"Owner": NAME} | ODD | more)


def plant(site, port):
    site.configure(SETTINGS % port)
    site.write("hosts.csv", "host,score\nwn1,10\nwn2,20\n")
    site.write("vo.map", f"* /^{NAME}$/ atlas\n")
    site.write("rates.csv", RATES)
    site.write("projects.csv", f"project,email\nmuons,{NAME}@example.org\n")
    site.write("members.csv", f"project,user\nmuons,{NAME}\nmuons,{NAME}.lee\n".encode("utf-16"))
    twice = theirs(
        1, wall=7200, NumJobStarts=2, AccountingGroup=f"group_x.{NAME}", AcctGroup=f"u_{NAME}"
    )
    twice |= {"JobCurrentStartDate": NOON - 3600}
    grid = theirs(2, RoutedFromJobId="7.0", RoutedBy="htcondor-ce", x509userproxysubject=DN)
    others = job(3, Owner="bob", TransferInput=f"/home/{NAME}/data", Args="keep me")
    site.append("history", twice, grid, others)
    site.write("epochs", history(epoch(twice, NOON - 7200, NOON - 3600, "wn2")))
    site.append("ce", job(7, schedd="ce1", Owner="pool7", RoutedToJobId="2.0", host=None, Iwd=NAME))
    site.write("hooks/1-a.ad", body(twice | {"LedgerHookDate": NOON, "JobDuration": 3600.0}))
    named = {"RemoteUser": f"{NAME}@example.org", "HEPSPEC": 9, "RemoteOwner": NAME}
    site.write("machines", long_form(machine("wn3", NOON, **named)))
    lost, still = theirs(4, end=APRIL), theirs(5, end=APRIL + 9000, wall=20000)
    site.write("queue", long_form(running(lost, APRIL - 600), running(still, APRIL - 600)))
    site.cli("run")
    site.write("queue", long_form(running(still, APRIL + 600)))
    site.cli("run", status=None)
    site.write(f"{NAME}/archive", history(theirs(6)) + body(theirs(8))[:-40])
    site.cli("import", f"{NAME}/archive", status=1)
    site.cli("resolve", "import:1", "--note", f"{NAME} has no other copy")
    site.cli("close", "2026-03", "--incomplete")
    site.cli("monthly", "2026-03")
    site.cli("export", "apel", "2026-03", status=None)
    # The site's own tables are the admin's to edit. The rate stays until after the erasure.
    site.write("projects.csv", "project,email\nmuons,\n")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("planted") / "site")
    with smtp_server() as mailbox:
        plant(site, mailbox.port)
        assert [to for to, _ in mailbox.messages] == [[f"{NAME}@example.org"]]
    site.cli("run", status=None)
    return site


def only_in_the_sites_rates(site):
    return [path for path in files_with(NAME, site.warehouse) if "parts/rates-" not in path] == []


pytestmark = pytest.mark.xdist_group("erasure")


def test_the_name_is_in_no_byte_and_every_figure_stands(template, tmp_path):
    site = Site(shutil.copytree(template.folder, tmp_path / "site"))
    kinds = {path.split("/")[1] for path in files_with(NAME, site.warehouse) if "ledger/" in path}
    assert kinds == {
        *("job", "epoch", "hook", "machine", "reject", "queue", "departure"),
        *("loads", "entries", "attachments"),
    }
    before = figures(site)
    (server := Server(site.folder / "spool")).collect()
    assert "Nothing was erased" in site.process("forget", NAME, input=b"n\n", status=1).out

    site.needs_catalog = True
    said = site.cli("forget", NAME, "--yes").out
    site.needs_catalog = False
    assert "Backups" in said
    assert figures(site) == before
    assert files_with(NAME, site.warehouse / "ledger") == []
    assert only_in_the_sites_rates(site)
    assert site.value("select ad_attr(ad, 'Args') from ads where ad like '%bob%'") == "keep me"

    everything = ("history", "epochs", "machines", f"{NAME}/archive")
    site.cli("import", *everything, "--source", "again", status=None)
    site.cli("import", "ce", "--source", "ce1")
    site.write("queue", "Changed = true\n" + (site.folder / "queue").read_text())
    site.cli("run", status=None)
    assert only_in_the_sites_rates(site), files_with(NAME, site.warehouse)
    assert figures(site) == before
    site.cli("verify")

    # The server has the real name. Equal figures send nothing under the pseudonym, and others stop.
    held = server.totals()
    site.cli("export", "apel", "2026-03", status=None)
    server.collect()
    site.write("hosts.csv", "host,score\nwn1,11\nwn2,20\n")
    site.append("history", job(9, Owner=NAME, end=2**31 - 9000))
    site.cli("run", status=None)
    assert (
        "erased person" in site.cli("export", "apel", "2026-03", "--old-keys", "zero", status=1).err
    )
    server.collect()
    assert server.totals() == held
    assert site.by_cluster("hepspec_hours, owner = 'zorro', vo")[1] == (31, False, "atlas")
    assert site.by_cluster("owner, is_erased")[9] == (NAME, False)

    # A file from before the erasure, even with its own record, does not pass.
    for path in ("loads/import", "job/import", "reject/import"):
        shutil.copytree(
            template.warehouse / "ledger" / path,
            site.warehouse / "ledger" / path,
            dirs_exist_ok=True,
        )
    assert "was changed" in site.cli("verify", status=1).err


def test_an_erasure_is_killed_at_each_step_and_the_next_command_finishes_it(template, tmp_path):
    before, killed = figures(template, FIGURES[:3]), tmp_path / "killed"
    killer = [sys.executable, ROOT / "tests/support/killer.py", template.folder, killed]
    subprocess.run(
        [*killer, "forget", NAME, "--yes"], env={"KILL_EVERY": "14"} | os.environ, check=True
    )
    ordered = 0
    for victim in map(Site, sorted(killed.iterdir())):
        victim.cli("sql", "select 1")
        assert not (victim.warehouse / "ledger/erasing").exists()
        assert figures(victim, FIGURES[:3]) == before, victim.folder
        entries = victim.warehouse.glob("ledger/entries/*.json")
        if any(json.loads(path.read_text())["kind"] == "erase" for path in entries):
            ordered += 1
            assert only_in_the_sites_rates(victim), victim.folder
            victim.cli("verify")
    assert ordered >= 2


def test_a_subject_goes_and_a_shared_account_stays(site):
    site.configure('[[mapping]]\nowner = "pool"\nproject = "grid"\n')
    group = {"AcctGroup": "u_carol", "Owner": "carol"}
    site.load(
        routed(1, Owner="pool", x509userproxysubject=DN), routed(2, Owner="pool"), job(3, **group)
    )
    site.cli("close", "2026-03", "--incomplete")
    assert "Did you mean carol?" in site.cli("forget", "karol", "--yes", status=2).err
    assert "The account pool stays" in site.cli("forget", DN, "--yes").out
    assert site.by_cluster("owner, project, is_erased")[1] == ("pool", "grid", True)
    assert "erased already" in site.cli("forget", DN, "--yes").out
    # This closed report names a person, as a group.
    assert any("report-0.pdf" in path for path in files_with("carol", site.warehouse))
    site.cli("forget", "carol", "--yes")
    assert files_with(NAME, site.warehouse) + files_with("carol", site.warehouse) == []
    assert site.rows("from adjustments") == []
    (site.warehouse / "ledger/pseudonyms.key").unlink()
    assert "Restore it" in site.load(job(3, **group), source="other", status=2).err


def test_old_months_expire_as_the_runs_go(site):
    settings = 'sources.ap.history = "history"\nrates = "rates.csv"\n'
    site.configure(settings + f'[[mapping]]\nowner = "{NAME}"\nproject = "muons"\n')
    site.write("rates.csv", "resource,rate\ncore_hours,2\n")
    old = theirs(1, end=at("2020-05-01 12:00"))
    site.append("history", old, job(2, Owner="bob", Iwd="/home/bob", end=2**31 - 9000))
    site.cli("run")
    site.cli("close", "2020-05", "--incomplete")
    site.configure("retention.personal_months = 18\n" + site.config.read_text())
    assert "Erased the people in 1 record" in site.cli("run").out
    site.configure(settings)
    site.load(old)
    assert files_with(NAME, site.warehouse) == []
    assert site.by_cluster("project, core_hours, is_erased") == {
        1: ("muons", 1, True),
        2: (None, 1, False),
    }
    assert site.rows("from adjustments") == site.rows("from charge_corrections") == []
    site.cli("verify")


def test_a_warehouse_of_format_1_can_be_erased_from(tmp_path):
    old = Site(shutil.copytree(ROOT / "tests/data/format-1", tmp_path / "site"))
    reports = {path: path.read_bytes() for path in old.warehouse.glob("ledger/*/*-report-*")}
    old.cli("forget", "alice", "--yes")
    assert len(reports) == 5
    assert {path: path.read_bytes() for path in reports} == reports
    assert files_with("alice", old.warehouse) == []
    assert old.row("select count(*), sum(hepspec_hours) from jobs") == (4, 140)
    assert old.rows("select cause, hepspec_hours from adjustments") == [("late job", 20)]
    assert json.loads((old.warehouse / "ledger/format.json").read_text()) == {"format": 2}
    old.cli("verify")
