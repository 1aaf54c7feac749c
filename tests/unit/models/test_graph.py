"""The files under sql/ form a graph that can be run."""

import re
import shutil
from unittest import mock

import pytest

from condor_ledger import hook
from condor_ledger.catalog.stored import JOBS_WITH_SITE_COLUMNS
from condor_ledger.config.model import Limits
from condor_ledger.resources import SQL_FOLDER
from condor_ledger.sqlmodels.columns import measures, stored_tables, types_in
from condor_ledger.sqlmodels.files import leading_comment, read_inputs, read_macros
from condor_ledger.sqlmodels.graph import (
    BUILD,
    LOAD,
    PAGES,
    QUERIES,
    QUEUE,
    daily_tables,
    queue_tables,
    single_marts,
    stored_inputs,
    stored_types,
    total_tables,
)
from condor_ledger.sqlmodels.parsing import references_in
from condor_ledger.storage.database import arrow_schema
from condor_ledger.storage.manifest import Manifest
from condor_ledger.transform.session import BuildSession
from condor_ledger.transform.totals import Summing
from support.ads import NOON, job
from support.models import build_session, rows_of
from support.site import ROOT, Site

GRAPHS = [LOAD, BUILD, QUEUE, QUERIES, PAGES]
STORED = {*stored_tables(), *stored_inputs(), "ads", "rejects", "loads"}


@pytest.mark.parametrize("graph", GRAPHS, ids=lambda graph: graph.name)
def test_every_name_is_a_model_an_input_or_a_scan_and_there_is_no_cycle(graph):
    stored = [f"stored.{name}" for name in (*STORED, JOBS_WITH_SITE_COLUMNS) if graph in GRAPHS[3:]]
    declared = [*graph.models, *graph.inputs, *graph.scans, *stored]
    assert len(declared) == len(set(declared))
    used = {name for name in graph.upstream(graph.models) if not name.endswith("()")}
    assert used - set(declared) == set()
    assert {
        name for name, given in read_inputs()[graph.name].items() if not given.is_stored
    } <= used


def test_history_and_the_queues_each_feed_all_that_the_rules_declare():
    fed = {name for name, given in read_inputs()["build"].items() if given.is_fed}
    for graph in (BUILD, QUEUE):
        feeders = {name for name, model in graph.models.items() if "feeds" in model.tags}
        assert feeders <= fed <= feeders | graph.scans.keys()
    files = [model.path.stem for model in {*BUILD.models.values(), *QUEUE.models.values()}]
    assert len(files) == len(set(files))


def test_each_model_gives_the_columns_that_its_table_declares(site):
    def differing(session, names):
        for name in names:
            schema = session.connection.sql(session.query(name)).limit(0).to_arrow_table().schema
            found = [(field.name, field.type) for field in schema if field.name != "site_values"]
            if found != [(field.name, field.type) for field in arrow_schema(stored_types(name))]:
                yield name

    with build_session(site) as session:
        assert list(differing(session, [*daily_tables(), *single_marts()])) == []
        with BuildSession(session.warehouse, session.rules, session.index, graph=QUEUE) as queues:
            assert list(differing(queues, queue_tables())) == []
        with Summing(session.warehouse, Manifest(), Limits()) as summing:
            summing.list_days([])
            assert list(differing(summing, total_tables())) == []


def test_every_file_is_one_select_that_states_its_grain():
    models = {model.path: model for graph in GRAPHS for model in graph.models.values()}
    assert {p for p in SQL_FOLDER.rglob("*.sql") if p.parent.name != "macros"} == set(models)
    for path, model in models.items():
        assert re.match("One row|error: |warning: ", leading_comment(model.text)), path
        assert references_in(model.text).statements == 1, path
        assert not re.search(r"getvariable|query_table|\$[a-z]", model.text), path


def test_every_macro_is_used():
    used = {name for graph in GRAPHS for name in graph.upstream(graph.models)}
    used |= set(BUILD.upstream(["site_attribute()", "typed_number()"]))
    assert {name for name in read_macros() if f"{name}()" not in used} == set()


@pytest.mark.parametrize(
    ("sql", "relations"),
    [
        ("select '--' as x, 'from b' from a -- join c", {"a"}),
        ('with b as (from a) select (select 1 from "C") from b, main.d', {"a", "c", "d"}),
        ("with a as (from a) from a join stored.a using (x)", {"a", "stored.a"}),
        ("from (with b as (select 1) from b), b", {"b"}),
        ("describe a", {"a"}),
    ],
)
def test_edges_come_from_the_parser(sql, relations):
    assert references_in(sql).relations == relations


def test_each_model_keeps_its_unique_key_on_the_demo(demo, tmp_path):
    site = Site(shutil.copytree(demo.folder, tmp_path / "demo"))
    with build_session(site) as session:
        session.supply_values("batch_days", session.column("job_days"))
        assert len(session.table("jobs")) > 29_000
        for name, model in BUILD.models.items():
            if key := model.columns_in("unique"):
                assert session.repeated_keys(name, key).to_pylist()[:1] == [], name


def test_a_skipped_model_declares_columns_that_it_really_has(site):
    declared = {name: m.tags["columns"] for name, m in BUILD.models.items() if "columns" in m.tags}
    assert "ce_links" in declared
    with build_session(site) as session, mock.patch.object(session, "_skips", lambda _: False):
        for name, columns in declared.items():
            stated = arrow_schema(types_in(columns))
            assert session.table(name).select(stated.names).schema == stated, name


def test_freeing_keeps_what_is_still_read_and_that_still_goes_with_its_inputs(site):
    site.load(job(1, end=NOON), job(2, end=NOON + 600))
    with build_session(site) as session:

        def tables():
            return {name for (name,) in session.connection.sql("show tables").fetchall()}

        session.supply_values("batch_days", session.column("job_days"))
        session.create(["job_runs"])
        dead, read = {"job_copies", "runs"}, {"final_ads", "scored_runs", "batch_days", "files"}
        assert dead | read <= tables()
        session.free("outside_slice", ["job_runs"])
        assert tables() & (dead | read) == read
        assert len(session.table("job_runs")) == 2
        session.supply_row("outside_slice", first_unix=NOON + 1, end_unix=NOON + 601)
        assert len(session.table("job_runs")) == 1


def test_the_list_of_measures_is_what_the_runs_have(site):
    with build_session(site) as session:
        columns = session.table("measured_runs").column_names
    assert [name for name in columns if name.endswith("_hours")] == measures()


def test_the_hook_scores_a_machine_as_the_models_do(site):
    """The hook stands alone, so it repeats the list. Each attribute wins once those before it go."""
    known = rows_of(site, "score_attributes", "priority, attribute, nested_key, measure")
    known = [row for row in known if row[3] != "ratio"]
    divisors = {"per_core": 1, "si2k": 250, "per_pilot": 4, "per_hardware": 16}
    for first, (priority, _, _, measure) in enumerate(known):
        nested = "; ".join(f"{key} = {1000 * n}" for n, _, key, _ in known[first:] if key)
        flat = [f"{name} = {1000 * n}" for n, name, key, _ in known[first:] if not key]
        ad = "\n".join(["Cpus = 4", "TotalCpus = 16", f"ApelSpecs = [ {nested} ]", *flat])
        assert hook._machine_lines(ad) == [
            f"LedgerHookScore = {1000 * priority / divisors[measure]}"
        ]


def test_python_holds_no_rule_in_sql():
    """Only the modules that open files, or report on rows of any table, write a SELECT."""
    package = ROOT / "etl/condor_ledger"
    writers = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if re.search(r"""["']\s*select """, path.read_text())
    }
    assert {name for name in writers if not name.startswith(("commands/", "sqlmodels/"))} == {
        "catalog/file.py",
        "catalog/month_comparisons.py",
        "catalog/queries.py",
        "catalog/stored.py",
        "catalog/views.py",
        "exports/database.py",
        "ledger/closing_digests.py",
        "ledger/reader.py",
        "pipeline/verifying.py",
        "storage/database.py",
        "transform/pricing.py",
        "web/access.py",
        "web/choice.py",
    }


def test_the_rules_add_fractions_in_a_fixed_order():
    """Otherwise the last bits follow the batches, and `verify` fails on sound books."""
    sums = [
        (name, found)
        for layer in ("evidence", "scores", "usage")
        for name, model in BUILD.layer(layer).items()
        for found in re.findall(
            r"\bsum\([^()]*(?:cpu_seconds|run_seconds|_hours)[^()]*\)", model.text
        )
    ]
    assert sums
    assert [each for each in sums if "order by" not in each[1]] == []
