"""A seeded mix of honest jobs on real daemons, against their user log."""

import pytest

from support.site import Site
from support.user_logs import check_honest_books
from support.workload import Workload


@pytest.mark.thorough
def test_no_honest_job_is_disputed_and_each_bill_is_right_or_estimated(pool, tmp_path):
    (recording := tmp_path / "recording").mkdir()
    try:
        Workload(1, recording).record()
    finally:
        pool.control("reset")
        pool.control("up")
    for name, witnesses in (("with", ("epochs", "queue", "machines")), ("without", ())):
        check_honest_books(Site(tmp_path / name), recording, witnesses)
