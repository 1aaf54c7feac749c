"""`sql`, `explain`, the site's own views and columns, and manners in a terminal."""

import csv
import io
import json
import os
import pty
import subprocess
import sys

import duckdb
import pytest

import condor_ledger
from support.ads import Raw, at, history, job
from support.site import COMMAND

HOSTILE = "=1+1 \x1b[31m[red] '); drop view jobs; -- ../ü"


def test_a_window_function_sees_only_the_chosen_month(site):
    site.load(job(1), job(2, cores=3), job(3, cores=8, end=at("2026-04-10 12:00")))
    query = """select core_hours / sum(core_hours) over (partition by owner) as share
               from jobs where month = '2026-03' order by share"""
    assert site.process("sql", query, "--format", "csv").out.split() == ["share", "0.25", "0.75"]
    assert condor_ledger.connect(site.warehouse).sql(query).fetchall() == [(0.25,), (0.75,)]
    with duckdb.connect(site.warehouse / "ledger.duckdb", read_only=True) as bare:
        assert bare.sql(query).fetchall() == [(0.25,), (0.75,)]


def test_job_text_stays_text_in_every_format(site):
    site.load(job(ProjectName=HOSTILE, Owner=HOSTILE, LastRemoteHost=HOSTILE))
    query = "select project, -1 as number, ended_at from jobs"
    (row,) = json.loads(site.cli("sql", query, "--format", "json").out)
    assert row == {"project": HOSTILE, "number": -1, "ended_at": "2026-03-10T12:00:00Z"}
    shown = HOSTILE.replace("\x1b", "\\x1b")
    (cells,) = csv.DictReader(io.StringIO(site.cli("sql", query, "--format", "csv").out))
    assert (cells["project"], cells["number"]) == ("'" + shown, "-1")
    for command in (["sql", query], ["explain", "1.0"], ["status"]):
        out = site.cli(*command).out
        assert shown in out
        assert "\x1b" not in out


def test_wrong_queries_get_a_message(site, one_job):
    assert "There is no warehouse" in site.cli("sql", "select 1", status=2).err
    assert "usage_monthly" in one_job.cli("sql", "select * from job", status=2).err
    assert "syntax error" in one_job.cli("sql", "selec 1", status=2).err
    assert one_job.cli("sql", "from jobs where false", "--format", "json").out == "[]\n"


def test_a_query_can_come_from_a_pipe_and_a_pipe_can_close_early(one_job):
    assert (
        one_job.process("sql", "-f", "csv", input=b"\xef\xbb\xbfselect owner\r\nfrom JOBS;").out
        == "owner\nalice\n"
    )
    script = '"$0" sql -f csv "from range(1000000)" | head -1; "$0" sql "from range(5000)" | true'
    done = subprocess.run(
        ["sh", "-c", script, COMMAND], cwd=one_job.folder, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("range\n", "")


def in_terminal(site, *arguments, **variables):
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env = os.environ | {"TERM": "xterm", "COLUMNS": "200"} | variables
    with (
        subprocess.Popen([COMMAND, *arguments], cwd=site.folder, env=env, **streams),
        open(ours, "rb", 0) as screen,
    ):
        os.close(theirs)
        shown = b""
        try:
            while chunk := screen.read(4096):
                shown += chunk
        except OSError:
            return shown.decode()


def test_a_terminal_gets_bars_and_the_list_of_views_and_a_log_gets_lines(recorded):
    assert "━" in in_terminal(recorded, "run")
    assert "\x1b[3" not in in_terminal(recorded, "run", "--source", "x", NO_COLOR="1")
    listing = in_terminal(recorded, "sql")
    assert "usage_daily" in listing
    assert f"duckdb -readonly {recorded.warehouse}/ledger.duckdb" in listing
    log = recorded.process("run").err
    assert "ap1: done, 0 records\n" in log
    assert "\x1b" not in log


def test_a_command_works_with_its_output_closed(site):
    site.write("history", history(job(1)))
    site.configure("")
    site.process("import", "history", preexec_fn=lambda: os.closerange(1, 3))
    assert site.value("select count(*) from jobs") == 1


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["hook", "--help"]])
def test_help_loads_no_heavy_library(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "condor_ledger", *arguments],
        capture_output=True,
        text=True,
    )
    assert "condor-ledger" in done.stdout
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not loaded & {"duckdb", "pyarrow", "numpy", "htcondor2", "typst"}


def test_any_attribute_can_be_read_or_promoted_for_past_jobs(site):
    site.load(
        job(1, Datacentre='hall "A"', Racks=3, Sum=Raw("1 + 1")),
        job(2, XDatacentre="no", Racks=Raw("undefined")),
    )
    assert site.rows(
        "select ad_attr(ad, 'datacentre'), ad_attr(ad, 'Sum'), ad_attr(ad, '.*') from ads order by all"
    ) == [('hall "A"', "1 + 1", None), (None, None, None)]
    site.configure(
        '[columns]\nhall = "Datacentre"\nracks = { attribute = "Racks", type = "integer" }\n'
    )
    site.cli("rebuild")
    assert site.by_cluster("hall, racks") == {1: ('hall "A"', 3), 2: (None, None)}
    site.cli("verify")


def test_a_sites_own_views_may_build_on_each_other_and_a_broken_one_stops_nothing(site):
    site.configure('views = "views"\n')
    site.write("views/a_top.sql", "-- The top owner.\nselect max(owner) as owner from z_owners;\n")
    site.write("views/z_owners.sql", "create view z_owners as select owner from jobs")
    site.write("views/broken.sql", "select nothing from jobs")
    assert "broken.sql is left out" in site.load(job(), status=1).err
    assert site.value("from a_top") == "alice"
    assert (
        site.value("select comment from duckdb_views() where view_name = 'a_top'")
        == "The top owner."
    )


def test_explain_traces_a_job_by_any_of_its_ids(recorded):
    recorded.configure(
        recorded.config.read_text().replace(
            "[sources.ap1]", '[sources.ap1]\nepochs = "ap1/epoch_history"'
        )
    )
    recorded.cli("run")
    moved = recorded.cli("explain", "ap1.example.org#12.0#1798199703").out
    for part in (
        "ap1:1",
        "per_job_dir",
        "1. wn1.example.org",
        "ApelSpecs.HEPSPEC",
        "5 s x 1 core x 10 / 3600",
        "13 s x 1 core x 20 / 3600",
        f"Total: {310 / 3600:.6f} HEPSPEC-hours",
    ):
        assert part in moved
    both = recorded.cli("explain", "12.0").out
    assert (both.count("Total:"), both.count("estimated")) == (2, 1)
    rerouted = recorded.cli("explain", "ce1.example.org#3.0#1798199826").out
    assert "Job ap1.example.org#18.0" in rerouted
    assert "Job ap1.example.org#19.0" in rerouted
    assert "the host table, line 2" in recorded.cli("explain", "17.0").out
    assert "nothing is billed" in recorded.cli("explain", "4.0").out
    assert "No job '999.0'" in recorded.cli("explain", "999.0", status=2).err


@pytest.mark.parametrize(
    "query",
    [
        "from usage_monthly where month >= '2026-03-01'",
        "from jobs as j where '2026-03-01' <= j.month -- March",
        "from charges where month between '2026-01' and '2026-03-31'",
        "from jobs where \"month\" not in ('2026-02', '2026-3')",
        "from jobs where month::varchar >= ('2026-03-01') and true",
        "from jobs where month >= strftime(date '2026-03-31' - interval 30 day, '%Y-%m-%d')",
        "from jobs where date_trunc('month', date '2026-03-09')::varchar <= month",
        "select vo from jobs group by vo having max(month) >= '2026-03-01'",
        "select month as m from jobs where m >= '2026-03-01'",
        "from holes where first_month = date '2026-03-01'",
        "select 'é'; pivot (from jobs where month /* on */ > '2026/03/01') on vo",
        "select strftime(ended_at, '%Y-%m') as month from jobs group by all having month >= '2026-03-01'",
    ],
)
def test_a_month_is_not_compared_with_a_day(one_job, query):
    one_job.cli("sql", "select 1")
    refused = one_job.cli("sql", query, status=2)
    assert ("as in month >= '2026-03'" in refused.err, refused.out) == (True, "")


def test_a_month_is_not_compared_with_other_text(one_job):
    for test in ("<= '2026'", ">= '03/01/2026'", "= '03'", "in ('March')", ">= '202603'"):
        assert "wrong answer" in one_job.cli("sql", f"from jobs where month {test}", status=2).err
    for query in (
        "select count(*) from jobs where month >= '2026' and month < '2027' and owner = 'alice'",
        "select count(*) from jobs where month in ('2026-03') or month = strftime(today(), '%Y-%m')",
        "select count(*) from (select monthname(ended_at) as month from jobs) where month = 'March'",
    ):
        assert one_job.cli("sql", query, "--format", "csv").out.split()[1] == "1"


def test_a_month_that_is_a_date_is_compared_with_a_day(one_job):
    for month in ("date_trunc('month', ended_at)", "strftime(ended_at, '%Y-%m-01')"):
        query = f"-- March\nfrom (select {month} as month from jobs) where month >= '2026-03-01'"
        assert "2026-03-01" in one_job.cli("sql", query).out
    query = "select count(*) from jobs where month >= '2026-03' and ended_at >= '2026-03-01'"
    assert one_job.cli("sql", query, "--format", "csv").out.split()[1] == "1"
    error = one_job.cli("sql", "from jobs where month > current_date", status=2).err
    assert "strftime(DAY, '%Y-%m')" in error


def test_sql_lists_the_views_and_describes_one(one_job):
    listed = [row["view"] for row in json.loads(one_job.cli("sql", "views", "-f", "json").out)]
    assert listed[:2] == ["jobs", "job_runs"]
    assert sorted(listed) == [name for (name,) in one_job.rows("show tables")]
    assert "Do not average utilisation" in one_job.cli("sql", "views").out
    columns = json.loads(one_job.cli("sql", "Jobs", "-f", "json").out)
    assert [row["column"] for row in columns] == [row[0] for row in one_job.rows("describe jobs")]
    assert all(row["meaning"] for row in columns)
    assert "Did you mean jobs?" in one_job.cli("sql", "jbos", status=2).err
