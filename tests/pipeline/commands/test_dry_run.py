"""A dry run says what the real one then does."""

from unittest import mock

import pytest

from condor_ledger.pipeline import building
from condor_ledger.pipeline.preview import preview
from support.ads import at, job
from support.apel import Server, routed

SETTINGS = """site = "T2"
rates = "rates.csv"
benchmarks.table = "hosts.csv"
sources.ap.history = "history"
apel = {outgoing = "spool", layout = "dirq", nightly = true, since = "2026-03"}
[[mapping]]
owner = "bob"
project = "%s"
"""
QUERIES = {
    "usage": "select month, vo, project, sum(jobs), sum(core_hours), sum(hepspec_hours) "
    "from usage_monthly group by all",
    "adjustments": "select month, cause, sum(jobs), sum(core_hours), sum(hepspec_hours) "
    "from adjustments group by all",
    "charges": "select month, project, sum(amount) from charges group by all",
}


def files(site):
    return {path: path.read_bytes() for path in site.folder.rglob("*") if path.is_file()}


def changes(before, after):
    sums = {}
    for sign, rows in ((-1, before), (1, after)):
        for row in rows:
            key = tuple(cell for cell in row if isinstance(cell, str | None))
            earlier = sums.get(key, [0] * len(row))
            sums[key] = [a + sign * b for a, b in zip(earlier, row[len(key) :], strict=False)]
    return {(*key, *figures) for key, figures in sums.items() if any(figures)}


def test_it_writes_nothing_and_equals_the_real_run(site):
    site.write("hosts.csv", "host,score\nwn1,10\nwn2,10\n")
    site.write("rates.csv", "resource,rate\ncore_hours,2\n")
    site.configure(SETTINGS % "old")
    april = at("2026-04-10 12:00")
    site.append(
        "history", routed(1, cores=8), job(2, Owner="bob"), routed(3, end=april, host="wn2")
    )
    site.approved("run")
    site.cli("run")
    site.cli("close", "2026-03")
    (server := Server(site.folder / "spool")).collect()
    assert "No figure would change" in site.cli("run", "--dry-run").out

    site.write("hosts.csv", "host,score\nwn1,12\nwn2,10\n")
    site.write("rates.csv", "resource,rate\ncore_hours,3\n")
    site.configure(SETTINGS % "new")
    history = (site.folder / "history").rename(site.folder / "elsewhere")
    untouched = files(site)
    shown = site.cli("run", "--dry-run").out
    assert "+16.00" in shown and "held until it is approved: 2026-03, 2026-04." in shown
    found = preview(site.open())
    assert files(site) == untouched

    history.rename(site.folder / "history")
    before = {name: site.rows(query) for name, query in QUERIES.items()}
    site.approved("run")
    site.cli("run")
    for name, query in QUERIES.items():
        foretold = {tuple(row.values()) for row in getattr(found, name)}
        assert foretold == changes(before[name], site.rows(query)) != set()
    (state,) = found.to_republish
    assert (state.month, state.hepspec_hours) == ("2026-03", pytest.approx(16))
    assert server.collect() == {3}


def test_it_does_not_apply_the_change_by_finishing_an_erasure(site):
    settings = 'benchmarks.table = "hosts.csv"\nsources.ap.history = "history"\n'
    site.configure(settings)
    site.write("hosts.csv", "host,score\nwn1,10\n")
    site.append("history", job(1, Owner="bob"))
    site.cli("run")
    killed = mock.patch.object(building, "end_erasure", side_effect=SystemExit(9))
    with killed:
        site.cli("forget", "bob", "--yes", status=9)

    site.write("hosts.csv", "host,score\nwn1,12\n")
    untouched = files(site)
    assert "An erasure is unfinished" in site.cli("run", "--dry-run", status=1).err
    assert files(site) == untouched

    site.write("hosts.csv", "host,score\nwn1,10\n")
    site.cli("status")
    site.write("hosts.csv", "host,score\nwn1,12\n")
    assert "+2.00" in site.cli("run", "--dry-run").out
