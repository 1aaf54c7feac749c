"""Which records are billed, and for how much."""

import pytest

from support.ads import NOON, Raw, at, changed, epoch, history, job


def test_cores_come_from_the_first_attribute_that_has_them(site):
    site.load(
        job(1, cores=8, RequestCpus=2),
        job(2, cores=None, MachineAttrCpus0=6, RequestCpus=2),
        job(3, cores=-1, MATCH_EXP_JOB_GLIDEIN_Cpus="48", RequestCpus=2),
        job(
            4,
            cores=None,
            RequestCpus=Raw("ifThenElse(Big, Half * 2, 1)"),
            Big=True,
            Half=Raw("1 + 1"),
        ),
        job(5, cores=None, RequestCpus=Raw("TARGET.TotalCpus"), OriginalCpus=3),
        job(6, cores=Raw("undefined"), RequestCpus=Raw("error")),
        job(7, cores=2, JobUniverse=11, AllRemoteHosts="slot1@a,slot1@b, slot2@b", MaxHosts=1),
        job(8, cores=None, RequestCpus=Raw("ifThenElse(Big, Half * 2, 1)"), Big=False),
    )
    assert site.by_cluster("core_hours") == {1: 8, 2: 6, 3: 48, 4: 4, 5: 3, 6: 1, 7: 6, 8: 1}
    assert site.rows("select cluster_id from jobs where 'cores_assumed' in flags") == [(6,)]


def test_cpu_time_and_gpus(site):
    cpu = {"RemoteUserCpu": 100, "RemoteSysCpu": 10, "CumulativeRemoteSysCpu": 20}
    # Ten minutes until an eviction, and then an hour in which the schedd was restarted.
    restarted = {"wall": 4200, "queued": NOON - 6000, "RemoteUserCpu": 3000, "RemoteSysCpu": 0}
    restarted |= dict.fromkeys(("JobStartDate", "JobLastStartDate"), NOON - 5000)
    restarted |= {"LastVacateTime": NOON - 4400, "JobCurrentStartDate": NOON - 3600}
    restarted |= {"NumShadowStarts": 3, "NumJobReconnects": 1}
    site.load(
        job(1, **cpu, CumulativeRemoteUserCpu=200, GpusProvisioned=2, RequestGPUs=1),
        job(
            2, **cpu, CumulativeRemoteUserCpu=200, NumJobStarts=2, AssignedGPUs="GPU-a, GPU-b,GPU-c"
        ),
        job(3, RemoteUserCpu=0, CumulativeRemoteUserCpu=50, RequestGpus=Raw("2 - 1")),
        job(4, RemoteUserCpu=90, CumulativeRemoteUserCpu=0, NumJobStarts=2),
        job(5, **restarted, NumJobStarts=1, CumulativeRemoteUserCpu=500 + 3000),
        job(6, **restarted, NumJobStarts=2, CumulativeRemoteUserCpu=600 + 2 * 3000),
        with_epochs := job(7, **restarted, NumJobStarts=2, CumulativeRemoteUserCpu=500 + 2 * 3000),
        epoch(with_epochs, NOON - 5000, NOON - 4400, "wn1", RemoteUserCpu=500),
        epoch(with_epochs, NOON - 3600, NOON, "wn1", RemoteUserCpu=3000),
    )
    assert site.by_cluster("cpu_seconds, gpu_hours") == {
        1: (110, 2),
        2: (220, 3),
        3: (50, 1),
        4: (90, 0),
        5: (3500, 0),
        6: (3600, 0),
        7: (3500, 0),
    }


def test_an_absurd_value_flags_one_job_and_stops_nothing(site):
    result = site.load(
        job(1, wall=568, RemoteSysCpu=18446744146),
        job(2, RemoteWallClockTime=1e300),
        job(3, RemoteWallClockTime=-5),
        job(4, RemoteWallClockTime=Raw('real("INF")')),
        job(5, cores=1e30, RequestCpus=2, NumJobStarts=1e40, ExitCode=1e99, RequestMemory=-1e308),
        job(6, CompletionDate=99999999999999999, JobStartDate=-1, JobCurrentStartDate=1e200),
        job(
            7,
            RemoteWallClockTime=Raw("3.6E+03"),
            NumHoldsByReason=Raw("[ A = 99999999999999; B = 2 ]"),
        ),
    )
    assert "impossible values" in result.err
    assert site.by_cluster("core_hours, cpu_seconds is null, flags") == {
        1: (568 / 3600, True, ["absurd_cpu_time"]),
        2: (0, False, ["absurd_wall_time"]),
        3: (0, False, ["absurd_wall_time"]),
        4: (0, False, ["absurd_wall_time"]),
        5: (2, False, ["absurd_cores"]),
        6: (1, False, ["absurd_date"]),
        7: (1, False, []),
    }


def test_only_jobs_that_held_one_of_our_slots_are_billable(site):
    routed = {"JobUniverse": 9, "RoutedFromJobId": "1.0", "host": None}
    site.load(
        job(1, JobUniverse=7, host=None),
        job(2, JobUniverse=12, host=None),
        job(3, JobUniverse=9, host=None, GridResource="batch slurm"),
        job(4, **routed, GridResource="condor ap2.example.org cm.example.org"),
        job(5, **routed, GridResource="batch condor"),
        job(6, **routed, GridResource="batch slurm"),
        job(7, JobUniverse=10),
    )
    hours = "is_billable, core_hours, cpu_hours, hepspec_hours, wall_seconds"
    expected = dict.fromkeys(range(1, 6), (False, 0, 0, 0, 3600))
    assert site.by_cluster(hours) == expected | dict.fromkeys((6, 7), (True, 1, 0.5, None, 3600))


def test_unfinished_jobs_and_other_daemons_records_are_counted_but_not_stored(site):
    text = history(
        *(job(status, JobStatus=status) for status in (1, 2, 5)),
        job(9),
    )
    text += 'MyType = "Scheduler"\nName = "ap1"\n*** SCHEDD CurrentTime=1\n'
    text += 'TransferFileBytes = 5\n*** INPUT ClusterId=9 ProcId=0 RunInstanceId=0 Owner="a" CurrentTime=1\n'
    site.cli("import", site.write("mixed", text))
    assert site.row("select records_read, stored, not_final from loads") == (6, 1, 5)
    assert site.by_cluster("core_hours") == {9: 1}


def test_removed_jobs_count_and_end_when_they_were_removed(site):
    removed = {"JobStatus": 3, "EnteredCurrentStatus": NOON + 99}
    site.load(
        job(1, **removed, CompletionDate=0, ExitCode=3),
        job(
            2,
            **removed,
            CompletionDate=None,
            RemoteWallClockTime=None,
            RemoteUserCpu=None,
            host=None,
        ),
        job(3, **removed),
        job(4, ExitSignal=15),
        job(5, ExitBySignal=True, ExitSignal=9),
    )
    assert site.by_cluster(
        f"status, epoch(ended_at) - {NOON}, core_hours, exit_code, exit_signal"
    ) == {
        1: ("removed", 99, 1, None, None),
        2: ("removed", 99, 0, None, None),
        3: ("removed", 0, 1, 0, None),
        4: ("completed", 0, 1, 0, None),
        5: ("completed", 0, 1, None, 9),
    }


def test_a_start_inherited_from_an_earlier_routing_is_ignored(site):
    site.load(job(1, queued=NOON - 4000, JobStartDate=NOON - 9000))
    assert site.value("select queue_wait_seconds from jobs") == 400


def test_columns_for_diagnosis_have_the_right_units(site):
    site.load(
        job(
            RequestMemory=Raw("ifThenElse(MemoryUsage =!= undefined, MemoryUsage, 1)"),
            MemoryUsage=Raw("((ResidentSetSize + 1023) / 1024)"),
            ResidentSetSize=2_500_000,
            ResidentSetSize_RAW=2 * 2**20,
            MemoryProvisioned=4096,
            RequestDisk=Raw("DiskUsage"),
            DiskUsage=10240,
            DiskUsage_RAW=5120,
            DiskProvisioned=20480,
            NumHoldsByReason=Raw("[ JobPolicy = 2; UserRequest = 1 ]"),
            LastHoldReasonCode=3,
            AccountingGroup="group_a.b.alice",
            MachineAttrGLIDEIN_ResourceName0="B",
            MachineAttrGLIDEIN_ResourceName1="A",
            MachineAttrGLIDEIN_ResourceName9="Z",
            ContainerImage="x.sif",
        )
    )
    assert site.row("select columns('_mib$') from jobs") == (2442, 4096, 2048, 10, 20, 5)
    assert site.row(
        "select holds, hold_code, accounting_group, site, sites, container_image, cpu_efficiency from jobs"
    ) == (3, 3, "group_a.b", "B", ["B", "A", "Z"], "x.sif", 0.5)
    assert site.rows("select reason, holds from holds order by all") == [
        ("JobPolicy", 2),
        ("UserRequest", 1),
    ]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "America/Los_Angeles"])
def test_months_and_days_are_utc_in_any_time_zone(site, zone):
    path = site.write("h", history(job(end=at("2026-02-01 02:00"), wall=3 * 3600, cores=4)))
    site.process("import", path, env={"TZ": zone})
    query = f"""set TimeZone = '{zone}';
        select day::text, core_hours::int from usage_daily
        union all select month, core_hours::int from usage_monthly order by all"""
    out = site.process("sql", query, "--format", "csv", env={"TZ": zone}).out
    assert out.splitlines()[1:] == ["2026-01-31,4", "2026-02,12", "2026-02-01,8"]


def test_the_winning_copy_has_more_wall_time_then_more_attributes_then_the_later_end(site):
    later = {"CompletionDate": NOON + 40 * 86400}
    longer = job(1, wall=7200, GlobalJobId=job(1)["GlobalJobId"])
    site.load(longer, changed(job(2), Extra=1), job(3), source="a")
    site.load(
        changed(job(1), Extra=1, **later),
        changed(job(2), **later),
        changed(job(3), **later),
        source="b",
    )
    assert site.by_cluster("month, core_hours") == {
        1: ("2026-03", 2),
        2: ("2026-03", 1),
        3: ("2026-04", 1),
    }


def test_an_id_without_a_time_is_told_apart_by_qdate(site):
    same = {"GlobalJobId": "ap1.example.org#1.0"}
    site.load(job(1, **same), job(1, end=NOON + 500, **same), job(1, Extra=1, **same))
    assert site.value("select count(*) from jobs") == 2
