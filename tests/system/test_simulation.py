import pytest

from simulation.schedule import Schedule
from simulation.verdict import Verdict
from support.services import smtp_server


def played(seed, folder, schedds):
    with smtp_server() as mailbox:
        schedule = Schedule(seed, folder, schedds, mailbox)
        schedule.play()
    verdict = Verdict(schedule)
    assert verdict.faults == [], "\n".join(schedule.log)
    return verdict


@pytest.mark.parametrize("seed", [66, 83], ids=["void", "rename"])
def test_a_gap_waits_for_its_next_job_across_a(seed, tmp_path):
    assert played(seed, tmp_path, schedds=2).tried


@pytest.mark.thorough
def test_no_loss_stays_silent(tmp_path):
    verdict = played(25, tmp_path, schedds=10)
    assert verdict.tried["missing jobs with an open hole"]
    assert verdict.tried["schedds that were provably whole"]
    assert verdict.tried["lost jobs that a reading saw"]
