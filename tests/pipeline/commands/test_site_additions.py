"""The site's own columns and views, which can change nothing that is ours."""

import duckdb
import pytest

from support.ads import Raw, job


def test_a_site_column_is_read_from_the_billed_copy_alone(site):
    site.configure('[columns]\nracks = { attribute = "Racks", type = "integer" }\n')
    billed, ce_job = job(1, Racks=2), job(2, Racks=1.5, RoutedToJobId="9.0", LastRemoteHost=None)
    # The CE job has no routed job, which is an alarm.
    site.load(billed, ce_job, job(1, Racks=0.5, RemoteWallClockTime=1.0), status=1)
    site.load(billed, job(3, Racks=3))
    assert site.rows("select cluster_id, racks from jobs order by all") == [(1, 2), (3, 3)]
    assert site.value("select count(*) from ce_jobs") == 1
    assert site.value("select count(*) from unfit_values") == 0


def test_a_site_column_cannot_capture_one_of_our_names(site):
    names = ("user_name", "size", "cause", "origin", "finding", "x_hours", "day", "period_month")
    site.configure("[columns]\n" + "".join(f'{name} = "Foo"\n' for name in names))
    site.load(job(1, Foo="x y;z=1", ExitCode=1))
    assert site.row(f"select {', '.join(names)} from jobs") == ("x y;z=1",) * len(names)
    assert site.value("select size from queue_waits") == "single-core"
    assert site.value("select cause from waste") == "failed"
    assert site.value("select core_hours from usage_monthly") == 1
    site.cli("export", "torque", "2026-03", "--out", "logs")
    assert "user=alice " in (site.folder / "logs/20260310").read_text()
    site.cli("close", "2026-03")
    assert site.value("select core_hours from closings") == 1


def test_a_site_keeps_a_name_that_we_took_later(site):
    site.configure('views = "views"\n[columns]\naccounting_user = "Foo"\n')
    site.write("views/unfit_values.sql", "select 'theirs' as whose")
    site.load(job(1, Foo="theirs", AcctGroupUser="ours"))
    partitions = f"'{site.warehouse}/jobs/*/*.parquet'"
    for query in ("jobs", partitions):
        assert site.value(f"select accounting_user from {query}") == "theirs"
    assert site.value("from unfit_values") == "theirs"
    site.cli("verify")


# For each type: what values become, and the values that do not fit.
TYPED = {
    "integer": (
        {2: 2, 2.0 + 1: 3, "4": 4, 2**53 + 1: 2**53 + 1, Raw("1024 * CpusProvisioned"): 1024},
        [1.5, Raw("3 / 2.0"), "many", 1e30, Raw("{ 1, 2 }")],
    ),
    "number": ({1.5: 1.5, Raw("CpusProvisioned / 4.0"): 0.25, Raw("Missing"): None}, ["nan"]),
    "boolean": ({True: True, Raw("ClusterId > 99"): False}, ["perhaps"]),
    "text": (
        {Raw('strcat(Owner, "!")'): "alice!", 1.50: "1.5", Raw("{ 1 }"): "{ 1 }"}
        | {Raw('TARGET.Arch == "X86_64"'): 'TARGET.Arch == "X86_64"', Raw("undefined"): None},
        [],
    ),
}


def test_a_site_column_holds_the_evaluated_value_or_reports_that_it_cannot(site):
    columns = (f'own_{kind} = {{ attribute = "Own_{kind}", type = "{kind}" }}\n' for kind in TYPED)
    site.configure(f'[columns]\nother = "Owner"\n{"".join(columns)}')
    told = site.load(
        *(
            job(n, schedd=kind, **{f"Own_{kind}": value})
            for kind, (fitting, unfit) in TYPED.items()
            for n, value in enumerate([*fitting, *unfit, None])
        )
    ).err
    assert "see the view unfit_values" in told
    for kind, (fitting, unfit) in TYPED.items():
        its = f"where global_job_id like '{kind}.%'"
        values = site.rows(f"select own_{kind}, other from jobs {its} order by cluster_id")
        assert values == [
            (each, "alice") for each in [*fitting.values(), *[None] * (len(unfit) + 1)]
        ]
        assert site.value(f"select count(*) from unfit_values {its}") == len(unfit)


def test_a_file_that_a_site_view_reads_is_found_from_any_folder(site, tmp_path, monkeypatch):
    site.configure('views = "views"\n')
    for name in ("lists/é.csv", "top.csv"):
        site.write(name, "owner,faculty\nalice,Science\n")
    sources = {
        "bare": "'lists/é.csv' as l",
        "called": "read_csv('lists/é.csv')",
        "listed": "read_csv(['lists/*.csv'])",
        "unquoted": "top.csv",
    }
    for view, source in sources.items():
        query = f"select '--' as x, faculty from jobs join {source} using (owner)"
        site.write(f"views/{view}.sql", f"-- Über.\ncreate or replace view {view} as {query}")
    site.load(job(1))
    monkeypatch.chdir(tmp_path)
    with duckdb.connect(site.warehouse / "ledger.duckdb", read_only=True) as catalog:
        for view in sources:
            assert site.rows(f"from {view}") == [("--", "Science")]
            assert catalog.sql(f"from {view}").fetchall() == [("--", "Science")]


@pytest.mark.parametrize(
    "query",
    [
        "select '--' as x, count(*) from jobs",
        "select 'read_parquet(' as x, count(*) from JOBS",
        "from (select '--') join (select count(*) from query_table('jo' || 'bs')) on true",
        "pivot (select '--' as x, owner from jobs) on owner",
    ],
)
def test_a_query_finds_its_views_however_it_is_written(one_job, query):
    assert one_job.row(query)[1] == 1
