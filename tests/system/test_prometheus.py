"""Prometheus's own tool judges our rules."""

import json
import re
import subprocess

from support.services import program
from support.site import ROOT


def test_the_rules_fire_when_they_should(tmp_path):
    # Each rule's series when all is well, and when it is not. The check comes after three days.
    cases = {
        "Silent": ("written_timestamp_seconds", "0+300x900", "0x900"),
        "Absent": ("written_timestamp_seconds", "0+300x900", "0x10"),
        "NeedsAttention": ('findings{kind="gap",needs_attention="true"}', "0x900", "2x900"),
        "SourceFailed": ("source_failed", "0x900", "1x900"),
        "SourceUnread": ("last_success_timestamp_seconds", "0+300x900", "0x900"),
        "MonthNotClosed": ("unclosed_months", "0x900", "1x900"),
        "NotPublished": ("apel_problems", "0x850 1x50", "1x900"),
        "PledgeBehind": ("pledge_pace_ratio", "0.95x900", "0.5x900"),
        "AllocationEnding": ("ending_allocations", "0x900", "1x900"),
    }
    rules = ROOT / "deploy/prometheus/rules.yml"
    assert re.findall(r"alert: CondorLedger(\w+)", rules.read_text()) == list(cases)
    tests = [
        {
            "interval": "5m",
            "input_series": [{"series": f"condor_ledger_{metric}", "values": values}],
            "promql_expr_test": [
                {
                    "expr": f'count(ALERTS{{alertname="CondorLedger{name}",alertstate="firing"}})',
                    "eval_time": "3d",
                    "exp_samples": [{"labels": "{}", "value": 1}] * fires,
                }
            ],
        }
        for name, (metric, *series) in cases.items()
        for fires, values in enumerate(series)
    ]
    suite = {"rule_files": [str(rules)], "evaluation_interval": "30m", "tests": tests}
    (tmp_path / "tests.yml").write_text(json.dumps(suite))
    subprocess.run([program("promtool"), "test", "rules", tmp_path / "tests.yml"], check=True)
