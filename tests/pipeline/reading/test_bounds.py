"""No reader spends more than linear time or memory on a small, odd file."""

import io
import time

import pytest

from condor_ledger.classads import limits
from condor_ledger.classads.formats.json_ads import json_records
from condor_ledger.classads.formats.long_ads import long_records
from condor_ledger.classads.formats.streams import Peeked
from condor_ledger.classads.formats.xml_ads import xml_records
from condor_ledger.config.loading import load_config
from condor_ledger.config.model import Config
from condor_ledger.errors import UsageError
from condor_ledger.sources.summaries.reading import read_totals

MB = 2**20


@pytest.fixture(autouse=True)
def _takes_little_time():
    """Quadratic work on any of these files takes several times as long."""
    started = time.process_time()
    yield
    assert time.process_time() - started < 5


def records(reader, text):
    return list(reader(Peeked(io.BytesIO(text.encode())), "file"))


@pytest.mark.parametrize(
    ("start", "repeated", "times", "cause"),
    [
        ('{"results":', "[", 100_000, "deeper than the limit of 100 levels"),
        ("", '{"a":', 100_000, "deeper than the limit of 100 levels"),
        ('{"results":"', "a", 18 * MB, "longer than the limit of 16 MB"),
        ("APEL-summary-job-message: v0.3\n", "a" * 1023 + "\n", 17 * 1024, "limit of 16 MB"),
    ],
    ids=range(4),
)
def test_a_file_of_totals_is_bounded(site, start, repeated, times, cause):
    with pytest.raises(UsageError, match=cause):
        read_totals(Config(site="t2"), site.write("file", start + repeated * times))


@pytest.mark.parametrize(
    ("start", "repeated", "times", "cause"),
    [
        ("site = ", "[", 100_000, "deeper than the limit of 100 levels"),
        ("site = ", "{a=", 100_000, "deeper than the limit of 100 levels"),
        ("a", ".a", 100_000, "deeper than the limit of 100 levels"),
        ("[a", ' . "a"', 100_000, "deeper than the limit of 100 levels"),
        ("site = ", "1", 100_000, "not valid TOML"),
        ("", "#", 17 * MB, "larger than the limit of 16 MB"),
    ],
    ids=range(6),
)
def test_the_configuration_is_bounded(site, start, repeated, times, cause):
    with pytest.raises(UsageError, match=cause):
        load_config(site.write("c.toml", start + repeated * times))


def test_damaged_json_records_cost_no_more_late_in_a_file():
    found = records(json_records, " " * (8 * MB) + '{"a" 1}\n' * 10_000 + '{"a": 1}')
    assert [bool(record.problem) for record in found] == [True] * 10_000 + [False]


@pytest.mark.parametrize("value", ["true", "1.5e+10", '"\\u00e4\\ud83d\\ude00"', "[1, 2]"])
def test_a_long_json_record_is_whole_wherever_a_slice_of_it_ends(value):
    for length in range(2**15 - 40, 2**15):
        (record,) = records(json_records, f'{{"a": "{"x" * length}", "b": {value}}}')
        assert not record.problem


def test_deep_ads_are_rejected():
    (in_json,) = records(json_records, '{"a":' + "[" * 100_000)
    (in_xml,) = records(xml_records, f'<c><a n="a">{"<l>" * 100_000}{"</l>" * 100_000}</a></c>')
    assert in_json.problem == in_xml.problem == limits.TOO_DEEP


def test_xml_that_opens_and_never_closes_is_rejected():
    (record,) = records(xml_records, "<c>" + "<?" * 200_000)
    assert "not valid ClassAd XML" in record.problem


def test_an_ad_with_very_many_stray_blank_lines_is_one_record():
    text = "x = 1\ny = 1\n\n" + "".join(f"z{n} = 1\n\n" for n in range(30_000))
    assert [record.text.decode() for record in records(long_records, text)] == [text]
