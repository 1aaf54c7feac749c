"""A site with a user, a PI and a funder, each with names that the others must not see."""

import pytest

from support.ads import NOON, job, long_form, running
from support.site import Site

ANNA, BORIS, CHEN = ("anna", "7,001", "wn71"), ("boris", "6,002", "wn72"), ("chen", "5,003", "wn73")
SECRET = "s" * 32


HOSTILE = "<img src=x onerror=alert(1)>'\"=1+1"


SETTINGS = """rates = "rates.csv"
pledges = "pledges.csv"
allocations = "allocations.csv"
benchmarks.default = 10
alerts.max_age_hours = 1e9
sources.ap = {history = "history", queue = "queue"}
funders.council.projects = ["muons"]
"""


PROXY = """[dashboard]
url = "http://localhost/ledger"
proxy_secret_file = "secret"
admins = ["boss"]
funders.council = ["payer"]
pis.genes = ["leader"]
"""


SECRETS = {
    "boss": [],
    "anna": [*BORIS, *CHEN, "13,003", "18,006", "genes"],
    "leader": [*ANNA, *BORIS, "13,003", "18,006", "muons"],
    "payer": ["anna", "boris", *CHEN, "18,006", "genes"],
    "stranger": [*ANNA, *BORIS, *CHEN, "13,003", "18,006", "muons", "genes"],
}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("web") / "site")
    ads = [
        job(
            n,
            Owner=user,
            cores=int(cores.replace(",", "")),
            host=host,
            ProjectName=project,
            ExitCode=1,
        )
        for n, ((user, cores, host), project) in enumerate(
            [(ANNA, "muons"), (BORIS, "muons"), (CHEN, "genes")], start=1
        )
    ]
    site.append(
        "history", *ads, job(4, Owner=HOSTILE, ProjectName=HOSTILE, wall=0, queued=NOON - 9)
    )
    site.write("queue", long_form(running(job(9, Owner="chen", ProjectName="genes"), NOON - 60)))
    site.write("rates.csv", "resource,rate\ncore_hours,1\n")
    site.write("pledges.csv", "vo,hepspec\nmuons,1\ngenes,1\n")
    site.write("allocations.csv", "project,unit,amount\nmuons,core_hours,1e5\ngenes,money,1e5\n")
    site.write("secret", SECRET + "\n").chmod(0o600)
    site.configure(SETTINGS + PROXY)
    site.cli("run")
    return site
