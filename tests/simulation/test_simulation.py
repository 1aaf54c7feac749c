import pytest

from simulation.schedule import Schedule
from simulation.verdict import Verdict


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_no_loss_stays_silent(seed, tmp_path):
    schedule = Schedule(seed, tmp_path, schedds=12)
    schedule.play()
    verdict = Verdict(schedule)
    assert verdict.faults == [], "\n".join(schedule.log)
    assert verdict.tried["missing jobs with an open hole"]
    assert verdict.tried["schedds that were provably whole"]
