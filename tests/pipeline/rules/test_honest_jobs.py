"""The recordings of an honest workload on real daemons, against their user logs."""

import tarfile

import pytest

from support.site import ROOT
from support.user_logs import check_honest_books

ALL = ("epochs", "queue", "machines")


@pytest.fixture(params=[23, 25])
def recording(request, tmp_path):
    with tarfile.open(ROOT / f"tests/data/workload-{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path / "recording", filter="data")
    return tmp_path / "recording"


@pytest.mark.parametrize("witnesses", [ALL, ("epochs",), ()], ids=str)
def test_no_job_is_disputed_and_each_bill_is_right_or_estimated(site, recording, witnesses):
    check_honest_books(site, recording, witnesses)
