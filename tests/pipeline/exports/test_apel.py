"""APEL messages, read the way that the server reads them."""

import os
import re
import shlex
import shutil
from datetime import UTC, datetime

import pytest
from dirq.QueueSimple import QueueSimple

from condor_ledger.exports.apel import outbox
from condor_ledger.exports.apel.export import export_apel
from condor_ledger.exports.result import Export, Uncovered
from condor_ledger.ledger.entries import read_entries
from condor_ledger.storage.warehouse import Warehouse
from support.ads import NOON, at, epoch, job
from support.apel import HOST, JOB, PILOT, SUMMARY, SYNC, amount, parse, routed
from support.site import Site


def records(site, header, folder="out"):
    paths = sorted((site.folder / folder).rglob("*"))
    messages = (parse(path.read_bytes()) for path in paths if path.is_file())
    return [record for kind, found in messages if kind == header for record in found]


def export(site, *options, out="out", month="2026-03", status=0):
    return site.cli("export", "apel", month, "--out", out, *options, status=status)


def summary_hours(summaries):
    return sum(amount(r["NormalisedWallDuration"]) * int(r["Processors"]) for r in summaries) / 3600


def add_config(site, text):
    site.configure(site.config.read_text() + text)


def publications(site):
    return read_entries(Warehouse.open(site.warehouse), "publish")


def test_a_summary_leaves_the_cores_to_the_portal(grid):
    grid.load(routed(cores=8, x509userproxysubject="/DC=org/CN=Pilot"))
    export(grid)
    assert len(list((grid.folder / "out").iterdir())) == 2
    when = {"Site": "T2", "Month": "3", "Year": "2026", "SubmitHost": HOST, "NumberOfJobs": "1"}
    assert records(grid, SYNC) == [when]
    assert records(grid, SUMMARY) == [
        when
        | {
            "GlobalUserName": "/DC=org/CN=Pilot",
            "VO": "atlas",
            "VOGroup": "/atlas/uk",
            "VORole": "Role=pilot",
            "Infrastructure": "grid",
            "Processors": "8",
            "NodeCount": "1",
            "EarliestEndTime": str(NOON),
            "LatestEndTime": str(NOON),
            "WallDuration": "3600",
            "CpuDuration": "1800",
            "NormalisedWallDuration": "{HEPscore23: 45000}",
            "NormalisedCpuDuration": "{HEPscore23: 22500}",
        }
    ]


def test_a_job_record(grid):
    ad = routed(cores=8, ResidentSetSize_RAW=2048)
    grid.load(ad)
    export(grid, "--records", "jobs")
    assert records(grid, SUMMARY) == []
    assert records(grid, JOB) == [
        {
            "Site": "T2",
            "SubmitHost": HOST,
            "MachineName": "ap1.example.org",
            "LocalJobId": ad["GlobalJobId"],
            "LocalUserId": "alice",
            "FQAN": PILOT,
            "VO": "atlas",
            "VOGroup": "/atlas/uk",
            "VORole": "Role=pilot",
            "WallDuration": "3600",
            "CpuDuration": "1800",
            "Processors": "8",
            "NodeCount": "1",
            "StartTime": str(NOON - 3600),
            "EndTime": str(NOON),
            "InfrastructureType": "grid",
            "MemoryReal": "2048",
            "ServiceLevel": "{HEPscore23: 12.500}",
        }
    ]


def test_a_month_holds_the_jobs_that_ended_in_it(grid):
    first, after = at("2026-03-01 00:00"), at("2026-04-01 00:00")
    grid.load(*(routed(n, end=e) for n, e in enumerate((first - 1, first, after - 1, after), 1)))
    export(grid)
    (summary,) = records(grid, SUMMARY)
    assert (summary["NumberOfJobs"], summary["WallDuration"]) == ("2", "7200")
    assert (summary["EarliestEndTime"], summary["LatestEndTime"]) == (str(first), str(after - 1))


def restarted(first_host):
    """1,000 s on 4 cores of `first_host`, then 2,000 s on 8 cores at 12.5."""
    ad = routed(wall=3000, cores=8, queued=NOON - 9000, NumJobStarts=2)
    ad |= {"LastRemoteWallClockTime": 2000.0, "JobCurrentStartDate": NOON - 2000}
    return ad, epoch(ad, NOON - 6000, NOON - 5000, first_host, CpusProvisioned=4, NumJobStarts=1)


def test_each_run_keeps_its_cores_and_score_and_the_job_counts_once(grid):
    grid.load(*restarted("wn2"))
    export(grid)
    names = ("Processors", "WallDuration", "NormalisedWallDuration", "NumberOfJobs")
    assert sorted(tuple(r[name] for name in names) for r in records(grid, SUMMARY)) == [
        ("4", "1000", "{HEPSPEC: 10000}", "0"),
        ("8", "2000", "{HEPscore23: 25000}", "1"),
    ]
    export(grid, "--records", "jobs", "--trial", out="jobs")
    (record,) = records(grid, JOB, "jobs")
    assert (record["WallDuration"], record["Processors"]) == ("3000", "8")
    assert amount(record["ServiceLevel"]) == (1000 * 4 * 10 + 2000 * 8 * 12.5) / (3000 * 8)


def test_only_the_unscored_run_of_a_job_is_left_out(grid):
    grid.load(*restarted("wn9"))
    assert "Left out: 1.11 core-hours of 1 job" in export(grid, status=1).err
    (summary,) = records(grid, SUMMARY)
    assert (summary["WallDuration"], summary["NumberOfJobs"]) == ("2000", "1")


def test_what_is_not_the_sites_grid_work_is_named_and_left_out(grid):
    grid.load(
        routed(1),
        job(2, cores=2),
        routed(3, cores=4, LastRemotePool="cm.elsewhere.org"),
        routed(4, JobUniverse=7, host=None),
        routed(5, wall=0, host=None, JobStatus=3, CompletionDate=0, JobStartDate=None),
    )
    err = export(grid).err
    assert "2.00 core-hours of 1 job that came through no CE" in err
    assert "4.00 core-hours of 1 job that ran at other sites" in err
    assert "1 job that ran on the submit host" in err
    assert "1 job that never ran" in err
    assert summary_hours(records(grid, SUMMARY)) == 12.5

    export(grid, "--local")
    found = {(r["Infrastructure"], r["SubmitHost"]) for r in records(grid, SUMMARY)}
    assert found == {("grid", HOST), ("local", "ap1.example.org")}
    assert summary_hours(records(grid, SUMMARY)) == 3 * 12.5


def test_a_default_score_is_published_only_on_request(grid):
    add_config(grid, "default = 8.0\n")
    grid.load(routed(1), routed(2, host="wn9", cores=2))
    assert "2.00 core-hours of 1 job whose score is only the site" in export(grid, status=1).err
    assert summary_hours(records(grid, SUMMARY)) == 12.5
    assert [r["NumberOfJobs"] for r in records(grid, SYNC)] == ["1"]

    assert "default score for 2.00 core-hours" in export(grid, "--default-scores").err
    assert summary_hours(records(grid, SUMMARY)) == 12.5 + 2 * 8
    export(grid)
    assert summary_hours(records(grid, SUMMARY)) == 12.5 + 2 * 8
    export(grid, "--no-default-scores", "--old-keys", "zero", status=1)
    assert summary_hours(records(grid, SUMMARY)) == 12.5


def test_keys_configure_an_export_and_flags_override_them(grid):
    add_config(
        grid,
        '[sources.ce1]\nkind = "ce"\nroutes_to = "ap1.example.org"\nsubmit_host = "ce1:9619/x"\n'
        '[apel]\noutgoing = "spool"\nrecords = "jobs"\ninclude_local = true\n'
        "include_user_dns = false\n",
    )
    grid.load(routed(1, x509userproxysubject="/CN=Someone"), job(2), routed(3, schedd="ap2"))
    result = export_apel(grid.open(), "2026-03")
    assert (result.problems, result.total.jobs, result.total.hepspec_hours) == ([], 3, 37.5)
    assert any("SubmitHost from the schedd's name for 1 job" in text for text in result.warnings)
    assert set(result.files) == set((grid.folder / "spool").glob("*/*"))
    found = records(grid, JOB, "spool")
    hosts = {"ce1:9619/x", "ap1.example.org", HOST.replace("ap1", "ap2")}
    assert {r["SubmitHost"] for r in found} == hosts
    assert not any("GlobalUserName" in r for r in found)

    export(grid, "--no-local", "--records", "summaries", "--trial")
    assert [r["Infrastructure"] for r in records(grid, SUMMARY)] == ["grid", "grid"]
    assert "would be sent" in export(grid, "--trial", out="spool", status=2).err
    assert len(publications(grid)) == 2


@pytest.mark.parametrize(("options", "header"), [((), SUMMARY), (("--records", "jobs"), JOB)])
def test_job_text_stays_inside_its_field(grid, options, header):
    texts = {
        "a%%%b": r"a%\x25%b",
        "Müller": r"M\xC3\xBCller",
        "x\u2028Site: other": r"x\xE2\x80\xA8Site: other",
        "x\x0bNumberOfJobs: 9\x1c": r"x\x0BNumberOfJobs: 9\x1C",
        " padded ": "padded",
        "NULL": None,
    }
    long_texts = ["y" * 300 + end for end in "12"]
    ads = [routed(n, x509userproxysubject=t) for n, t in enumerate([*texts, *long_texts], 1)]
    grid.load(*ads)
    export(grid, *options)
    found = records(grid, header)
    names = {record.get("GlobalUserName") for record in found}
    assert {record["Site"] for record in found} == {"T2"}
    assert len(found) == len(names) == 8
    assert [len(name) for name in names - set(texts.values())] == [255, 255]


def test_keys_that_the_server_cannot_tell_apart_are_one_record(grid):
    spellings = ["cms", "CMS", "cms ", "none", None]
    grid.load(*(routed(n, x509UserProxyFirstFQAN=vo) for n, vo in enumerate(spellings, 1)))
    export(grid)
    found = {r.get("VO"): r["NumberOfJobs"] for r in records(grid, SUMMARY)}
    assert found == {"CMS": "3", None: "2"}


def test_a_record_that_the_server_would_refuse_spoils_no_message(grid):
    too_long = routed(2, wall=10_000_000, cores=256, RemoteUserCpu=float(2**31))
    grid.load(routed(1, ResidentSetSize_RAW=2**32), too_long)
    err = export(grid, "--records", "jobs", status=1).err
    assert "CpuDuration is outside 0 to 2,147,483,647" in err
    assert too_long["GlobalJobId"] in err
    (record,) = records(grid, JOB)
    assert "MemoryReal" not in record
    assert [r["NumberOfJobs"] for r in records(grid, SYNC)] == ["1"]


def test_messages_are_split_by_records_and_by_bytes():
    small = [f"Site: {n}\n%%\n" for n in range(2001)]
    assert [len(parse(m)[1]) for m in outbox.messages_of(JOB, small)] == [1000, 1000, 1]
    large = [f"Site: {n:01990d}\n%%\n" for n in range(600)]
    messages = list(outbox.messages_of(JOB, large))
    # A header and 249 records of 2,000 bytes fit in 500,000 bytes.
    assert [len(parse(m)[1]) for m in messages] == [249, 249, 102]
    assert [int(r["Site"]) for m in messages for r in parse(m)[1]] == list(range(600))


def test_a_dirq_holds_the_same_messages_as_flat_files(grid):
    grid.load(routed())
    export(grid)
    export(grid, "--layout", "dirq", out="queue")
    queue = QueueSimple(str(grid.folder / "queue"))
    queued = [queue.get(name) for name in queue if queue.lock(name)]
    assert sorted(queued) == sorted(path.read_bytes() for path in (grid.folder / "out").iterdir())
    assert all(re.fullmatch("[0-9a-f]{8}", name) for name in os.listdir(grid.folder / "queue"))
    assert "--layout dirq" in export(grid, out="queue", status=2).err


def test_a_late_job_gives_new_totals_that_replace_the_unsent_ones(grid):
    grid.load(routed(1))
    export(grid)
    assert "0 new, 0 changed, 2 unchanged" in export(grid).out
    grid.load(routed(2))
    entries = len(publications(grid))
    out = export(grid, "--dry-run", out="unused").out
    assert re.search(r"atlas +2 +25\.00 +1 +12\.50", out)
    assert "0 new, 2 changed, 0 unchanged" in out
    assert not (grid.folder / "unused").exists()
    assert len(publications(grid)) == entries

    other = grid.write("out/cloud-message", f"{SYNC}\n")
    export(grid)
    assert [r["NormalisedWallDuration"] for r in records(grid, SUMMARY)] == ["{HEPscore23: 90000}"]
    assert other.exists()


def retype_host(site):
    """The same work under another key."""
    site.write("hosts.csv", "host,score,type\nwn1,12.5,HEPSPEC\n")
    site.approved("rebuild")


def test_an_old_key_stops_an_export_until_it_is_zeroed(grid):
    grid.load(routed())
    export(grid, out="sent")
    retype_host(grid)
    for options in (["--dry-run"], []):
        err = export(grid, *options, status=1).err
        assert "double-count: 1 summary record published earlier, with 12.50" in err
        assert "ServiceLevelType: HEPscore23" in err
    assert records(grid, SUMMARY) == []

    export(grid, "--old-keys", "zero")
    # The key is settled, and its withdrawal outlives the next export.
    assert "2 unchanged, 0 old" in export(grid).out
    new, zeroed = records(grid, SUMMARY)
    (sent,) = records(grid, SUMMARY, "sent")
    assert new["NormalisedWallDuration"] == "{HEPSPEC: 45000}"
    del sent["EarliestEndTime"], sent["LatestEndTime"]
    nothing = dict.fromkeys(("WallDuration", "CpuDuration", "NumberOfJobs"), "0")
    nothing |= dict.fromkeys(("NormalisedWallDuration", "NormalisedCpuDuration"), "{HEPscore23: 0}")
    assert zeroed == sent | nothing
    grid.cli("verify")


def test_job_records_must_be_deleted_before_summaries_follow(grid):
    grid.load(routed(1), routed(2, end=NOON + 86400))
    export(grid, "--records", "jobs", out="sent")
    err = export(grid, "--old-keys", "zero", status=1).err
    assert "2 job records published earlier, with 25.00 HEPSPEC-hours" in err
    assert records(grid, SUMMARY) == []
    export(grid, "--old-keys", "forget")
    assert "2 unchanged, 0 old" in export(grid).out
    assert summary_hours(records(grid, SUMMARY)) == 25


def test_changed_and_voided_job_records_are_noticed(grid):
    grid.load(routed(1))
    export(grid, "--records", "jobs")
    retype_host(grid)
    assert "changes 1 job record published" in export(grid, "--records", "jobs", status=1).err
    assert [r["ServiceLevel"] for r in records(grid, JOB)] == ["{HEPscore23: 12.500}"]
    export(grid, "--records", "jobs", "--old-keys", "forget")
    assert [r["ServiceLevel"] for r in records(grid, JOB)] == ["{HEPSPEC: 12.500}"]
    grid.cli("void", "import:1")
    err = export(grid, "--records", "jobs", "--dry-run", status=1).err
    assert "1 job record published earlier" in err
    assert "1 sync record published earlier" in err


def test_a_crash_in_the_hand_over_forgets_no_key_and_no_withdrawal(grid, monkeypatch):
    def crash_while(*options):
        def hand_over_one(box):
            box.staged[0].rename(grid.folder / "picked-up")
            raise OSError(28, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(outbox.Outbox, "hand_over_flat", hand_over_one)
            export(grid, *options, status=1)
        assert list((grid.folder / "out").iterdir()) == []

    grid.load(routed())
    crash_while()
    retype_host(grid)
    err = export(grid, "--dry-run", status=1).err
    assert "was interrupted" in err
    assert "1 summary record published earlier" in err

    crash_while("--old-keys", "zero")
    export(grid, "--old-keys", "zero")
    found = [r["NormalisedWallDuration"] for r in records(grid, SUMMARY)]
    assert found == ["{HEPSPEC: 45000}", "{HEPscore23: 0}"]
    assert "interrupted" not in export(grid, "--dry-run").err


def test_damaged_keys_are_not_taken_for_none(grid):
    grid.load(routed())
    export(grid)
    (keys,) = grid.warehouse.glob("ledger/attachments/*-keys.parquet")
    keys.write_bytes(b"")
    assert "was changed after it was written" in export(grid, out="again", status=1).err
    assert records(grid, SUMMARY, "again") == []


def test_wrong_usage_changes_nothing(grid):
    grid.load(routed())
    assert "not a month" in export(grid, month="March", status=2).err
    assert "has not begun" in export(grid, month="2099-01", status=2).err
    assert "is a file" in export(grid, out="hosts.csv/out", status=2).err
    assert "inside the warehouse" in export(grid, out="warehouse/out", status=2).err
    assert "apel.outgoing" in grid.cli("export", "apel", "2026-03", status=2).err
    for text, advice in {
        "": 'site = "NAME"',
        'site = "A\\nB"': "APEL cannot take site",
        'site = "T2"\n[sources.a]\nhistory = "h"\nsubmit_host = "x"': "describes a CE",
        'site = "T2"\n[apel]\nlayout = "queue"': "apel.layout",
    }.items():
        grid.configure(text)
        assert advice in export(grid, status=2).err
    assert not (grid.folder / "out").exists()
    assert publications(grid) == []


def test_an_empty_month_needs_attention_and_a_running_one_says_so(grid):
    now = datetime.now(UTC)
    grid.load(routed(end=int(now.timestamp())))
    assert "no jobs to publish" in export(grid, month="2020-01", status=1).err
    assert publications(grid) == []
    assert "is not over" in export(grid, month=f"{now:%Y-%m}").err


def test_the_demo_sites_summaries_add_up_to_its_jobs(demo, tmp_path):
    site = Site(shutil.copytree(demo.folder, tmp_path / "demo"))
    month, jobs, hours = site.row("""
        select month, count(*), sum(hepspec_hours)
        from jobs
        where routed_from_job_id is not null and not is_offsite and hepspec_hours > 0
        group by month order by month desc limit 1""")
    export(site, "--layout", "flat", month=month)
    summaries = records(site, SUMMARY)
    rounding_hours = sum(int(r["Processors"]) for r in summaries) * 0.5 / 3600
    assert summary_hours(summaries) == pytest.approx(hours, abs=rounding_hours)
    for found in (summaries, records(site, SYNC)):
        assert sum(int(r["NumberOfJobs"]) for r in found) == jobs


def test_a_job_id_in_a_suggested_command_stays_one_argument():
    job_id = "ap1#1.0#1'; echo $HOME '"
    result = Export("2026-03")
    result.coverage["no_wall_time"] = Uncovered(jobs=1, example=job_id)
    result.word_coverage()
    (problem,) = result.problems
    assert shlex.split(problem.partition("See: ")[2]) == ["condor-ledger", "explain", job_id]
