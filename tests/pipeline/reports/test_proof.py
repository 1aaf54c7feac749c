"""Someone outside the site can check a closed month."""

import hashlib
import json
import re
import shutil
import subprocess
from contextlib import chdir

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from condor_ledger.ledger.journal import record_bytes
from support.ads import at, job
from support.documents import pdf_pages
from support.site import ROOT, Site


@pytest.fixture(scope="module")
def closed(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("closed") / "site")
    site.configure("""site = "T2"
        rates = "rates.csv"
        pledges = "pledges.csv"
        benchmarks.default = 10
        sources.ap.history = "history"
    """)
    site.write("rates.csv", "resource,rate\ncore_hours,0.25\n")
    site.write("pledges.csv", "vo,hepspec\nbio,1\n")
    site.append("history", job(1, end=at("2026-02-10 12:00"), ProjectName="bio"))
    site.cli("run")
    site.cli("close", "2026-02")
    site.append(
        "history",
        job(2, cores=8, ProjectName="bio"),
        job(3, cores=2, wall=1200, ProjectName='=x,"y"', RemoteUserCpu=None, RemoteSysCpu=None),
        job(4, end=at("2026-02-11 12:00"), cores=4, ProjectName="bio"),
    )
    site.cli("run")
    site.cli("close", "2026-03")
    for command in ("report", "statement"):
        site.cli(command, "2026-03", "--out", "sent")
    return site


def test_an_auditor_gets_the_digest_and_the_figures_by_following_the_page(closed, tmp_path):
    closed.cli("export", "audit", "2026-03", "--out", tmp_path)
    report = json.loads((closed.folder / "sent/T2-2026-03.json").read_text())
    page, digest = (tmp_path / "README.md").read_text(), report["closing"]["digest"]
    (commands,) = re.findall(r"(?s)```sh\n(.*?)```", page)
    printed = subprocess.check_output(["sh", "-ec", commands], cwd=tmp_path, text=True)
    assert printed.count(": OK") == 5 and printed.endswith(f"{digest}  SHA256SUMS\n")
    with chdir(tmp_path), duckdb.connect() as auditor:
        queries = re.findall(r"(?s)```sql\n(.*?)```", page)
        _, (totals,), pledges, owed = (auditor.execute(each).fetchall() for each in queries)
    assert totals == pytest.approx((2, 8 + 2 / 3, 0, 80 + 20 / 3, 0.5 / 8))
    names = ("jobs", "core_hours", "gpu_hours", "hepspec_hours", "cpu_efficiency")
    assert totals == pytest.approx([report["total"][name] for name in names])
    assert pledges[-1][1] == pytest.approx(80 / 744)
    assert pledges[-1][1] == pytest.approx(report["pledges"]["total"]["fulfilment"])
    assert [(name, float(amount)) for name, amount in owed] == [('\'=x,"y"', 0.17), ("bio", 3)]
    assert not any(b"alice" in path.read_bytes() for path in tmp_path.iterdir())
    for pdf in ("sent/T2-2026-03.pdf", "sent/bio/bio-2026-03.pdf"):
        text = "".join(pdf_pages((closed.folder / pdf).read_bytes()))
        assert digest in "".join(text.split())


def test_the_form_of_a_digest_can_never_change(closed, tmp_path):
    end = at("2026-02-10 12:00")
    hours = "core_hours,cpu_hours,gpu_hours,hepspec_hours,unscaled_core_hours,"
    hours += "useful_core_hours,wasted_core_hours\n"
    keys, money = (
        "global_job_id,ended_at,vo,project,is_offsite",
        "project,resource,unit_seconds,rate,amount\n",
    )
    files = {
        "jobs.csv": f'{keys},has_cpu_time,{hours}"ap1.example.org#1.0#{end - 3660}",'
        '2026-02-10 12:00:00,,"bio",false,true,1.000000000,0.500000000,0.000000000,10.000000000,'
        "0.000000000,1.000000000,0.000000000\n",
        "adjustments.csv": f"month,cause,{keys},jobs,{hours}",
        "charges.csv": f'{money}"bio","core_hours",3600.000000,0.250000000,0.25\n',
        "corrections.csv": f"month,{money}",
        "chain.txt": "month 2026-02\nprevious none\n",
    }
    sums = "".join(f"{hashlib.sha256(t.encode()).hexdigest()}  {n}\n" for n, t in files.items())
    digest = hashlib.sha256(sums.encode()).hexdigest()
    told = closed.cli("export", "audit", "2026-02", "--out", tmp_path).out
    assert {name: (tmp_path / name).read_text() for name in files} == files
    assert digest in told
    closed.cli("export", "audit", "2026-03", "--out", tmp_path)
    assert (tmp_path / "chain.txt").read_text() == f"month 2026-03\nprevious {digest}\n"


def forge(site, record, path, column, value):
    """Changes a file's first row, and makes the checksums fit."""
    before, rows = path.read_bytes(), pq.read_table(path)
    values = pa.array([value, *rows[column].to_pylist()[1:]], rows[column].type)
    pq.write_table(rows.set_column(rows.column_names.index(column), column, values), path)
    old, new = (hashlib.sha256(each).hexdigest() for each in (before, path.read_bytes()))
    body = json.loads(record.read_text().replace(old, new))
    del body["checksum"]
    record.write_bytes(record_bytes(body))
    shutil.rmtree(site.warehouse / "derived")
    site.cli("rebuild", status=None)


def test_a_report_is_confirmed_only_by_the_books_that_made_it(closed, tmp_path):
    site, report = closed.copy(tmp_path), "sent/T2-2026-03.json"
    assert "The books hold the closing of 2026-03" in site.cli("verify", "--against", report).out
    figures = json.loads((site.folder / report).read_text())
    figures["total"]["core_hours"] += 1
    site.write("inflated.json", json.dumps(figures))
    assert "total" in site.cli("verify", "--against", "inflated.json", status=1).err
    figures = json.loads((site.folder / report).read_text())
    figures["completeness"]["is_complete"] ^= True
    site.write("whitewashed.json", json.dumps(figures))
    assert "completeness" in site.cli("verify", "--against", "whitewashed.json", status=1).err
    assert "not a report's JSON" in site.cli("verify", "--against", "rates.csv", status=2).err

    lines = min(site.warehouse.glob("ledger/attachments/*-jobs.parquet"))
    forge(site, site.warehouse / f"ledger/entries/{lines.name[:8]}.json", lines, "core_hours", 9)
    for arguments in (["--against", report], []):
        assert "2026-02 no longer give its digest" in site.cli("verify", *arguments, status=1).err


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("remote_wall_seconds", 9e4, "RemoteWallClockTime of"),
        ("project_name", "chem", "ProjectName of"),
        ("record_date", at("2026-02-10 13:00"), "the date of"),
    ],
)
def test_verify_holds_the_columns_to_the_text(closed, tmp_path, column, value, words):
    site = closed.copy(tmp_path)
    (path,) = site.warehouse.glob("ledger/job/ap/00000001-*")
    forge(site, site.warehouse / "ledger/loads/ap/00000001.json", path, column, value)
    assert words in site.cli("verify", status=1).err


def test_a_closing_of_an_earlier_release_gets_a_digest_and_keeps_its_files(tmp_path):
    site = Site(shutil.copytree(ROOT / "tests/data/format-2-erased", tmp_path / "site"))
    frozen = {path: path.read_bytes() for path in site.warehouse.glob("ledger/attachments/*")}
    site.cli("rebuild", status=None)
    assert all(path.read_bytes() == content for path, content in frozen.items())
    month = site.value("select max(month) from closings")
    site.cli("report", month, "--out", "sent")
    (report,) = site.folder.glob("sent/*.json")
    site.cli("verify", "--against", report)
    site.cli("export", "audit", month, "--out", "audit")
    subprocess.run(
        ["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=site.folder / "audit", check=True
    )


def test_a_renamed_project_keeps_its_pledge_and_gives_its_funder_no_net_adjustment(
    closed, tmp_path, figures_of
):
    site = closed.copy(tmp_path)
    site.write("projects.csv", "project,aliases\nbiology,bio\n")
    more = 'projects = "projects.csv"\nfunders.trust.projects = "biology"\n'
    site.configure(site.config.read_text() + more)
    site.append("history", job(5, end=at("2026-04-10 12:00"), cores=9, ProjectName="bio"))
    site.approved("run")
    site.cli("close", "2026-04")
    figures = figures_of(site, "2026-04", of="trust")
    assert figures["pledges"]["total"]["fulfilment"] == pytest.approx(90 / 720)
    assert sorted(row["core_hours"] for row in figures["adjustments"]) == [-8, -5, 5, 8]
    site.cli("export", "audit", "2026-04", "--out", "audit")
    queries = re.findall(r"(?s)```sql\n(.*?)```", (site.folder / "audit/README.md").read_text())
    with chdir(site.folder / "audit"), duckdb.connect() as auditor:
        _, _, pledges, _ = (auditor.execute(each).fetchall() for each in queries)
    assert pledges[0] == ("bio", pytest.approx(90 / 720))
