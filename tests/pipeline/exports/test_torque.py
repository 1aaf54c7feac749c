"""Torque logs, split the way that their readers split them."""

from urllib.parse import unquote

from support.ads import NOON, at, epoch, job


def export(site, *options, status=0):
    return site.cli("export", "torque", "2026-03", "--out", "logs", *options, status=status)


def lines(site, day="20260310"):
    found = []
    for line in (site.folder / "logs" / day).read_text("ascii").splitlines():
        stamp, kind, job_id, rest = line.split(";")
        pairs = [item.split("=", 1) for item in rest.split()]
        assert len(dict(pairs)) == len(pairs)
        found.append((stamp, kind, job_id, dict(pairs)))
    return found


def days(site):
    return sorted(path.name for path in (site.folder / "logs").iterdir())


def test_an_end_record(site):
    ad = job(7, wall=100 * 3600 + 62, cores=8, RequestGPUs=2, RequestMemory=4000)
    site.load(ad | {"ExitCode": 3, "ProjectName": "sky", "ResidentSetSize_RAW": 2048})
    assert "1 E record and 0 D records to 1 file" in export(site).out
    queued = str(NOON - 360_062 - 60)
    fields = {
        "user": "alice",
        "group": "sky",
        "account": "sky",
        "jobname": ad["GlobalJobId"],
        "queue": "vanilla",
        **dict.fromkeys(("ctime", "qtime", "etime"), queued),
        "start": str(NOON - 360_062),
        "owner": "alice@ap1.example.org",
        "exec_host": "wn1.example.org/0-7",
        "Resource_List.ncpus": "8",
        "Resource_List.nodect": "1",
        "Resource_List.nodes": "1:ppn=8:gpus=2",
        "Resource_List.mem": "4000mb",
        "end": str(NOON),
        "Exit_status": "3",
        "resources_used.cput": "50:00:31",
        "resources_used.mem": "2048kb",
        "resources_used.vmem": "0kb",
        "resources_used.walltime": "100:01:02",
    }
    assert lines(site) == [("03/10/2026 12:00:00", "E", "7[0].ap1.example.org", fields)]


def test_which_jobs_get_which_records(site):
    removed = {"JobStatus": 3, "CompletionDate": 0}
    site.load(
        job(1, **removed),
        job(2, wall=0, host=None, JobStartDate=None, **removed),
        job(3, ExitBySignal=True, ExitSignal=9, ExitCode=None),
        job(4, JobUniverse=7, host=None),
        job(5, LastRemotePool="cm.elsewhere.org"),
    )
    assert "1.00 core-hours of 1 job that ran at other sites" in export(site).err
    found = [(job_id[0], kind, f.get("Exit_status")) for _, kind, job_id, f in lines(site)]
    assert found == [("1", "D", None), ("1", "E", "271"), ("2", "D", None), ("3", "E", "265")]
    export(site, "--offsite")
    assert [job_id[0] for _, kind, job_id, _ in lines(site) if kind == "E"] == ["1", "3", "5"]


def test_time_back_in_the_queue_is_not_between_start_and_end(site):
    ad = job(wall=3000, cores=8, queued=NOON - 9000, NumJobStarts=2, JobStartDate=NOON - 6000)
    ad |= {"LastRemoteWallClockTime": 2000.0, "JobCurrentStartDate": NOON - 2000}
    site.load(ad, epoch(ad, NOON - 6000, NOON - 5000, "wn2", CpusProvisioned=4, NumJobStarts=1))
    assert "last run's cores for all runs of 1 job" in export(site).err
    ((*_, fields),) = lines(site)
    assert int(fields["end"]) - int(fields["start"]) == 3000


def test_job_text_stays_inside_its_field(site):
    text = "a b;E;user=root\t\u2028Müller/1+x%20"
    site.load(job(1), job(2, host="w;n/1+x", Owner=text, ProjectName=text))
    export(site)
    (*_, plain), (*_, odd) = lines(site)
    assert odd.keys() == plain.keys() | {"account"}
    assert {unquote(odd[name]) for name in ("user", "group", "account")} == {text}
    assert odd["exec_host"] == "w%3Bn%2F1%2Bx.example.org/0"


def test_files_follow_utc_days_and_a_second_export_replaces_them(site):
    first, after = at("2026-03-01 00:00"), at("2026-04-01 00:00")
    site.load(job(1, end=first - 1), job(2, end=first), job(3, end=after))
    site.load(job(4, end=after - 1))
    site.process("export", "torque", "2026-03", "--out", "logs", env={"TZ": "Asia/Tokyo"})
    assert days(site) == ["20260301", "20260331"]
    assert lines(site, "20260331")[0][0] == "03/31/2026 23:59:59"
    site.cli("void", "import:2")
    export(site)
    assert days(site) == ["20260301"]
    assert len(lines(site, "20260301")) == 1


def test_a_real_torque_log_is_never_overwritten(one_job, tmp_path):
    site = one_job.copy(tmp_path)
    content = "03/20/2026 00:00:01;Q;17.pbs.example.org;queue=long\n"
    log = site.write("logs/20260320", content)
    assert "no export wrote it" in export(site, status=2).err
    assert (days(site), log.read_text()) == (["20260320"], content)
