"""Each run has its own memory, CPU model and GPU model."""

from support.ads import NOON, Raw, changed, epoch, job, long_form, machine

HOUR, DAY = 3600, 86_400
CONFIG = '[benchmarks]\ntable = "hosts.csv"\n'
STOCK = {"CpuFamily": 25, "CpuModelNumber": 1, "CpuCacheSize": 512, "Microarch": "x86_64-v3"}


def heard(site, **hosts):
    ads = [machine(h, NOON + n * DAY, **more) for h, more in hosts.items() for n in (-1, 1)]
    return site.cli("import", site.write("machines", long_form(*ads)))


def card(name, model):
    return {f"GPUs_{name.replace('-', '_')}": Raw(f'[ Id = "{name}"; DeviceName = "{model}" ]')}


def test_the_rows_that_status_prints_score_every_host_of_a_model(site):
    site.configure(CONFIG)
    site.write("hosts.csv", "host,score\nold,5\n")
    hosts = {"a": STOCK | {"DetectedCpus": 128}, "b": STOCK | {"DetectedCpus": 128}}
    hosts |= {"c": STOCK | {"DetectedCpus": 64}, "d": {"CpuModelName": "Xeon(R)  Gold, 6248"}}
    heard(site, **hosts)
    site.load(*(job(n, host=host, cores=5 - n) for n, host in enumerate([*hosts, "old"])))
    printed = site.cli("status").out.partition("score of one core\n")[2].split("\n\n")[0]
    assert printed.splitlines() == [
        "host,cpu_model,score,note",
        ",family 25 model 1 cache 512 threads 128,,2 hosts with 9.00 core-hours",
        ",family 25 model 1 cache 512 threads 64,,1 host with 3.00 core-hours",
        ',"Xeon(R) Gold, 6248",,1 host with 2.00 core-hours',
    ]
    for score in (10, 17, 12):
        printed = printed.replace(",,", f",{score},", 1)
    site.write("hosts.csv", printed + "\nold,,5,\nb,,11,\n")
    site.cli("rebuild")
    heard(site, new=hosts["a"])
    site.load(job(5, host="new"))
    assert site.by_cluster("hepspec_per_core") == {0: 10, 1: 11, 2: 17, 3: 12, 4: 5, 5: 10}
    assert site.value("select hepspec_per_core from capacity where host ^@ 'new'") == 10
    assert "the host table, line 2 (family 25" in site.cli("explain", 5).out
    site.write("hosts.csv", printed.replace(",17,", ",18,"))
    site.load(job(6, host="c"))
    assert site.by_cluster("hepspec_per_core")[2] == 18
    site.cli("verify")


def test_a_run_has_the_model_of_the_cards_that_it_was_given(site):
    site.configure(CONFIG)
    site.write("hosts.csv", "host,gpu_model\nlisted*,A40\n")
    gpu = {"RequestGPUs": 1, "GPUsProvisioned": 1}
    two = {"RequestGPUs": 2, "GPUsProvisioned": 2, "GPUsAverageUsage": 0.5}
    site.load(
        job(1, host="mixed", **gpu, AssignedGPUs="GPU-a"),
        job(2, host="mixed", **gpu, AssignedGPUs="MIG-b-1"),
        job(3, host="mixed", **two, AssignedGPUs="GPU-a,GPU-c"),
        job(4, host="mixed"),
        job(5, host="listed1", **gpu),
        job(6, host="listed1", **gpu, AssignedGPUs="MIG-x"),
        job(7, host="unheard", **gpu, MachineAttrGPUs_DeviceName0="T4"),
        job(8, host="plain", **gpu, MachineAttrGPUs_DeviceName0="T4"),
        job(9, host="plain", **gpu, AssignedGPUs="MIG-made-up"),
        job(10, host="by-card", **gpu, AssignedGPUs="GPU-a", MachineAttrGPUs_DeviceName0="A100"),
        job(11, host="by-card", **gpu, AssignedGPUs="GPU-t", MachineAttrGPUs_DeviceName0="T4"),
    )
    slots = [
        machine("by-card", NOON + n * DAY, GPUs_DeviceName=model, **card(name, model))
        | {"Name": f"slot{slot}@by-card.example.org"}
        for slot, (name, model) in enumerate([("GPU-a", "A100"), ("GPU-t", "T4")], start=1)
        for n in (-1, 1)
    ]
    site.cli("import", site.write("slots", long_form(*slots)))
    cards = card("GPU-a", "H100") | card("MIG-b-1", "A100 MIG 1g.5gb") | card("GPU-c", "L40S")
    heard(site, mixed=cards, plain={"GPUs_DeviceName": "H100"})
    view = "jobs join (select ad_hash, gpu_model from job_runs) using (ad_hash)"
    assert site.by_cluster("gpu_model, flags, gpu_efficiency", view) == {
        1: ("H100", [], None),
        2: ("A100 MIG 1g.5gb", [], None),
        3: ("H100 + L40S", [], 0.25),
        4: (None, [], None),
        5: ("A40", [], None),
        6: ("A40 MIG", [], None),
        7: ("T4", [], None),
        8: ("H100", ["disputed_hardware"], None),
        9: ("H100", ["disputed_hardware"], None),
        10: ("A100", [], None),
        11: ("T4", [], None),
    }
    site.cli("verify")


def test_memory_is_that_of_each_run_and_cannot_be_edited_away(site):
    asked = {"RequestMemory": 8192, "MemoryProvisioned": 8192, "ResidentSetSize_RAW": 6000 * 1024}
    retried = job(1, wall=3 * HOUR, NumJobStarts=2, JobCurrentStartDate=NOON - HOUR, **asked)
    edited, grown = job(2, **asked), Raw("max({ 128, ResidentSetSize_RAW / 1024 })")
    site.load(
        retried,
        epoch(retried, NOON - 3 * HOUR, NOON - HOUR, "wn1", MemoryProvisioned=1024),
        epoch(retried, NOON - HOUR, NOON, "wn1"),
        changed(edited, MemoryProvisioned=1, RequestMemory=1),
        epoch(edited, NOON - HOUR, NOON, "wn1"),
        job(3, **asked | {"MemoryProvisioned": 512}),
        job(4, **asked | {"MemoryProvisioned": 512, "RequestMemory": grown}),
        job(5, **asked | {"MemoryProvisioned": 512, "JobStatus": 3, "CompletionDate": 0}),
        job(6, **asked | {"MemoryProvisioned": 1e12}),
        while_running := job(7, **asked | {"MemoryProvisioned": 1}),
        epoch(while_running, NOON - HOUR, NOON, "wn1"),
        twice := job(8, wall=3 * HOUR, NumJobStarts=2, JobCurrentStartDate=NOON - HOUR, **asked),
        epoch(twice, NOON - 3 * HOUR, NOON - HOUR, "wn1", MemoryProvisioned=1),
        epoch(twice, NOON - HOUR, NOON, "wn1"),
        job(9, **asked | {"MemoryProvisioned": 1, "JobStatus": 3, "CompletionDate": 0}),
    )
    runs = (
        "(select ad_hash, list(memory_mib order by run_number) as sizes from job_runs group by 1)"
    )
    assert site.by_cluster("sizes, flags", f"jobs join {runs} using (ad_hash)") == {
        1: ([1024, 8192], []),
        2: ([8192], ["disputed_memory"]),
        3: ([8192], ["disputed_memory"]),
        4: ([512], []),
        5: ([512], []),
        6: ([8192], ["disputed_memory"]),
        7: ([8192], ["disputed_memory"]),
        8: ([8192, 8192], []),
        9: ([8192], ["disputed_memory"]),
    }


def test_an_earlier_run_without_an_epoch_is_not_held_against_the_last_host(site):
    heard(site, wn1={"TotalGPUs": 0})
    gpu_before = {"GPUsProvisioned": 0, "RequestGPUs": 0, "AssignedGPUs": "GPU-a"}
    runs = {"NumJobStarts": 2, "JobCurrentStartDate": NOON - HOUR, "LastRemoteWallClockTime": HOUR}
    site.load(job(1, wall=3 * HOUR, **runs | gpu_before))
    assert site.row("select gpu_hours, flags, is_estimated from jobs") == (2, [], True)


def test_a_resized_job_is_corrected_and_not_disputed(site):
    runs = {
        "NumJobStarts": 2,
        "JobCurrentStartDate": NOON - 10 * HOUR,
        "CumulativeSlotTime": 170 * HOUR,
    }
    first = {"GPUsProvisioned": 1, "OriginalCpus": 2}
    last = {"MachineAttrCpus0": 16, "MachineAttrSlotWeight0": 16, "RequestCpus": 16}
    last |= {"MATCH_Cpus": 16, "MATCH_Gpus": 8, "RequestGPUs": 8}
    assert "Warning" not in site.load(job(wall=15 * HOUR, cores=2, **runs | first | last)).err
    assert site.row("select cores, gpus, core_hours, gpu_hours from jobs") == (16, 8, 170, 85)
    assert site.rows("select flag, is_correction from disputed_jobs") == [("stale_slot_size", True)]


def test_each_run_keeps_the_score_that_it_got_by_expansion_also_after_an_erasure(site):
    expanded = {"MachineHS23": "$$(HS23)", "MATCH_EXP_MachineHS23": "20", "MATCH_HS23": "20"}
    ads = []
    for cluster in (1, 2):
        final = job(cluster, wall=2 * HOUR, NumJobStarts=2, JobCurrentStartDate=NOON - HOUR)
        lagging = {"MATCH_EXP_MachineHS23": "10", "MATCH_HS23": "10"}
        ads += [
            final | expanded | {"MATCH_EXP_MachineHS23": "20" if cluster == 1 else "1"},
            epoch(final, NOON - 2 * HOUR, NOON - HOUR, "wn2", MachineHS23="10"),
            epoch(final, NOON - HOUR, NOON, "wn1", MachineHS23="20", **lagging),
        ]
    site.configure("")
    site.load(*ads)
    for _ in range(2):
        assert site.by_cluster("hepspec_hours, flags") == {1: (30, []), 2: (30, ["disputed_score"])}
        site.cli("forget", "alice", "--yes")
    site.cli("verify")


def test_the_cpu_time_of_a_parallel_job_is_that_of_all_nodes_and_runs(site):
    nodes = {
        "JobUniverse": 11,
        "AllRemoteHosts": "a@wn1,b@wn2",
        "MaxHosts": 2,
        "RemoteUserCpu": 7000,
    }
    once = job(1, **nodes, NumShadowStarts=1, CumulativeRemoteUserCpu=3500)
    twice = job(2, wall=2 * HOUR, **nodes, NumJobStarts=2, JobCurrentStartDate=NOON - HOUR)
    runs = [(once, NOON - HOUR), (twice, NOON - 2 * HOUR), (twice, NOON - HOUR)]
    site.load(once, twice, *(epoch(j, t, t + HOUR, "wn1", RemoteUserCpu=7000) for j, t in runs))
    assert site.by_cluster("cpu_seconds, flags") == {1: (7000, []), 2: (14_000, [])}


def test_the_group_is_the_one_that_htcondor_charges(site):
    groups = ["group_chem.alice", "group_pool.bio.alice", "group_chem.bob", "bio", "alice", None]
    site.load(*(job(n, AcctGroup="bio", AccountingGroup=name) for n, name in enumerate(groups)))
    found = site.rows("select accounting_group from jobs order by cluster_id")
    assert found == [
        (g,) for g in ("group_chem", "group_pool.bio", "group_chem", "bio", None, "bio")
    ]


def test_a_grid_job_waits_from_its_arrival_at_the_ce(site):
    site.configure('[sources.ce1]\nkind = "ce"\nroutes_to = "ap1.example.org"\n')
    site.load(job(1, RoutedFromJobId="7.0"), job(2))
    site.load(
        job(7, schedd="ce1", host=None, queued=NOON - 2 * HOUR, RoutedToJobId="1.0"), source="ce1"
    )
    assert site.by_cluster("queue_wait_seconds, wait_from_ce_seconds") == {
        1: (60, HOUR),
        2: (60, None),
    }
    assert site.value("select median_wait_from_ce_seconds from queue_waits") == HOUR
