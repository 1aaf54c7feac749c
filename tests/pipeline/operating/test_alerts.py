"""Mail through a real relay, and the rules under promtool."""

import re
import time

from support.ads import job
from support.services import smtp_server
from support.site import ROOT

ADMIN = "admin@example.org"


def configure(site, port, more=""):
    site.configure(f"""{more}
        site = "T2"
        sources.ap.history = "history"
        alerts = {{email = ["{ADMIN}"], prometheus = "ledger.prom"}}
        schedule = {{smtp_server = "127.0.0.1:{port}", mail_from = "ledger@example.org"}}
    """)


def taken(mailbox):
    texts = [" ".join(message.get_content().split()) for _, message in mailbox.messages]
    mailbox.messages.clear()
    return texts


def ending(site, status, unit="condor-ledger.service"):
    result = "exit-code" if status else "success"
    site.process(
        "alert", "--unit", unit, env={"SERVICE_RESULT": result, "EXIT_STATUS": str(status)}
    )


def test_a_problem_is_told_once_and_so_is_its_end(site):
    history = site.append("history", job(1))
    with smtp_server() as gone:
        configure(site, gone.port)
        site.cli("run")
        assert taken(gone) == []
    history.rename(site.folder / "elsewhere")
    assert "did not take the alert" in site.cli("run", status=1).err
    with smtp_server() as mailbox:
        configure(site, mailbox.port)
        site.cli("run", status=1)
        (text,) = taken(mailbox)
        assert "This needs attention: - ap failed" in text
        ending(site, 1)
        site.cli("alert")
        assert taken(mailbox) == []
        assert 'source_failed{source="ap"} 1' in (site.folder / "ledger.prom").read_text()

        (site.folder / "elsewhere").rename(history)
        site.cli("run")
        (text,) = taken(mailbox)
        assert text.startswith("This has cleared: - ap failed")
        ending(site, 2)
        ending(site, 0)
        failure, recovery = taken(mailbox)
        assert "failed with exit status 2" in failure
        assert "has cleared" in recovery


def test_metrics_that_cannot_be_written_need_attention(site):
    site.append("history", job(1))
    obstacle = site.write("exporter", "a file where the folder belongs")
    site.configure('sources.ap.history = "history"\nalerts.prometheus = "exporter/ledger.prom"')
    complaint = f"The metrics cannot be written to {obstacle}/ledger.prom"
    assert complaint in site.cli("run", status=1).err
    assert site.value("select count(*) from jobs") == 1
    obstacle.unlink()
    site.process("alert", umask=0o077)
    assert (obstacle / "ledger.prom").stat().st_mode & 0o777 == 0o644


def test_pledges_allocations_and_months(site):
    today = int(time.time()) // 86400 * 86400
    work = {"cores": 24, "ProjectName": "muons"}
    site.append(
        "history", job(99), *(job(n + 1, end=today - n * 86400 - 7200, **work) for n in range(31))
    )
    site.write("hosts.csv", "host,score\nwn1,10\n")
    site.write("pledges.csv", "vo,hepspec\nmuons,20\n")
    site.write("allocations.csv", "project,unit,amount\nmuons,core_hours,700\n")
    tables = (
        'pledges = "pledges.csv"\nallocations = "allocations.csv"\nbenchmarks.table = "hosts.csv"'
    )
    with smtp_server() as mailbox:
        configure(site, mailbox.port, tables)
        site.cli("run")
        site.cli("close", "2026-03", "--incomplete")
        site.cli("alert")
        first, second = taken(mailbox)
    # Each day delivers 240 of 480 HEPSPEC-hours.
    assert "the last 30 days delivered 50% of it" in first
    assert "700 core-hours to muons ran out" in first
    assert "2026-04 has not been closed" in second
    metrics = (site.folder / "ledger.prom").read_text()
    assert 'pledge_pace_ratio{vo="muons"} 0.5' in metrics
    for name in re.findall(
        r"condor_ledger_\w+", (ROOT / "deploy/prometheus/rules.yml").read_text()
    ):
        assert f"\n{name}" in metrics
