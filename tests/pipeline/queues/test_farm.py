"""What the machines were doing, and how full they were."""

from datetime import datetime

from support.ads import NOON, at, changed, job, long_form, machine

HOUR = 3600
MIDNIGHT = at("2026-03-10 00:00")
MACHINES = '[benchmarks]\nmachine_ads = "machines"\n'
SOURCE = '[sources.ap1]\nhistory = "history"\n'


def slot(host, heard, **more):
    return machine(host, heard, **{"SlotType": "Partitionable", "Memory": 4000} | more)


def test_each_poll_says_why_the_farm_was_not_full(site):
    site.configure(MACHINES + 'table = "hosts.csv"\n' + SOURCE)
    site.write("hosts.csv", "host,score,cores\ndead,160,16\nbusy,80,8\n")

    def poll(*ads):
        site.write("machines", long_form(*ads))
        site.cli("poll")

    static = {"SlotType": "Static", "TotalSlotCpus": 4, "Cpus": 4}
    gpus = {"TotalSlotGPUs": 4, "GPUs": 1}
    poll(
        slot("busy", NOON - 200, Cpus=2, Memory=0, **gpus),
        slot("busy", NOON, Name="slot1_1@busy.example.org", SlotType="Dynamic", TotalSlotCpus=6),
        slot("busy", NOON, Name="slot2@busy.example.org", BackfillSlot=True),
        slot("drains", NOON, Cpus=5, Draining=True, **gpus),
        slot("static", NOON, State="Claimed", **static),
        slot("static", NOON, Name="slot2@static.example.org", State="Owner", **static),
        slot("asleep", NOON - 99 * HOUR, Offline=True),
    )
    for hours, hosts in ((1, ["busy"]), (2, ["busy"]), (3, ["busy", "drains"]), (240, ["busy"])):
        poll(*(slot(host, NOON + hours * HOUR) for host in hosts))
    site.cli("poll")
    cores = "installed_cores, busy_cores, idle_cores, draining_cores, absent_cores"
    assert site.rows(f"select {cores}, closed_cores, starved_cores from farm_states") == [
        (40, 6 + 3 + 4, 2 + 4, 5, 16, 4, 2),
        (40, 0, 8, 0, 32, 0, 0),
        (40, 0, 8, 0, 32, 0, 0),
        (40, 0, 16, 0, 24, 0, 0),
        # Only the host table keeps a host installed for longer than eight days away.
        (24, 0, 8, 0, 16, 0, 0),
    ]
    assert site.rows("select columns('_gpus') from farm_states")[:2] == [
        (8, 6, 1, 1, 0),
        (4, 0, 0, 0, 4),
    ]
    assert site.rows("select first_missed_at, last_missed_at from absent_hosts where gpus = 4") == [
        (datetime(2026, 3, 10, 13), datetime(2026, 3, 10, 14))
    ]
    site.cli("verify")
    extended = site.rows("from farm_states")
    site.cli("rebuild")
    assert site.rows("from farm_states") == extended


def test_utilisation_counts_the_startds_that_ran_together_and_leaves_out_suspension(site):
    def drone(name, hours, cores=8):
        ad = machine("wn1", MIDNIGHT + int(hours * HOUR), TotalCpus=cores)
        return changed(ad, Name=f"slot1@{name}@wn1.example.org")

    gpu_host = {"TotalGPUs": 2, "GPUs_DeviceName": "NVIDIA L40S"}
    site.configure(MACHINES + SOURCE)
    ads = [drone("a", 1), drone("b", 1.1, cores=4), drone("c", 9)]
    ads += [
        machine("gpu", NOON, **gpu_host),
        machine("gpu", NOON, Name="gpu1@gpu.example.org", **gpu_host),
    ]
    site.write("machines", long_form(*ads))
    paused = {"CumulativeSuspensionTime": 4 * HOUR, "GPUsProvisioned": 1}
    site.append(
        "history",
        job(1, wall=9 * HOUR, cores=8),
        job(2, wall=10 * HOUR, cores=2, host="gpu", **paused),
    )
    site.cli("run")
    columns = "installed_core_hours, core_hours, suspended_core_hours"
    assert site.rows(f"select {columns} from utilisation order by host") == [
        (8 * 24, 12, 8),
        (12 * 24, 72, 0),
    ]
    assert site.rows("from gpu_utilisation") == [("2026-03", "NVIDIA L40S", 1, 48, 6, 0.125)]
    assert site.by_cluster("core_hours") == {1: 72, 2: 20}
