"""An erasure that is killed is finished by the next command."""

import json
import os
import subprocess
import sys

from support.planted import (
    FIGURES,
    NAME,
    figures,
    only_in_the_sites_rates,
)
from support.site import ROOT, Site


def test_an_erasure_is_killed_at_each_step_and_the_next_command_finishes_it(planted, tmp_path):
    before, killed = figures(planted, FIGURES[:3]), tmp_path / "killed"
    killer = [sys.executable, ROOT / "tests/support/killer.py", planted.folder, killed]
    subprocess.run(
        [*killer, "forget", NAME, "--yes"], env={"KILL_EVERY": "14"} | os.environ, check=True
    )
    ordered = 0
    for victim in map(Site, sorted(killed.iterdir())):
        victim.cli("sql", "select 1")
        assert not (victim.warehouse / "ledger/erasing").exists()
        assert figures(victim, FIGURES[:3]) == before, victim.folder
        entries = victim.warehouse.glob("ledger/entries/*.json")
        if any(json.loads(path.read_text())["kind"] == "erase" for path in entries):
            ordered += 1
            assert only_in_the_sites_rates(victim), victim.folder
            victim.cli("verify")
    assert ordered >= 2
