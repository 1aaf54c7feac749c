"""No stale figure, and no setting that matches nothing, goes unannounced."""

import pytest

from condor_ledger.pipeline.distributed import extract_stream
from support.ads import NOON, job
from support.site import Site

SITE = '[sources.ap]\nhistory = "history"\n[benchmarks]\ntable = "hosts.csv"\n'


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("built") / "site")
    site.configure(SITE)
    site.write("hosts.csv", "host,score\nwn*,10\n")
    site.append("history", job(1, ProjectName="muons"), job(2, cores=4, ProjectName="muons"))
    site.cli("run")
    return site


@pytest.fixture
def built(first_build, tmp_path):
    return first_build.copy(tmp_path)


def load_without_a_build(site):
    site.append("history", job(3))
    extract_stream(site.open(), "ap")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda site: site.write("hosts.csv", "host,score\nwn*,20\n"), "the host table"),
        (lambda site: site.configure(SITE + "default = 3\n"), "a change to the configuration"),
        (load_without_a_build, "1 load"),
    ],
)
def test_every_reader_says_what_is_not_built(built, change, named):
    assert "stale" not in built.cli("sql", "select count(*) from jobs").err
    change(built)
    for command in (
        ("sql", "select count(*) from jobs"),
        ("status",),
        ("report", "2026-03"),
        ("export", "torque", "2026-03", "--out", "torque"),
    ):
        result = built.cli(*command, status=None)
        assert named in " ".join((result.out + result.err).split()), command
    built.cli("verify")
    built.cli("run")
    built.cli("status")


def test_verify_writes_only_its_own_record(built):
    def listing():
        files = (path for path in built.warehouse.rglob("*") if path.is_file())
        return {path: path.stat().st_mtime_ns for path in files if "verify." not in path.name}

    # Any command first points the catalog of a copied warehouse at its new place.
    built.cli("status")
    before = listing()
    built.cli("verify")
    assert listing() == before


def test_a_run_shows_usage_that_moved_between_projects(built):
    built.configure(SITE + '[[mapping]]\nowner = "alice"\nproject = "pions"\n')
    out = built.cli("run").out
    assert "No month's totals moved" not in out
    assert out.split()[-5:] == ["2026-03", "muons", "pions", "2", "5.00"]


def test_a_run_warns_of_settings_that_match_nothing(built):
    built.write("hosts.csv", "host,score\nwn*,10\nnw*,12\nidle1,12\n")
    built.write("pledges.csv", "vo,hepspec,valid_from,valid_to\nalice,100,,\n")
    funder = '[funders.council]\nprojects = ["muons", "moons"]\n'
    built.configure(f'pledges = "pledges.csv"\n{SITE}{funder}')
    warnings = " ".join(built.cli("run").err.split())
    assert "The pattern nw* in line 3 of the host table matches no host" in warnings
    assert "names moons, which matches no job. Did you mean" in warnings
    assert "pledges.csv names alice, which matches no job" in warnings
    assert warnings.count("matches no") == 3


def test_status_lists_only_the_sites_own_hosts_as_unscaled(built):
    offsite = job(4, host="far", LastRemotePool="cm.elsewhere.org")
    built.append("history", job(3, end=NOON + 60, host="near"), offsite)
    built.cli("run")
    out = built.cli("status").out
    assert "near.example.org" in out
    assert "far.example.org" not in out


def test_a_query_skips_the_heavy_libraries_only_while_nothing_has_changed(site):
    site.configure(f'vo_map = "map"\n{SITE}')
    site.write("map", "@include map.d\n")
    site.write("map.d/1", "* bob /cms\n")
    site.write("hosts.csv", "host,score\nwn*,10\n")
    site.append("history", job(1), job(2, cores=4))

    def asked():
        query = "select sum(hepspec_hours) as hours from usage_monthly"
        result = site.process("sql", query, "-f", "csv", env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert "classads.scanner" not in result.err
        return result.out.split()[1], "pyarrow.lib" in result.err, "figures are stale" in result.err

    site.cli("run")
    assert asked() == ("50.0", False, False)
    for change in (
        lambda: site.write("map.d/0", "* alice /atlas\n"),
        lambda: site.write("hosts.csv", "host,score\nwn*,20\n"),
        lambda: load_without_a_build(site),
    ):
        change()
        assert asked()[1:] == (True, True)
        site.cli("rebuild")
    assert asked() == ("120.0", False, False)
    assert "The views are" in site.cli("sql", "from job", status=2).err
