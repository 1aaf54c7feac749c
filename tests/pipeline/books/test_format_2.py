"""A warehouse that format version 2 wrote. Every later version must open and extend it.

Never write tests/data/format-2 again. March 2026 holds a routed job of 8 cores and a local one of
one core, both for an hour at a score of 10 and a rate of 2. It was closed and published, and the
first job's owner, zorro, was then forgotten. A job is running, and February is an opening balance.
"""

import shutil

from support.decoding import files_with
from support.site import ROOT, Site

FIGURES = {
    "select vo, is_erased, hepspec_hours from jobs order by 3": [
        (None, False, 10),
        ("atlas", True, 80),
    ],
    "select sum(amount) from closed_charges": [(18,)],
    "select jobs, hepspec_hours from apel_published": [(1, 80)],
    "select month, hepspec_hours from opening_balances": [("2026-02", 500)],
    "select core_hours from queued_jobs": [(0.5,)],
    "from adjustments": [],
}


def test_it_opens_as_it_is_and_an_erased_job_stays_erased(tmp_path):
    old = Site(shutil.copytree(ROOT / "tests/data/format-2", tmp_path / "site"))
    assert {query: old.rows(query) for query in FIGURES} == FIGURES
    old.cli("import", "history")
    assert {query: old.rows(query) for query in FIGURES} == FIGURES
    assert files_with("zorro", old.warehouse) == []
    old.cli("verify")
