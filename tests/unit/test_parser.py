"""The reader against classad2, and against damaged text."""

import io
import os
import random
import re

import classad2
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from condor_ledger.classads import blocks
from condor_ledger.classads.blocks import Block
from condor_ledger.classads.fields import Field
from condor_ledger.classads.formats import streams
from condor_ledger.classads.formats.recognition import read_blocks
from condor_ledger.classads.formats.streams import as_utf8
from condor_ledger.classads.library import survey
from condor_ledger.classads.parser import Parser
from support.ads import Raw, body, job, record
from support.site import RECORDED

FIELDS = [Field("a", "NumA"), Field("b", "NumB"), Field("s", "Str", "text")]
TEXT = st.text(st.sampled_from('ab "\\=*[];ü漢\t'), max_size=8)
NUMBERS = st.one_of(
    st.integers(-(2**53), 2**53).map(str),
    st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False).map("{:.15E}".format),
    st.sampled_from(["17.000000", "1.9E+04", "true", "FALSE", "undefined", "Error", 'real("INF")']),
)
EXPRESSIONS = st.sampled_from(
    [
        "Other + 1",
        "ifThenElse(other > 2, 3, OTHER)",
        "TARGET.Cpus",
        "size(Str)",
        "MY.Other * 2.5",
        "[x = 2].x",
    ]
)
STRINGS = st.one_of(
    TEXT.map(lambda text: '"' + text.replace('"', '\\"') + '"'),
    st.sampled_from(["undefined", 'strcat("x", "y")', '"a" + "b"']),
)
LINES = st.one_of(
    st.tuples(st.sampled_from(["NumA", "NUMA", "numb"]), NUMBERS | EXPRESSIONS),
    st.tuples(st.just("Other"), NUMBERS),
    st.tuples(st.sampled_from(["Str", "sTR"]), STRINGS),
)


def parse_all(data):
    return pa.concat_tables(
        Parser().parse(block) for block in read_blocks(as_utf8(io.BytesIO(data), "f"), "f")
    )


def classad_value(ad, name):
    value = ad.eval(name) if name in ad else None
    return None if isinstance(value, classad2.Value) else value


@settings(max_examples=300)
@given(
    st.lists(st.lists(LINES, min_size=1, max_size=6), min_size=1, max_size=5),
    st.sampled_from(["\n", "\r\n"]),
)
def test_values_equal_those_of_classad2(ads, line_end):
    texts = ["".join(f"{name} = {value}\n" for name, value in ad) for ad in ads]
    data = "".join(text + "***\n" for text in texts).replace("\n", line_end).encode()
    rows = Parser(fields=FIELDS).parse(Block(data, "f")).to_pylist()
    assert len(rows) == len(texts)
    for text, row in zip(texts, rows, strict=True):
        ad = classad2.parseOne(text, parser=classad2.ParserType.Old)
        assert [row[f.column] for f in FIELDS] == [classad_value(ad, f.attribute) for f in FIELDS]
        assert row["attribute_count"] == len(ad)
        assert (
            str(classad2.parseOne(row["ad"], parser=classad2.ParserType.Old)).lower()
            == str(ad).lower()
        )


def real_records(name):
    return re.findall(rb"(?s).*?\n\*\*\*[^\n]*\n", (RECORDED / name).read_bytes())


def by_length(record):
    """As HTCondor 24.12 and later sort a history record."""
    *lines, banner = record.splitlines(keepends=True)
    return b"".join(sorted(lines, key=lambda line: (len(line.split()[0]), line.lower()))) + banner


def test_a_record_that_is_sorted_by_length_is_no_torn_write():
    text = (RECORDED.parent / "sorted-by-length.history").read_text()
    (row,) = parse_all(text.encode()).to_pylist()
    assert "\nBin = " in text
    assert row["ad"] == re.sub(r"(?m)^(Environment = |\*\*\*).*\n", "", text)


def shortened(record):
    """The time to try every byte grows with the square of the length."""
    return (
        record if os.environ.get("WHOLE_RECORDS") else re.sub(rb"(?m)^\w{15,} = .*\n", b"", record)
    )


@pytest.mark.parametrize(
    ("order", "pair", "step"),
    [(bytes, (3, 4), 1), (by_length, (3, 4), 1), (bytes, (5, 23), 29), (by_length, (13, 2), 29)],
)
def test_a_write_torn_at_any_byte_never_changes_the_next_job(order, pair, step):
    torn, whole = (order(real_records("ap1/history")[number]) for number in pair)
    if step == 1:
        torn, whole = shortened(torn), shortened(whole)
    (first, clean) = parse_all(torn + whole)["ad"].to_pylist()
    cuts, banner_start = range(1, len(torn), step), torn.index(b"\n***") + len("\n***")
    rows = parse_all(b"".join(torn[:cut] + whole for cut in cuts)).select(["problem", "ad"])
    found = [None if row["problem"] else row["ad"] for row in rows.to_pylist()]
    assert len(found) == 2 * len(cuts)
    # The torn job is declared, unless the write got as far as its banner.
    expected = {cut: [None if cut < banner_start else first, clean] for cut in cuts}
    assert [torn[:c] for n, c in enumerate(cuts) if found[2 * n : 2 * n + 2] != expected[c]] == []


def test_a_cut_banner_is_seen_across_two_blocks(monkeypatch):
    torn, whole = real_records("ap1/history")[3:5]
    data = torn[:-20] + whole
    monkeypatch.setattr(blocks, "BLOCK_BYTES", len(torn) + 100)
    assert parse_all(data)["ad"].to_pylist() == parse_all(torn + whole)["ad"].to_pylist()


def test_expressions_that_each_mention_a_huge_value_cost_bounded_memory():
    fields = [Field(f"n{n}", f"N{n}") for n in range(5)]
    data = "".join(f"N{n} = size(Huge)\n" for n in range(5)) + f'Huge = "{"x" * 10**7}"\n***\n'
    (row,) = Parser(fields=fields).parse(Block(data.encode(), "f")).to_pylist()
    assert [row[field.column] for field in fields] == [10**7] * 3 + [None] * 2
    assert row["unevaluated"] == "N3, N4"


def test_no_record_is_skipped_when_scrubbing_makes_a_scan_stop_sooner():
    sizes = dict.fromkeys(("RequestCpus", "RequestMemory", "RequestDisk"), Raw("size(Args)"))
    ads = [job(n, Args="--token=abcd " * 300, **sizes) for n in range(3000)]
    table = Parser().parse(Block("".join(map(record, ads)).encode(), "f"))
    assert table["cluster_id"].to_pylist() == list(range(3000))


def test_an_unsorted_torn_record_is_rescued_only_where_its_start_is_certain():
    def unsorted(ad):
        return "".join(
            sorted(body(ad).splitlines(keepends=True), key=lambda line: line.split()[0][::-1])
        )

    fragment, whole = unsorted(job(1, ProjectName="lent")), unsorted(job(2))
    rows = parse_all(f"{fragment}{whole}***\n".encode()).to_pylist()
    assert [(row["cluster_id"], row["project_name"], bool(row["problem"])) for row in rows] == [
        (None, None, True),
        (2, None, False),
    ]
    shuffled = "".join(whole.splitlines(keepends=True)[::-1])
    assert all(parse_all(f"{fragment}{shuffled}***\n".encode())["problem"].to_pylist())


def test_a_banner_that_names_another_job_rejects_the_record():
    table = parse_all(record(job(1)).replace("0 ClusterId = 1", "0 ClusterId = 2").encode())
    assert "banner" in table["problem"][0].as_py()


@pytest.mark.parametrize("name", ["ap1/history", "exports/ap1.long", "exports/ap1.xml"])
def test_the_size_of_a_read_changes_nothing(name, monkeypatch):
    data = (RECORDED / name).read_bytes()
    whole = parse_all(data)["ad"].to_pylist()
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1777)
    assert parse_all(data)["ad"].to_pylist() == whole


def test_many_tiny_records_are_parsed_in_several_scans():
    table = parse_all(b"".join(b"ClusterId = %d\n***\n" % n for n in range(70_000)))
    assert table["cluster_id"].to_pylist() == list(range(70_000))
    assert table["line"].to_pylist() == list(range(1, 140_000, 2))


def test_a_name_that_ends_like_another_is_no_torn_write():
    ads = (
        job(1, Args="a"),
        job(2, AcctGroup="g", Args="a", BatchArgs="b", BatchQueue="q", ProjectName=123),
    )
    table = parse_all("".join(map(record, ads)).encode())
    assert table["ad"].to_pylist() == list(map(body, ads))
    assert table["project_name"].to_pylist() == [None, "123"]


def test_a_name_that_several_jobs_have_is_no_torn_write():
    ads = [job(n, AcctGroup="g", AppArgs="a") for n in range(1, 5)] + [job(5, Application="x")]
    assert parse_all("".join(map(record, ads)).encode())["ad"].to_pylist() == list(map(body, ads))


@pytest.mark.parametrize("size", [1, 7, 54, 61, 62, 63, 64, 65, 200])
def test_a_name_of_any_length_is_read_at_any_offset(size):
    name = "N" * size
    data = "".join(f"Pad = {'1' * (n + 1)}\n{name} = {n}\n***\n" for n in range(70))
    table = Parser(fields=[Field("n", name)]).parse(Block(data.encode(), "f"))
    assert table["n"].to_pylist() == list(range(70))


def test_a_letter_of_several_bytes_may_follow_an_equals_sign():
    data = '# a=ü\nStr="ü"\nNumA=2\n*** x=漢\n'.encode()
    (row,) = Parser(fields=FIELDS).parse(Block(data, "f")).to_pylist()
    assert (row["ad"], row["s"], row["a"]) == ('Str = "ü"\nNumA = 2\n', "ü", 2)


def test_damage_and_secrets_stay_with_their_own_record_among_others_of_its_shape():
    ads = [job(n, JobArgs=f"--part {n}") for n in range(1, 6)]
    ads[1]["JobArgs"], ads[3]["JobArgs"] = Raw('"cut sho'), "--password hunter22"
    rows = parse_all("".join(map(record, ads)).encode()).to_pylist()
    assert [bool(row["problem"]) for row in rows] == [False, True, False, False, False]
    ads[3]["JobArgs"] = "--password [removed]"
    assert [row["ad"] for row in rows if not row["problem"]] == [body(ads[n]) for n in (0, 2, 3, 4)]


def test_lines_after_the_last_banner_of_a_block_are_not_lost():
    data = record(job(1)) + body(job(2)) + "*** Warning: Bad history file\n"
    assert [bool(problem) for problem in parse_all(data.encode())["problem"].to_pylist()] == [
        False,
        True,
    ]


def test_utf16_that_grows_as_utf8_is_read_whole(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(streams, "HEAD_BYTES", 3000)
    ads = [job(n, ProjectName="漢" * 4000 * (n > 3)) for n in range(8)]
    table = parse_all("".join(map(record, ads)).encode("utf-16"))
    assert table["ad"].to_pylist() == list(map(body, ads))


def test_unsorted_records_that_start_with_any_name_are_no_torn_writes():
    lines = body(
        job(
            1,
            AcctGroup="g",
            AutoClusterAttrs="a",
            AutoClusterId=1,
            User="u",
            In="i",
            TransferIn=False,
        )
    )
    shuffles = [random.Random(n).sample(lines.splitlines(), lines.count("\n")) for n in range(60)]
    shuffles[0].sort(key=lambda line: not line.startswith("ClusterId"))
    texts = ["\n".join([*shuffled, ""]) for shuffled in shuffles]
    assert parse_all("***\n".join([*texts, ""]).encode())["ad"].to_pylist() == texts


@pytest.mark.parametrize("size", [0, 1, 4095, 4096, 4097, 3 * 4096 + 77])
def test_a_survey_counts_every_line_and_misses_no_byte_outside_ascii(size):
    mixed = bytes(random.Random(size).choices(b"\na = 1", k=size))
    for data in (mixed, b"\n" * size):
        assert survey(data) == (data.count(b"\n"), True)
    for place in range(size - 1, -1, -61):
        assert not survey(mixed[:place] + b"\xfc" + mixed[place + 1 :]).is_ascii


def test_a_byte_that_is_no_utf8_is_mended_in_a_later_block_too(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2**13)
    text = "".join(record(job(n, Owner="müller" if n == 30 else "alice")) for n in range(1, 41))
    splitter = blocks.BannerSplitter(io.BytesIO(text.encode("latin-1")), "f")
    table = pa.concat_tables(map(Parser().parse, splitter.blocks(is_finished=True)))
    assert table["owner"].to_pylist() == ["alice"] * 29 + ["müller"] + ["alice"] * 10
