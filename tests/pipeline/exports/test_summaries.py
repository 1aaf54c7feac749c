"""Other systems' monthly totals: reading their files, and opening balances."""

import csv
import gzip
import io
import json

import pytest

from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.sources.summaries.reading import read_totals
from support.ads import at
from support.apel import COLUMNS, HOST, portal_json, portal_row, routed

ROWS = [portal_row("2026-01", "ATLAS", 4, 800.5), portal_row("2026-01", "CMS", 1, 9, site="T3")]
DUMP = (
    "Site\tMonth\tYear\tVO\tSubmitHost\tServiceLevelType\tServiceLevel\tProcessors\tWallDuration\t"
    f"CpuDuration\tNumberOfJobs\nT2\t1\t2026\tatlas\t{HOST}\tSi2k\t2500.000\t0\t288180\tNULL\t4\n"
)
MESSAGE = (
    f"APEL-normalised-summary-message: v0.4\nSite: T2\nMonth: 1\nYear: 2026\nVO: atlas\n"
    f"SubmitHost: {HOST}\nProcessors: 2\nWallDuration: 144090\nCpuDuration: 0\n"
    "NormalisedWallDuration: {HEPscore23: 1440900}\nNumberOfJobs: 4\n%%\n"
)


def as_csv(header, rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([header, *rows])
    return text.getvalue()


def values_first(text):
    return json.dumps(json.loads(text, object_pairs_hook=lambda pairs: dict(reversed(pairs))))


def totals(site, content):
    found = read_totals(Config(site="t2"), site.write("file", content)).totals
    return {key[:3]: figures for key, figures in found.items()}


@pytest.mark.parametrize(
    "content",
    [
        portal_json(ROWS),
        gzip.compress(portal_json(ROWS).encode()),
        portal_json(ROWS).replace("number_of_jobs", "job_count").encode("utf-16"),
        as_csv(COLUMNS, ROWS).encode("utf-8-sig"),
        as_csv(["name", *COLUMNS], [["x", at("2026-01-01") * 10**9, *row[1:]] for row in ROWS]),
        as_csv(COLUMNS, ROWS, delimiter=";").replace("800.5", "800,5"),
        as_csv(COLUMNS, ROWS).replace("2026-01-01T00:00:00Z", "2025-12-31T19:00:00-05:00"),
        DUMP,
        MESSAGE.replace("{HEPscore23: 1440900}", "{si2k: 1, HEPSPEC: 2, HEPscore23: 1440900}"),
        MESSAGE.replace("{HEPscore23: 1440900}", "{Si2k: 1, hepspec: 1440900}"),
        MESSAGE.replace("{HEPscore23: 1440900}", f"{{SI2K: {1440900 * 250}}}"),
        values_first(portal_json(ROWS)),
        MESSAGE.replace("NumberOfJobs: 4", "NumberOfJobs: 3") + MESSAGE,
    ],
    ids=lambda _: "",
)
def test_every_layout_gives_the_same_totals(site, content):
    assert totals(site, content) == {
        ("2026-01", "atlas", HOST): pytest.approx([4, 80.05, 0, 800.5])
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[{"id": "atlas", "2026-01": 5}]', "no layout"),
        ("<html>Sign in</html>", "no layout"),
        ("", "no layout"),
        ("APEL-individual-job-message: v0.3\nSite: T2\n%%\n", "no layout"),
        (portal_json(ROWS)[:-30], "cannot be read"),
        (MESSAGE[:-3], "cut short"),
        ("\n" + DUMP.replace("288180", "n/a"), "n/a.*line 3"),
        (MESSAGE + MESSAGE.replace("144090\n", "n/a\n"), "n/a.*line 24"),
        (portal_json([portal_row("2026-01", "cms", 1, -5)]), "cannot be a total"),
        (portal_json(ROWS[1:]), "no row for the site"),
    ],
    ids=lambda _: "",
)
def test_other_files_are_refused(site, content, cause):
    with pytest.raises(UsageError, match=cause):
        totals(site, content)


def test_opening_balances_fill_the_past_and_nothing_else(grid):
    grid.write("pledges.csv", "vo,hepspec\natlas,1\n")
    settings = 'pledges = "pledges.csv"\nreports.pledge_year_start_month = 1\n'
    grid.configure(settings + grid.config.read_text())
    grid.load(routed(cores=8))
    months = [f"2025-{n:02d}" for n in range(3, 13)] + ["2026-01", "2026-02", "2026-03"]
    grid.write("portal.json", portal_json([portal_row(m, "ATLAS", 2, 310) for m in months]))
    assert "jobs of their own in 1 month" in grid.cli("import", "--summaries", "portal.json").err
    grid.cli("import", "--summaries", grid.write("dump.tsv", DUMP))
    sums = "select count(*), sum(hepspec_hours) from opening_balances"
    assert grid.row(sums) == (12, 11 * 310 + 800.5)
    assert grid.value("select sum(jobs) from usage_monthly") == 1

    grid.cli("report", "2026-03")
    report = json.loads((grid.folder / "reports/T2-2026-03.json").read_text())
    assert report["total"]["hepspec_hours"] == 100
    assert [m["hepspec_hours"] for m in report["trend"]] == pytest.approx(
        [310] * 9 + [800.5, 310, 100]
    )
    assert report["last_year"]["hepspec_hours"] == pytest.approx(310)
    year = report["pledges_year_to_date"]["total"]
    assert year["delivered_hepspec_hours"] == pytest.approx(800.5 + 310 + 100)
    assert "February 2026 (imported)" in (grid.folder / "reports/T2-2026-03.html").read_text()
    grid.cli("report", "2026-Q1")
    page = " ".join((grid.folder / "reports/T2-2026-Q1.html").read_text().split())
    assert f"{(800.5 + 310 + 100) / (3 * 310) - 1:.1%} above that of October to December" in page
    assert "no jobs" in grid.cli("export", "apel", "2026-02", "--out", "out", status=1).err

    grid.cli("void", "opening/balances:2")
    assert grid.row(sums) == (12, 12 * 310)
    grid.cli("verify")
