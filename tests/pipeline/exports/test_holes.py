"""An export says when the books may lack jobs of its month."""

import re

from support.ads import NOON, history, job


def export(site, month="2026-03", status=0):
    return site.cli("export", "torque", month, "--out", "logs", status=status).err


def test_a_gap_needs_attention_in_its_month_until_it_is_accepted(site):
    site.configure('[sources.ap1]\nhistory = "history"\n')
    site.append("history", job(1, end=NOON - 30 * 86400), job(2))
    site.cli("run")
    site.write("history", history(job(9, end=NOON + 86400)))
    site.cli("run", status=1)
    assert "Gap" not in export(site, "2026-02")
    gap_id = re.search(r"Gap (\S+): .* may be missing", export(site, status=1))[1]
    site.cli("resolve", gap_id, "--note", "disk replaced")
    assert "It was accepted: disk replaced" in export(site)


def test_a_source_that_was_never_read_needs_attention(site):
    site.configure('[sources.ap2]\nhistory = "history"\n')
    site.load(job())
    assert "ap2 has not been read since 2026-04-01" in export(site, status=1)
    site.append("history", job(schedd="ap2"))
    site.cli("run")
    assert "ap2" not in export(site)


def test_tables_that_lag_behind_the_ledger_need_attention(site):
    site.load(job(1))
    manifest = site.warehouse / "derived/manifest.json"
    before = manifest.read_bytes()
    site.load(job(2))
    manifest.write_bytes(before)
    assert "changed since its tables were built" in export(site, status=1)


def test_a_ce_job_whose_routed_job_never_came_needs_attention(site):
    site.configure('[sources.ce1]\nkind = "ce"\nroutes_to = "ap1.example.org"\n')
    site.load(job(1, RoutedFromJobId="1.0", end=NOON - 86400))
    site.load(job(2, schedd="ce1", RoutedToJobId="2.0"), source="ce1", status=1)
    assert "No routed job has arrived for 1 CE job" in export(site, status=1)
