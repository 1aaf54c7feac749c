"""Files as people have them give the clean result, or a message that names the cause."""

import bz2
import gzip
import json
import lzma
import re
import tarfile

import pyarrow as pa
import pyarrow.parquet
import pytest

from condor_ledger.classads.blocks import Block
from condor_ledger.classads.parser import Parser
from support.ads import Raw, body, history, job, record
from support.site import RECORDED

FILES = [
    "ap1/history",
    "exports/ap1.long",
    "exports/ap1.json",
    "exports/ap1.jsonl",
    "exports/ap1.xml",
]
TOTALS = "select count(*), sum(wall_seconds), round(sum(core_hours) * 3600), max(project) from jobs"
CLEAN = (27, 119, 132, '=1+1 <b>Müller</b> "q" C:\\dir *** a = b')
NAME = re.compile(rb'(?m)^\w+(?= = )|"\w+"(?=:)|(?<=<a n=")\w+')
VARIANTS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "utf-16": lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
    "latin-1": lambda data: data.decode().encode("latin-1"),
    "upper case": lambda data: NAME.sub(lambda name: name[0].upper(), data),
    "blank lines": lambda data: (
        b"\n\n" + data.replace(b"\n\n", b"\n\n \n\n").replace(b"\nOwner", b"\n\nOwner") + b"\n\n"
    ),
    "double spaced": lambda data: data.replace(b"\n", b"\n\n"),
    "no last line end": lambda data: data.rstrip(),
    "repeats": lambda data: data.replace(
        b"\nClusterId =", b"\nRemoteWallClockTime = 9e4\nProcId = -1\nClusterId ="
    ),
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def of_schedd(name, schedd):
    """A recorded file under another schedd's name, so that many can share one build."""
    return (RECORDED / name).read_bytes().replace(b"ap1.example.org#", f"{schedd}#".encode())


def test_a_variant_of_every_format_holds_the_same_jobs(site):
    schedds = {variant.replace(" ", "-"): change for variant, change in VARIANTS.items()}
    for schedd, change in schedds.items():
        for n, name in enumerate(FILES):
            site.write(f"in/{schedd}-{n}", change(of_schedd(name, schedd)))
    site.cli("import", "in")
    totals = site.rows(TOTALS.replace("select", "select schedd,") + " group by schedd")
    assert {row[0]: row[1:] for row in totals} == dict.fromkeys(schedds, CLEAN)
    records = 27 * len(FILES) * len(schedds)
    assert site.row("select records_read, rejected, not_final from loads") == (records, 0, 0)
    distinct_ads = site.rows(
        "select split_part(global_job_id, '#', 1), count(distinct (global_job_id, "
        "ad_attr(ad, 'RemoteWallClockTime')::double, ad_attr(ad, 'ProjectName'))) from ads group by 1"
    )
    assert dict(distinct_ads) == dict.fromkeys(schedds, 27)


def test_standard_input_and_a_folder_of_everything(site):
    site.process("import", "-", input=gzip.compress((RECORDED / "exports/ap1.json").read_bytes()))
    assert site.row(TOTALS) == CLEAN
    site.cli("import", RECORDED / "ap1", RECORDED / "machines", RECORDED / "hook")
    assert site.row(TOTALS) == CLEAN
    assert site.rows("select distinct kind from ads order by all") == [
        ("epoch",),
        ("job",),
        ("machine",),
    ]
    assert site.value("select not_final from loads where load_id = 'import:2'") == 2


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (" ID  Owner RemoteWallClockTime\n12.0 alice 18.0\n", "condor_history -long"),
        ('[{"ClusterId": 1, "Owner": "alice", "JobStatus": 4}]', "no GlobalJobId"),
        ('ClusterId = 1\nOwner = "alice"\n\n', "no GlobalJobId"),
        (b"\x89PNG\x00\x01" * 99, "holds no ClassAds"),
        (gzip.compress(b"\0" * 2**22), "holds no ClassAds"),
    ],
    ids=["af", "json", "long", "binary", "zeros"],
)
def test_what_cannot_be_accounted_is_refused_and_nothing_changes(site, content, advice):
    result = site.cli("import", RECORDED / "ap1/history", site.write("bad", content), status=2)
    assert advice in result.err
    assert not site.warehouse.exists()


def test_a_tar_file_and_a_missing_file_are_refused(site):
    with tarfile.open(site.folder / "h.tgz", "w:gz") as archive:
        archive.add(RECORDED / "ap1/history", "history")
    assert "Unpack it" in site.cli("import", "h.tgz", status=2).err
    assert "nothing-here: No such file" in site.cli("import", "nothing-here", status=2).err


def test_a_file_that_was_cut_short_is_reported(site):
    schedds = [name.replace("/", "-") for name in FILES]
    for name, schedd in zip(FILES, schedds, strict=True):
        data = of_schedd(name, schedd)
        cut = [found.end() for found in re.finditer(rb"\bRemoteWallClockTime\W+(r>)?\d", data)][-1]
        site.write(f"cut/{schedd}", data[:cut])
    site.cli("import", "cut", status=1)
    stored = site.rows("select split_part(global_job_id, '#', 1), count(*) from ads group by 1")
    assert dict(stored) == dict.fromkeys(schedds, 26)
    rejected = site.rows("select distinct regexp_extract(place, '/cut/([^,]*)', 1) from rejects")
    assert {name for (name,) in rejected} == set(schedds)


def test_a_damaged_archive_gives_what_it_still_holds(site):
    packed = gzip.compress(history(*(job(n) for n in range(1, 5000))).encode())
    assert "cut short" in site.cli("import", site.write("h.gz", packed[:-2000]), status=1).err
    assert 3000 < site.value("select count(*) from jobs") < 4999


def test_a_bad_record_is_rejected_with_its_place_and_its_neighbours_are_stored(site):
    bad_records = {
        "not of the form Name = value": record(job(2)).replace("Owner =", "Owner", 1),
        "RequestCpus is not valid ClassAd syntax": record(job(2, RequestCpus=Raw("1 +* ("))),
        "no RemoteWallClockTime": record(job(2, RemoteWallClockTime=None)),
        "no GlobalJobId": record(job(2, GlobalJobId=None)),
        "does not exist": record(job(2, JobStatus=99)),
        "neither CompletionDate": record(job(2, CompletionDate=-1, EnteredCurrentStatus=None)),
        "longer than the limit": record(job(2, Args="x" * 17 * 2**20)),
        "torn write": "\0" * 4096,
    }
    for n, bad in enumerate(bad_records.values()):
        site.write(f"in/{n}", record(job(10 + n)) + bad + record(job(20 + n)))
    site.cli("import", site.folder / "in", status=1)
    assert set(site.by_cluster("owner")) == {*range(10, 18), *range(20, 28)}
    rejects = site.rows("select reason, place from rejects order by place")
    line = record(job()).count("\n") + 1
    for n, (reason, (found, place)) in enumerate(zip(bad_records, rejects, strict=True)):
        assert reason in found
        assert place == f"{site.folder}/in/{n}, line {line}"
    assert site.row("select records_read, stored, rejected from loads") == (24, 16, 8)
    site.cli("import", "in")


def test_a_bad_json_record_costs_only_itself(site):
    bad_records = {
        "deep": '{"A": ' + "[" * 5000 + "]" * 5000 + "}",
        "syntax": '{"GlobalJobId": "x#1.0#1", oops}',
        "warning": "*** Warning: Bad history file",
    }
    for name, bad in bad_records.items():
        first, last = (json.dumps(job(n, schedd=name)) for n in (1, 3))
        site.write(f"in/{name}", f"[\n{first}\n,\n{bad}\n,\n{last}\n]\n")
    site.cli("import", "in", status=1)
    assert site.row("select stored, rejected from loads") == (6, 3)
    rejected = site.rows("select regexp_extract(place, 'in/(\\w+),', 1) from rejects order by all")
    assert rejected == [(name,) for name in bad_records]


def test_xml_entities_are_never_expanded(site):
    data = (RECORDED / "exports/ap1.xml").read_text().replace("<s>rerouted", "<s>&big;", 1)
    data = data.replace('SYSTEM "classads.dtd">', '[<!ENTITY big "boom">]>')
    site.cli("import", site.write("x", data), status=1)
    assert site.value("select count(*) from ads where ad like '%boom%'") == 0
    assert site.value("select count(*) from jobs") == 26


def test_a_decompression_bomb_is_stopped(site):
    filler = bz2.compress(b"Padding = 1" + b"1" * 2**26)
    result = site.cli(
        "import",
        site.write("bomb", bz2.compress(record(job(1)).encode()) + filler * 2000),
        status=1,
    )
    assert "unpacks to over 500 times" in result.err
    assert site.value("select count(*) from jobs") == 1


DOUBLING_TEXT = {f"B{n}": Raw(f"strcat(B{n + 1}, B{n + 1})") for n in range(60)} | {
    "B60": "x" * 999
}


def test_a_runaway_expression_is_stopped_and_cannot_dodge_the_bill(site):
    doubling = {f"A{n}": Raw(f"A{n + 1} + A{n + 1}") for n in range(70)} | {"A70": 1}
    site.load(
        job(1, RequestMemory=Raw("A0"), **doubling),
        job(2, RequestMemory=Raw("size(B0)"), **DOUBLING_TEXT),
        job(3, RequestMemory=Raw("A0"), A0=Raw("A0 + 1")),
        job(4, RequestMemory=Raw("time()")),
        job(5, RequestMemory=Raw("2 * 8")),
    )
    assert site.by_cluster("core_hours, request_memory_mib") == dict.fromkeys(
        range(1, 5), (1, None)
    ) | {5: (1, 16)}
    assert site.by_cluster("'costly_expression' in flags") == {n: n < 3 for n in range(1, 6)}


def test_a_valid_expression_never_rejects_its_job(site):
    def squaring(depth):
        return {f"A{n}": Raw(f"A{n + 1} * A{n + 1}") for n in range(depth)} | {f"A{depth}": 1}

    expressions = [
        # Written out, 2^16 terms are within the limit and 2^17 are not, on any machine.
        squaring(16),
        squaring(17),
        # Too deep for classad2, and hidden from the limit.
        {f"A{n}": Raw(f"A{n + 1}") for n in range(5000)} | {"A5000": 1},
        {"A0": Raw(f"size([ {body(DOUBLING_TEXT).replace(chr(10), ';')} ].B0)")},
    ]
    site.load(
        *(
            job(n, cores=None, RequestCpus=Raw("2 * A0"), **attributes)
            for n, attributes in enumerate(expressions, 1)
        )
    )
    found = site.by_cluster("cores, 'costly_expression' in flags")
    assert found == {1: (2, False)} | dict.fromkeys((2, 3, 4), (1, True))


JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJzM2NyZXQifQ.s3cretsignature"
SECRETS = {
    "ClaimId": "<10.0.0.1:9618>#1#2#[Crypto=1;]s3cret",
    "ClaimIds": "s3cret",
    "Capability": "s3cret",
    "TransferKey": "s3cret",
    "Env": "A=s3cret",
    "environment": "A=s3cret",
    "orig_environment": "A=s3cret",
    "Args": f"--x {JWT} -H Authorization: Bearer s3cret0123 url?authz=s3cret&a=1",
    "Nested": Raw('[ ClaimId = "s3cret"; Kept = 1 ]'),
    "Email": "s3cret@example.org",
}


def test_no_secret_reaches_the_warehouse_the_rejects_or_a_log(site):
    site.configure('drop_attributes = ["e?ail"]\n')
    fqan = "/atlas/Role=NULL/Capability=NULL"
    damaged = record(job(2, **SECRETS)).replace("Owner =", "Owner", 1)
    glued = body(job(3))[:20] + 'Environment = "A=s3cret"\n' + record(job(4))
    site.write(
        "in/history", record(job(1, x509UserProxyFirstFQAN=fqan, **SECRETS)) + damaged + glued
    )
    site.write("in/json", json.dumps(job(5, **SECRETS), indent=2)[:-2])
    site.write("in/jsonl", json.dumps(job(6, **SECRETS))[:-1])
    site.write("in/xml", '<c><a n="GlobalJobId"><s>x</s></a>\n<a n="ClaimId"><s>s3cret</s></a>\n')
    result = site.cli("import", "in", status=1)
    assert site.value("select count(*) from rejects") >= 5
    texts = [
        str(pa.parquet.read_table(p, partitioning=None).to_pylist())
        for p in site.warehouse.rglob("*.parquet")
    ]
    everything = "".join(
        [*texts, *(p.read_text() for p in site.warehouse.rglob("*.json")), result.out, result.err]
    )
    assert not re.findall(".{20}(?:s3cret|eyJ)", everything)
    assert site.row(
        "select fqan, ad_attr(ad, 'Nested') like '%Kept = 1%' "
        "from jobs join ads using (ad_hash) where cluster_id = 1"
    ) == (fqan, True)


@pytest.mark.parametrize(
    ("attribute", "text", "stored"),
    [
        ("MATCH_EXP_Environment", "A=s3cret", None),
        (
            "Args",
            "--token 's3cret99' --hf_token s3cret99 -n 1",
            "--token '[removed]' --hf_token [removed] -n 1",
        ),
        ("Args", 'HF_TOKEN=s3cret --api-key="s3cret"', 'HF_TOKEN=[removed] --api-key="[removed]"'),
        (
            "Args",
            "https://u:s3cret@h/?token=s3cret&a=1",
            "https://u:[removed]@h/?token=[removed]&a=1",
        ),
        ("ProjectName", "SurveyJanuary2026.analysis", "SurveyJanuary2026.analysis"),
        ("x509userproxysubject", "/CN=Paul Bearer pbearer01", "/CN=Paul Bearer pbearer01"),
        ("Args", "--max-token 512 --token --verbose", "--max-token 512 --token --verbose"),
    ],
    ids=range(7),
)
def test_secrets_go_and_ordinary_text_stays(attribute, text, stored):
    (ad,) = Parser().parse(Block(record(job(**{attribute: text})).encode(), "f"))["ad"].to_pylist()
    assert ad == body(job(**{attribute: stored}))


def test_an_imported_per_job_file_that_was_cut_short_is_not_billed(site):
    site.write("each/history.1.0", body(job(wall=36000)).removesuffix("000.0\n"))
    site.write("each/history.2.0", "")
    site.cli("import", "each", status=1)
    assert site.row("select stored, rejected from loads") == (0, 2)
