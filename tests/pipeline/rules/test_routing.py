"""Incoming CE jobs, the jobs routed from them, and whose they are."""

import pytest

from support.ads import NOON, changed, job
from support.site import Site

CE = '[sources.{}]\nkind = "ce"\nroutes_to = "ap1.example.org"\n'
QUEUED = NOON - 5000


def incoming(cluster=1, schedd="ce1", queued=QUEUED, **more):
    return job(cluster, schedd=schedd, queued=queued, host=None, **more)


def routed(cluster, origin="1.0", queued=QUEUED + 10, **more):
    return job(cluster, queued=queued, RoutedFromJobId=origin, **{"RoutedBy": "htcondor-ce"} | more)


@pytest.mark.parametrize("is_ce_first", [True, False])
def test_the_ce_ad_lends_credentials_but_never_usage(site, is_ce_first):
    site.configure(CE.format("ce1"))
    proxy = {"x509UserProxyFirstFQAN": "/atlas/uk/Role=pilot/Capability=NULL", "ProjectName": "P"}
    loads = [
        ([incoming(wall=9000, cores=8, end=NOON + 30 * 86400, **proxy)], "ce1"),
        ([routed(7), routed(8, queued=QUEUED + 99, ProjectName="Own")], "ap1"),
    ]
    for ads, source in loads if is_ce_first else loads[::-1]:
        site.load(*ads, source=source, status=None)
    lent = (
        "ce1",
        f"ce1.example.org#1.0#{QUEUED}",
        "atlas",
        "/atlas/uk",
        "Role=pilot",
        1,
        "2026-03",
    )
    columns = "ce, ce_job_id, vo, vo_group, vo_role, core_hours, month, project"
    assert site.by_cluster(columns) == {7: (*lent, "P"), 8: (*lent, "Own")}

    books = site.books()
    site.configure("")
    site.cli("rebuild")
    assert site.books() == books


@pytest.fixture(scope="module")
def known_ce(tmp_path_factory):
    """The first ad of a CE has every day derived again, which would hide a day that is missed."""
    site = Site(tmp_path_factory.mktemp("known-ce") / "site")
    site.configure(CE.format("ce1"))
    site.load(incoming(2, wall=0, queued=QUEUED - 9 * 86400, end=NOON - 9 * 86400), source="ce1")
    return site


@pytest.mark.parametrize("is_ce_first", [True, False])
@pytest.mark.parametrize(
    ("in_ce_ad", "in_routed_ad"),
    [
        ({}, {"QDate": 5}),
        ({}, {"QDate": NOON + 90 * 86400}),
        ({"QDate": NOON + 90 * 86400}, {}),
        ({}, {"CompletionDate": NOON - 90 * 86400}),
    ],
    ids=["early routed QDate", "late routed QDate", "late CE QDate", "early routed end"],
)
def test_a_false_date_does_not_part_a_job_from_a_ce_ad_of_another_day(
    known_ce, tmp_path, in_ce_ad, in_routed_ad, is_ce_first
):
    site = known_ce.copy(tmp_path)
    loads = [
        (changed(incoming(end=NOON + 3 * 86400, ProjectName="lent"), **in_ce_ad), "ce1"),
        (changed(routed(7), **in_routed_ad), "ap1"),
    ]
    for ad, source in loads if is_ce_first else loads[::-1]:
        site.load(ad, source=source, status=None)
    assert site.by_cluster("project, ce_job_id") == {7: ("lent", f"ce1.example.org#1.0#{QUEUED}")}
    site.cli("verify")


def test_reused_ce_ids_join_by_time_and_an_ambiguous_match_stays_unjoined(site):
    site.configure(CE.format("ce1"))
    year = 365 * 86400
    site.load(
        routed(7),
        routed(8, queued=QUEUED - year, end=NOON - year),
        routed(9, "2.0"),
        routed(10, "3.0"),
    )
    site.load(
        incoming(1),
        incoming(1, queued=QUEUED - year, end=NOON - year),
        incoming(2, wall=0),
        incoming(2, wall=0, queued=QUEUED + 1),
        incoming(3, wall=0, queued=QUEUED + 311),
        source="ce1",
    )
    assert site.by_cluster("ce, split_part(ce_job_id, '#', 3)::bigint") == {
        7: ("ce1", QUEUED),
        8: ("ce1", QUEUED - year),
        9: ("ce1", None),
        10: ("ce1", None),
    }
    assert site.rows("select routed_from_job_id, reason from unjoined_jobs order by all") == [
        ("2.0", "several CEs or CE jobs match"),
        ("3.0", "its CE ad has not arrived"),
    ]


def test_the_routers_name_tells_ces_of_one_schedd_apart(site):
    site.configure(CE.format("ce1") + CE.format("ce2"))
    assert (
        "Set router"
        in site.load(routed(7), routed(8, RoutedBy="second"), routed(9, RoutedBy="x")).err
    )
    assert site.by_cluster("ce") == {7: None, 8: None, 9: None}
    site.configure(
        f'{CE.format("ce1")}router = "htcondor-ce"\n{CE.format("ce2")}router = "second"\n'
    )
    site.cli("rebuild")
    assert site.by_cluster("ce") == {7: "ce1", 8: "ce2", 9: None}


def test_the_only_ce_takes_no_job_of_another_router(site):
    site.configure(CE.format("ce1") + 'router = "htcondor-ce"\n')
    assert "no CE names" in site.load(routed(8, RoutedBy="jobrouter")).err
    site.load(routed(7), routed(9, RoutedBy=None))
    assert site.by_cluster("ce") == {7: "ce1", 8: None, 9: "ce1"}
    # The CE's settings have now proved right, so the other router is the access point's own.
    assert "no CE names" not in site.cli("status", status=None).out


def test_a_renamed_ce_is_still_one_ce(site):
    site.configure(CE.format("old"))
    site.load(routed(7), routed(8, "2.0"))
    site.load(incoming(1), source="old")
    site.configure(CE.format("new"))
    site.load(incoming(2), source="new")
    assert site.by_cluster("ce, ce_job_id is not null") == {7: ("new", True), 8: ("new", True)}


def test_a_ce_in_front_of_slurm_bills_the_routed_ad_of_its_own_history(site):
    site.configure('[benchmarks]\ndefault = 10\n[sources.ce1]\nkind = "ce"\n')
    grid = routed(
        2,
        schedd="ce1",
        host=None,
        JobUniverse=9,
        GridResource="batch slurm",
        cores=None,
        RequestCpus=8,
    )
    site.load(grid, incoming(1, RoutedToJobId="2.0"), source="ce1")
    assert site.by_cluster("ce, ce_job_id is not null, hepspec_hours") == {2: ("ce1", True, 80)}
    assert site.by_cluster("ce", "ce_jobs") == {1: "ce1"}


def test_a_copy_without_routing_attributes_follows_the_incoming_copy_of_its_owner(site):
    ad = incoming(1, schedd="ap1", wall=0)
    site.load(ad, changed(incoming(2, schedd="ap1"), Owner="bob"))
    assert set(site.by_cluster("owner")) == {1, 2}
    site.load(
        changed(ad, RoutedToJobId="5.0"),
        incoming(2, schedd="ap1", wall=0, RoutedToJobId="6.0"),
        source="b",
    )
    assert site.by_cluster("owner") == {2: "bob"}
    assert site.by_cluster("owner", "ce_jobs") == {1: "alice", 2: "alice"}


def test_a_ce_job_whose_routed_job_never_came_alarms_once(site):
    site.configure(CE.format("ce1"))
    site.load(routed(7))
    result = site.load(incoming(1), incoming(2), incoming(3, wall=0), source="ce1", status=1)
    assert "No routed job has arrived for 1 CE job" in result.err
    site.cli("rebuild")
    assert "ce1:2026-03-10" in site.cli("status", status=1).out
    site.cli("resolve", "ce1:2026-03-10", "--note", "lost with the spool")
    site.cli("status")


VO_MAP = r"""# comment
* /^https\:\/\/(\w+)\-auth\.example\.org\/,.*$/ /\1/Role=pilot
* cms.01 /cms
* /^LHCB/i "/lhcb/Role=NULL"
"""


def test_the_vo_follows_the_ces_order_and_then_the_sites_rules(site):
    token = {"orig_AuthTokenIssuer": "https://dune-auth.example.org/", "orig_AuthTokenSubject": "s"}
    groups = {"orig_AuthTokenGroups": "/belle/prod,/other"}
    site.write("vo.map", VO_MAP)
    site.load(
        job(1, Owner="cms.01", x509UserProxyFirstFQAN="/atlas;/x", **token, **groups),
        job(2, Owner="cms.01", **token, **groups),
        job(3, Owner="cms.01", **token),
        job(4, Owner="cmsx01", **token),
        job(5, Owner="lhcb7", AcctGroup="group_astro"),
        job(6, AcctGroup="group_astro.sky"),
        job(7, Owner="bob", ProjectName="old-name"),
        job(8, Owner="eve", cores=3),
    )
    site.configure("""
        vo_map = "vo.map"
        use_wlcg_groups = true
        [[mapping]]
        accounting_group = "group_astro*"
        vo = "lsst"
        [[mapping]]
        owner = "bob"
        project_name = "old-*"
        project = "New"
    """)
    site.cli("rebuild")
    assert site.by_cluster("vo, vo_group, vo_role, project") == {
        1: ("atlas", "/atlas", None, None),
        2: ("belle", "/belle/prod", None, None),
        3: ("cms", "/cms", None, None),
        4: ("dune", "/dune", "Role=pilot", None),
        5: ("lhcb", "/lhcb", "Role=NULL", None),
        6: ("lsst", None, None, None),
        7: (None, None, None, "New"),
        8: (None, None, None, None),
    }
    assert site.rows("select owner, core_hours from unmapped_usage") == [("eve", 3)]


def test_a_replaced_ce_keeps_the_jobs_of_its_time(site):
    later = {"queued": NOON + 9000, "end": NOON + 20_000}
    site.configure(CE.format("old"))
    site.load(routed(7), routed(8, **later))
    site.load(incoming(1, "old"), source="old")
    site.configure(CE.format("new"))
    site.load(incoming(1, "new", **later), source="new")
    assert site.by_cluster("ce, ce_job_id[:3]") == {7: ("old", "old"), 8: ("new", "new")}


def test_two_ways_into_one_ce_share_their_routes(site):
    site.load(routed(7), incoming(1, RoutedToJobId="7.0"))
    site.configure('[sources.a]\nkind = "ce"\n' + CE.format("b"))
    for source in "ab":
        site.load(incoming(1), source=source, status=None)
    assert site.by_cluster("ce, ce_job_id is not null") == {7: ("a", True)}
