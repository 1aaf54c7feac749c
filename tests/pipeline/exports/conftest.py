import pytest


@pytest.fixture
def grid(site):
    """A site with two scored hosts. wn9 has no score."""
    site.write("hosts.csv", "host,score,type\nwn1,12.5,HEPscore23\nwn2,10,HEPSPEC\n")
    site.configure('site = "T2"\n[benchmarks]\ntable = "hosts.csv"\n')
    return site
