"""The quick search for names in ads."""

import duckdb
import pytest

from condor_ledger.erasure.names import Names


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (["smith"], 'Iwd = "/home/SMITH/run"'),
        (["ks"], 'Cmd = "/home/Ks"'),
        (["Zoë Müller", "zm01"], 'Note = "by ZOË MÜLLER"'),
        (["Иван"], 'Note = "ИВАН"'),
        ([f"name{number}" for number in range(20)], 'Args = "name19"'),
    ],
)
def test_a_fragment_matches_wherever_a_name_stands(names, text):
    matches = "select regexp_matches(?, ?)"
    fragments = Names(None, names).sql_fragments
    assert any(duckdb.execute(matches, [text, each]).fetchall()[0][0] for each in fragments)
