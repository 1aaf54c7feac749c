"""Dumps of condor_adstash, and CSV. The dumps are what its own converter made of the workloads."""

import csv
import io
import json
import lzma
import tarfile

import pyarrow.parquet
import pytest

from support.ads import at, job
from support.site import ROOT, Site

FIGURES = """select global_job_id, owner, project, accounting_group, host, site, outcome, ended_at,
    cores, gpus, runs, flags, holds_by_reason, is_offsite, round(columns('_hours$'), 9)
    from jobs order by all"""
SETTINGS = "benchmarks.default = 7\n"


def documents_of(release):
    text = lzma.decompress((ROOT / f"tests/data/adstash-{release}.xz").read_bytes()).decode()
    found = json.loads(text) if release == 25 else [json.loads(line) for line in text.splitlines()]
    return json.loads(json.dumps(found, sort_keys=True))


def hit(document):
    return {"_index": "htcondor-000001", "_id": document["GlobalJobId"], "_source": document}


def response(documents, **more):
    hits = {"total": {"value": 322, "relation": "eq"}, "hits": list(map(hit, documents))}
    return {"took": 3, "timed_out": False, "_shards": {"failed": 0}, "hits": hits} | more


def as_csv(documents, **options):
    text = io.StringIO()
    writer = csv.DictWriter(text, sorted({name for each in documents for name in each}), **options)
    writer.writeheader()
    for each in documents:
        writer.writerow({n: json.dumps(v) if isinstance(v, dict) else v for n, v in each.items()})
    return text.getvalue()


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


DUMPS = {
    "documents": lines,
    "hits": lambda documents: lines(map(hit, documents)),
    "bulk": lambda documents: lines(x for each in documents for x in ({"index": {}}, each)),
    "response": lambda documents: json.dumps(response(documents), indent=2, sort_keys=True),
    "pages": lambda documents: lines(
        response(documents[n : n + 100], aggregations={"a": [1]}) for n in range(0, 500, 100)
    ),
    "csv": as_csv,
    "excel": lambda documents: (
        "sep=;\r\n" + as_csv(documents, delimiter=";", quoting=csv.QUOTE_ALL)
    ).encode("utf-16"),
}


@pytest.mark.parametrize("release", [23, 25])
def test_every_kind_of_dump_gives_the_books_of_the_history(site, tmp_path, release):
    original = Site(tmp_path / "original")
    with tarfile.open(ROOT / f"tests/data/workload-{release}.tar.xz") as archive:
        history = original.write("history", archive.extractfile("history").read())
    for each in (site, original):
        each.configure(SETTINGS)
    original.cli("import", history)
    for name, dump in DUMPS.items():
        site.write(f"dumps/{name}", dump(documents_of(release)))
    site.write("dumps/condor_adstash_jsonfile_last_mappings.json", '{"GlobalJobId": {}}')
    site.write("dumps/last page", json.dumps(response([])))
    site.cli("import", "dumps")
    assert site.row("select records_read, rejected from loads") == (322 * len(DUMPS), 0)
    assert site.value("select count(distinct ad_hash) from ads") == 322
    assert site.rows(FIGURES) == original.rows(FIGURES)
    # A job's own ad is the fuller copy.
    site.cli("import", history)
    assert site.books()["jobs"] == original.books()["jobs"]


def test_a_search_that_is_partial_or_cut_short_is_a_hole(site):
    documents = documents_of(25)[:4]
    site.write("in/a", json.dumps(response(documents[:2], timed_out=True)))
    site.write("in/b", json.dumps(response(documents[2:])).removesuffix("]}}"))
    site.cli("import", "in", status=1)
    assert site.value("select count(*) from jobs") == 4
    first, second = (cause for (cause,) in site.rows("select reason from rejects order by place"))
    assert ("timed out" in first, "closing bracket" in second) == (True, True)


def test_a_table_of_jobs_as_people_save_it(site):
    end = at("2026-03-10 12:00")
    header = ",globaljobid,Owner,JobStatus,CompletionDate,RemoteWallClockTime,RequestCpus,Env\n"
    site.write(
        "jobs.csv",
        "Jobs of March,,\n\n"
        + header
        + f"0,ap#1.0#1,007,4.0,{end}.0,3600,2,NaN\n"
        + '1,ap#2.0#1,"M\xfcller, A",4,2026-03-10T13:00:00+01:00,1.8e3,undefined,"a\nb"\n'
        + f"2,ap#3.0#1,bob,4,{end}000,7200,,\n\n"
        + f'3,ap#4.0#1,bob,4,{end},"3,600",1,PASSWORD=hunter2\n'
        + "4,ap#5.0#1,bob,4,3/10/2026,60,1,\n"
        + "5,ap#6.0#1,bob,4,1.77E+09,60,1,\n"
        + "6,ap#7.0#1,bob,4\n",
    )
    site.cli("import", "jobs.csv", status=1)
    assert site.rows("select owner, epoch(ended_at), core_hours from jobs order by all") == [
        ("007", end, 2),
        ("M\xfcller, A", end, 0.5),
        ("bob", end, 2),
    ]
    rejects = site.rows("select place, reason from rejects order by global_job_id")
    words = "plain numbers", "ISO 8601", "was rounded", "it has 4 cells"
    for (place, reason), line, word in zip(rejects, (9, 10, 11, 12), words, strict=True):
        assert place.endswith(f"line {line}") and word in reason
    assert "hunter2" not in str(
        pyarrow.parquet.read_table(next(site.warehouse.glob("ledger/reject/*/*.parquet")))
    )
    site.load(*(job(n, GlobalJobId=f"ap#{n}.0#1") for n in (4, 5, 6, 7)))
    assert site.rows("from holes where is_open") == []
    error = site.cli("import", site.write("b.csv", "ClusterId,Owner\n1,bob\n"), status=2).err
    assert "has no GlobalJobId" in error


def test_an_export_in_its_own_words_counts_each_job_once_and_as_it_ended(site):
    end, whole = at("2026-03-10 12:00"), job(1, cores=4)
    site.load(whole | {f"Extra{n}": n for n in range(80)})
    rows = [
        f"{whole['GlobalJobId']};user-7f3a;Completed;Vanilla;{end};3600",
        f"ap#2.0#1;bob@example.org;Removed;Vanilla;{end};3600",
        f"ap#3.0#1;bob;4;Scheduler;{end};3600",
        f"ap#4.0#1;bob;4;Vanilla;{end};3.600",
    ]
    header = "GlobalJobId;Owner;JobStatus;Universe;EnteredCurrentStatus;RemoteWallClockTime"
    told = site.cli("import", site.write("jobs.csv", "\n".join([header, *rows])), status=1).err
    assert ("billed for one core" in told, "read two ways" in told) == (True, True)
    fields = {"GlobalJobId.keyword": "ap#5.0#1", "JobStatus": 4, "RemoteWallClockTime": 3600}
    fields |= {"CompletionDate": "2026-03-10T12:00:00.000Z", "RequestCpus": 2, "Owner": "cai"}
    found = {"_index": "jobs", "fields": {name: [value] for name, value in fields.items()}}
    site.cli(
        "import", site.write("fields.json", json.dumps({"took": 1, "hits": {"hits": [found]}}))
    )
    assert site.rows("select owner, status, core_hours from jobs order by global_job_id") == [
        ("bob", "removed", 1),
        ("bob", "completed", 0),
        ("cai", "completed", 2),
        ("alice", "completed", 4),
    ]
