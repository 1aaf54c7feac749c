"""A name is planted everywhere, and is then nowhere. No figure moves."""

import json
import shutil

import pytest

from condor_ledger.periods import add_months, this_utc_month
from support.ads import NOON, at, job, long_form, running
from support.apel import Server, routed
from support.decoding import files_with
from support.planted import (
    DN,
    NAME,
    figures,
    only_in_the_sites_rates,
    theirs,
)
from support.site import ROOT, Site

pytestmark = pytest.mark.xdist_group("erasure")


def test_the_name_is_in_no_byte_and_every_figure_stands(planted, tmp_path):
    site = Site(shutil.copytree(planted.folder, tmp_path / "site"))
    kinds = {path.split("/")[1] for path in files_with(NAME, site.warehouse) if "ledger/" in path}
    assert kinds == {
        *("job", "epoch", "hook", "machine", "reject", "queue", "departure"),
        *("loads", "entries", "attachments"),
    }
    before = figures(site)
    (server := Server(site.folder / "spool")).collect()
    assert "Nothing was erased" in site.process("forget", NAME, input=b"n\n", status=1).out

    said = site.cli("forget", NAME, "--yes").out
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
    site.approved("run")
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
            planted.warehouse / "ledger" / path,
            site.warehouse / "ledger" / path,
            dirs_exist_ok=True,
        )
    assert "is from before an erasure" in site.cli("verify", status=1).err
    site.cli("rebuild", status=None)
    assert files_with(NAME, site.warehouse / "ledger/reject") == []
    assert site.by_cluster("owner = 'zorro'")[1] is False
    site.cli("verify")


def test_a_subject_goes_and_a_shared_account_stays(site):
    site.configure('[[mapping]]\nowner = "pool"\nproject = "grid"\n')
    group = {"AcctGroup": "u_carol", "Owner": "carol", "AcctGroupUser": "prod"}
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
    assert "Restore it" in site.load(job(3, **group), source="other", status=1).err


def test_a_copy_that_is_read_after_the_erasure_keeps_the_jobs_vo(site):
    ad = routed(1, Owner="carol", ProjectName="muons")
    site.load(ad, source="first")
    site.cli("forget", "carol", "--yes")
    site.load(ad, source="second")
    site.cli("void", "first:1", "--note", "a wrong source")
    assert site.by_cluster("vo, project, is_erased") == {1: ("atlas", "muons", True)}
    assert files_with("carol", site.warehouse) == []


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
    assert json.loads((old.warehouse / "ledger/format.json").read_text()) == {"format": 3}
    old.cli("verify")


LAB = 'sources.ap = {history = "history", queue = "queue"}\nmembers = "members.csv"\n'


def test_a_job_that_ends_or_is_read_again_later_keeps_the_project_that_was_fixed(site):
    site.configure(LAB)
    site.write("members.csv", "project,user\ngen,carol\n")
    ongoing = job(2, Owner="carol", end=NOON + 9000, wall=20_000)
    site.append("history", job(1, Owner="carol"))
    site.write("queue", long_form(running(ongoing, NOON + 60)))
    site.cli("run", status=None)
    site.cli("forget", "carol", "--yes")
    site.write("members.csv", "project,user\ngen,dave\n")
    site.cli("void", "ap:1", status=None)
    site.append("history", ongoing)
    site.write("queue", long_form(running(job(3, Owner="dave", end=NOON + 9900), NOON + 9600)))
    site.cli("run", status=None)
    assert site.by_cluster("project, is_erased") == dict.fromkeys((1, 2), ("gen", True))


def test_an_expiry_leaves_a_group_and_a_project_that_others_share(site):
    settings = 'sources.ap.history = "history"\nmembers = "members.csv"\n'
    site.configure(settings)
    site.write("members.csv", "project,user\nsmith,smith\nsmith,carl\n")
    recent = at(f"{add_months(this_utc_month(), -2)}-10 12:00")
    ends = {1: ("smith", at("2020-05-01 12:00")), 2: ("carl", recent)}
    ads = (job(n, Owner=who, end=end, AcctGroup="group_smith") for n, (who, end) in ends.items())
    site.append("history", *ads)
    site.cli("run")
    site.cli("close", add_months(this_utc_month(), -2), "--incomplete")
    site.configure(settings + "retention.personal_months = 18\n")
    site.cli("run")
    site.write("members.csv", "project,user\nsmith,carl\nchem,erin\n")
    site.cli("run")
    assert site.by_cluster("accounting_group, project, is_erased") == {
        1: ("group_smith", "smith", True),
        2: ("group_smith", "smith", False),
    }


def test_a_group_that_is_called_after_a_shared_account_stays(site):
    shared = {"Owner": "atlas", "AcctGroup": "group_atlas"}
    site.load(job(1, **shared, AcctGroupUser="carol"), job(2, **shared, AcctGroupUser="dave"))
    site.cli("forget", "carol", "--yes")
    assert site.by_cluster("accounting_group, is_erased") == {
        1: ("group_atlas", True),
        2: ("group_atlas", False),
    }
    assert files_with("carol", site.warehouse) == []
