"""The demo's dashboard in Chromium."""

import csv
import io
import json

import pytest

from condor_ledger.periods import add_months, month_title, this_utc_month
from support.dashboard import browser_page, serving

MONTH = add_months(this_utc_month(), -1)


def test_from_the_years_total_to_one_jobs_arithmetic(demo):
    since = add_months(demo.value("select max(month) from usage_totals"), -11)
    year_hours = demo.value(f"select sum(core_hours) from jobs where month >= '{since}'")
    report = json.loads(next(demo.folder.glob("reports/*.json")).read_text())
    (atlas,) = (row for row in report["vos"] if row["vo"] == "atlas")
    with serving(demo.folder) as link, browser_page(1280) as page:
        page.goto(link)
        assert f"{year_hours:,.0f}" in page.inner_text(".tiles")
        page.wait_for_selector(".chart .bars")
        assert "token" not in page.url

        page.locator("#usage_by_party").get_by_role("link", name="atlas").click()
        page.wait_for_selector(".chart .bars")
        title = f"{month_title(MONTH)[:3]} {MONTH[:4]}"
        row = page.locator("#usage_by_period tr", has_text=title)
        assert f"{atlas['hepspec_hours']:,.0f}" in row.inner_text()
        assert "provisional" in row.inner_text()

        # The CSV and the SQL of a table give its numbers.
        with page.expect_download() as download:
            page.locator("#usage_by_period").get_by_role("link", name="CSV").click()
        rows = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
        (line,) = (each for each in rows if each["first_day"] == f"{MONTH}-01")
        assert float(line["hepspec_hours"]) == pytest.approx(atlas["hepspec_hours"])
        waste = demo.rows(page.text_content("#job_waste pre"))
        assert f"{waste[0][2]:,.0f}" in page.inner_text("#job_waste tbody tr")

        bar = page.locator(".chart .trace.bars .point path").nth(10)
        bar.hover(force=True)
        page.wait_for_selector(".hovertext")
        with page.expect_navigation():
            bar.click(force=True)
        assert "/jobs?" in page.url
        page.go_back()

        row.get_by_role("link", name=title).focus()
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert f"{atlas['jobs']:,}" in page.inner_text(".tiles")
        first = page.locator("#job_list tbody tr", has_text="succeeded").locator(".id a").first
        job_id = first.inner_text()
        first.click()
        page.wait_for_selector(".chart .bars")
        hours = demo.value(
            f"select arg_max(hepspec_hours, run_number) from job_runs where global_job_id = '{job_id}'"
        )
        assert f"= {hours:,.6f}".rstrip("0").rstrip(".") + " HEPSPEC-hours" in page.inner_text(
            "main"
        )
        assert "Its CE ad" in page.inner_text("main")
        page.get_by_role("link", name="The loads and ads").click()
        assert "This copy counts" in page.inner_text("main")

        # The farm reads only the chosen months' runs, and must agree with the whole view.
        page.goto(f"{link.partition('?')[0]}farm?from={MONTH}-01&to={MONTH}-28")
        shown = [row[3:] for row in demo.rows(page.text_content("#hardware_use pre"))]
        whole = demo.rows(f"""select sum(core_hours), sum(installed_core_hours) from utilisation
                              where month = '{MONTH}' group by generation order by 2 desc, generation""")
        assert whole and shown == [pytest.approx(row) for row in whole]
        assert page.faults == []


def test_back_restores_the_form_and_every_page_fits_a_phone(demo):
    with serving(demo.folder) as link, browser_page(360) as page:
        page.goto(link)
        base = link.partition("?")[0]
        page.goto(f"{base}usage?by=vo&vo=atlas")
        page.select_option("select[name=by]", "user")
        with page.expect_navigation():
            page.get_by_role("button", name="Show").click()
        assert "by=user" in page.url and "atlas" in page.inner_text(".chips")
        page.go_back()
        page.wait_for_function("() => document.querySelector('select[name=by]').value == 'vo'")
        assert page.inner_text("#usage_by_party th") == "VO"

        for path in ("", "usage", "jobs", "farm", "books", "reports", "project?project=Genomics"):
            page.goto(base + path)
            assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        balances = page.locator("#allocation_progress .scroll")
        assert balances.evaluate("box => box.scrollWidth <= box.clientWidth")
        assert page.faults == []
