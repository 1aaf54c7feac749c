"""Given rows, expected rows, for the models that hold rules."""

from datetime import date, datetime

from support.models import rows_of

DAY = 86_400


def test_copy_verdicts(site):
    def copy(number, job, wall, **more):
        named = {"global_job_id": f"ap#{job}.0#1", "load_id": "a:1", "ad_hash": number}
        return named | {"wall_seconds": wall, "is_routed": False, "is_incoming": False} | more

    copies = [
        *(copy(1, 1, 10), copy(2, 1, 20)),
        *(copy(3, 2, 5, attribute_count=90), copy(4, 2, 5, attribute_count=9)),
        # A CE job and its routed job share an id, and a bare export follows the CE job.
        *(copy(5, 3, 5, is_incoming=True), copy(6, 3, 5, is_routed=True), copy(7, 3, 9)),
        # The only copy of a batch job needs no verdict, and that of a CE job has one.
        *(copy(8, 4, 5), copy(9, 5, 5, is_incoming=True)),
        # One copy that is listed twice is not outranked by itself.
        *(copy(10, 6, 5, is_incoming=True), copy(10, 6, 5, is_incoming=True)),
    ]
    columns = "ad_hash, is_counted, is_incoming"
    assert rows_of(site, "copy_verdicts", columns, job_copies=copies) == [
        (1, False, False),
        (2, True, False),
        (3, True, False),
        (4, False, False),
        (5, False, True),
        (6, True, False),
        (7, True, True),
        (9, True, True),
        (10, True, True),
    ]


def test_ce_routes(site):
    given = {
        "configured_ces": [
            {"source": "new", "schedd": "ce.a", "routes_to": ["AP1"]},
            {"source": "plain", "schedd": "ce.b", "routes_to": [], "router": "r"},
        ],
        "loads": [
            {"source": name, "source_kind": "ce", "is_voided": False, "started_date": 1}
            | {"schedd": schedd, "routes_to": ["ap9"]}
            for name, schedd in (("renamed", "ce.a"), ("retired", "ce.c"))
        ],
        "files": [{"source": "retired", "is_voided": False, "last_record_date": 77}],
    }
    assert rows_of(site, "ce_routes", "ce, schedd, router, retired_unix", **given) == [
        ("new", "ap1", None, None),
        ("plain", "ce.b", "r", None),
        ("retired", "ap9", None, 77),
    ]


def test_ce_links(site):
    routed = [
        {"ad_hash": n, "schedd": "ap1", "routed_from_job_id": "5.0", "queued_unix": queued}
        for n, queued in enumerate([699, 700, 2300, 2301])
    ]
    incoming = {"global_job_id": "ce#5.0#1000", "cluster_id": 5, "proc_id": 0, "ce": "ce"}
    incoming |= {"queued_unix": 1000, "record_date": 2000, "is_in_slice": False}
    assert rows_of(
        site,
        "ce_links",
        "ad_hash, ce, ce_job_id is not null",
        final_ads=routed,
        incoming_ads=[incoming],
        ce_routes=[{"ce": "ce", "schedd": "ap1"}],
    ) == [(0, "ce", False), (1, "ce", True), (2, "ce", True), (3, "ce", False)]


def test_attributions(site):
    site.write("map", "* mapped /cms/Role=pilot\n")
    site.configure('vo_map = "map"\n[[mapping]]\nowner = "*"\nvo = "local"\n')
    groups = [
        {
            "credential_id": 1,
            "owner": "mapped",
            "proxy_fqan": "/atlas/uk/Role=prod/Capability=NULL",
        },
        {"credential_id": 2, "owner": "mapped", "proxy_vo": "lhcb"},
        {"credential_id": 3, "owner": "other", "proxy_vo": "lhcb"},
        {"credential_id": 4, "owner": "other"},
    ]
    groups = [group | {"schedd": "ap1"} for group in groups]
    columns = "credential_id, vo, vo_group, vo_role"
    assert rows_of(site, "attributions", columns, credential_groups=groups) == [
        (1, "atlas", "/atlas/uk", "Role=prod"),
        (2, "cms", "/cms", "Role=pilot"),
        (3, "lhcb", None, None),
        (4, "local", None, None),
    ]


def test_ad_scores(site):
    site.configure('[benchmarks]\nreference = 10\nper_slot_attributes = "HS06"\n')
    texts = [
        "MachineAttrApelSpecs0 = [ SI2K = 2500; HEPscore23 = 14 ]",
        "MachineAttrApelSpecs0 = [ SI2K = 2500 ]\nMachineAttrHEPSPEC060 = 3",
        "MachineAttrHS060 = 48",
        'MATCH_EXP_ApelScaling = "1.5"',
        "MachineAttrHEPSPEC060 = 10001",
    ]
    sets = [{"attributes_id": n, "attributes": t, "slot_cores": 4} for n, t in enumerate(texts)]
    assert rows_of(site, "ad_scores", "attributes_id, score, origin", attribute_sets=sets) == [
        (0, 14, "ApelSpecs.HEPscore23"),
        (1, 10, "ApelSpecs.SI2K"),
        (2, 12, "HS06"),
        (3, 15, "ApelScaling"),
    ]


def test_table_scores(site):
    rows = "*,,1,\nwn*,,2,\nwn1,,3,\nwn1.a.org,,4,2026-03-02\n,EPYC,5,\n"
    site.write("hosts.csv", f"host,cpu_model,score,valid_from\n{rows}")
    site.configure('[benchmarks]\ntable = "hosts.csv"\n')
    places = [("gpu", None, 1), ("new", "epyc", 1), ("wn1", None, 1), ("wn1", None, 2)]
    runs = [
        {"host": f"{host}.a.org", "cpu_model": model, "end_day": date(2026, 3, day)}
        | {"is_offsite": is_offsite}
        for host, model, day in (*places, ("wn2", "EPYC", 1))
        for is_offsite in (False, True)
    ]
    scores = rows_of(site, "table_scores", "is_offsite, host, end_day, score", run_evidence=runs)
    assert [row[3] for row in scores if not row[0]] == [1, 5, 3, 4, 2]
    assert [row[3] for row in scores if row[0]] == [1, 5, 2, 4, 2]


def test_job_usage(site):
    run = {"ad_hash": 1, "nodes": 1, "node_gpus": 0, "useful_seconds": 0, "is_last": False}
    runs = [
        run | {"run_number": 1, "run_seconds": 3600, "node_cores": 2, "hepspec_per_core": 10},
        run | {"run_number": 2, "run_seconds": 1800, "node_cores": 2},
        run
        | {"run_number": 3, "run_seconds": 3600, "node_cores": 1, "hepspec_per_core": 40}
        | {"is_last": True, "useful_seconds": 3600, "host": "wn3"},
    ]
    columns = "last_host, core_hours, hepspec_hours, unscaled_core_hours, wasted_core_hours"
    assert rows_of(site, "job_usage", f"{columns}, hepspec_per_core", scored_runs=runs) == [
        ("wn3", 4, 60, 1, 3, 20)
    ]


def test_machine_spans(site):
    ads = [
        {"host": "wn1", "record_date": day * DAY, "total_cpus": cores}
        for day, cores in ((1, 8), (9, 8), (18, 8), (19, 16))
    ]
    columns = f"first_date // {DAY}, last_date // {DAY}, cores"
    assert rows_of(site, "machine_spans", columns, host_ads=ads) == [
        (1, 9, 8),
        (18, 18, 8),
        (19, 19, 16),
    ]


def test_adjustments(site):
    def line(job, core_hours=1, **more):
        when = {"global_job_id": job, "ended_at": datetime(2026, 3, 10), "jobs": 1}
        return when | {"core_hours": core_hours, "cpu_hours": 0, "gpu_hours": 0} | more

    frozen = ["core_hours", "cpu_hours", "gpu_hours"]
    assert rows_of(
        site,
        "adjustments",
        "global_job_id, jobs, core_hours, cause",
        batch_days=[{"day": date(2026, 3, 10)}],
        closed_months=[{"first_day": date(2026, 3, 1), "frozen_measures": frozen}],
        closed_lines=[line("gone"), line("longer"), line("moved", vo="a"), line("same")],
        current_lines=[
            *(line("late"), line("longer", 3), line("moved", vo="b")),
            line("same", useful_core_hours=1),
        ],
    ) == [
        ("gone", -1, -1, "job withdrawn"),
        ("late", 1, 1, "late job"),
        ("longer", 0, 2, "usage corrected"),
        ("moved", -1, -1, "attribution changed"),
        ("moved", 1, 1, "attribution changed"),
    ]
