"""A VO map's patterns are PCRE's, as they are to the CE."""

from support.models import rows_of

MAP = r"""
* /^atlas(?!prd)(\d*)/ /atlas/Role=user\1
* /(?<=^atlas)prd/ /atlas/Role=\0
* /^(\w)\1(x)?$/ /twice/\1\2
* /^\Qa.b\E\d++$/i /quoted
* /^(u.+)-/U /\1
* /^(a+)+$/ /slow
* c.d /first
* /^c.d$/ /second
"""
EXPECTED = {
    "atlas007": "/atlas/Role=user007",
    "atlasprd1": "/atlas/Role=prd",
    "bb": "/twice/b",
    "bc": None,
    "A.B12": "/quoted",
    "axb12": None,
    "u1-2-3": "/u1",
    "a" * 60 + "!": None,
    "c.d": "/first",
    "cxd": "/second",
}


def test_the_first_line_that_matches_gives_the_fqan(site):
    site.write("map", MAP)
    site.configure('vo_map = "map"\n')
    groups = [{"credential_id": n, "owner": owner} for n, owner in enumerate(EXPECTED)]
    found = rows_of(site, "attributions", "credential_id, fqan", credential_groups=groups)
    assert found == list(enumerate(EXPECTED.values()))
