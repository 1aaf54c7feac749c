"""`approve` works the holds out twice, and goes on only if they are equal."""

from datetime import date

from condor_ledger.gate.distrust import Step, steep_steps


def test_a_hold_is_the_same_in_whatever_order_a_query_lists_its_months():
    def holds(*months):
        step = Step("host_table", "wn0", "10", "1", date.min, date.max)
        return list(steep_steps({step}, lambda: {"wn0": list(months)}))

    assert holds("2026-01", "2026-02") == holds("2026-02", "2026-01") != holds("2026-01")
