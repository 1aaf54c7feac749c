"""Small hand-computable ads, written without any of the product's code."""

from datetime import UTC, datetime


class Raw(str):
    """ClassAd syntax that is written as it stands."""


def at(text):
    """Unix seconds of a UTC time such as '2026-03-10 12:00'."""
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


NOON = at("2026-03-10 12:00")


def job(cluster=1, *, schedd="ap1", end=NOON, wall=3600, cores=1, host="wn1", queued=None, **more):
    """A job that ran once and completed. An attribute set to None is left out."""
    queued = queued or end - int(wall) - 60
    ad = {
        "ClusterId": cluster,
        "CompletionDate": end,
        "CpusProvisioned": cores,
        "EnteredCurrentStatus": end,
        "ExitBySignal": False,
        "ExitCode": 0,
        "GlobalJobId": f"{schedd}.example.org#{cluster}.0#{queued}",
        "JobCurrentStartDate": end - int(wall),
        "JobStartDate": end - int(wall),
        "JobStatus": 4,
        "JobUniverse": 5,
        "LastRemoteHost": host and f"slot1_1@{host}.example.org",
        "MyType": "Job",
        "NumJobStarts": 1,
        "Owner": "alice",
        "ProcId": 0,
        "QDate": queued,
        "RemoteSysCpu": 0.0,
        "RemoteUserCpu": wall / 2,
        "RemoteWallClockTime": float(wall),
    }
    return changed(ad, **more)


def changed(ad, **attributes):
    return {name: value for name, value in (ad | attributes).items() if value is not None}


def epoch(of, start, end, host, **more):
    """The record of one run of the job `of`."""
    run = {"JobCurrentStartDate": start, "EpochWriteDate": end, "JobStatus": 2}
    run |= {"RemoteHost": f"slot1@{host}.example.org", "RemoteUserCpu": 0.0}
    return changed(of, **run | {"CompletionDate": None, "LastRemoteHost": None} | more)


def running(of, seen, **more):
    """The job `of` as condor_q shows it during its only run."""
    start = of["JobCurrentStartDate"]
    so_far = {
        "JobStatus": 2,
        "ServerTime": seen,
        "ShadowBday": start,
        "EnteredCurrentStatus": start,
    }
    so_far |= {"RemoteHost": of["LastRemoteHost"], "RemoteWallClockTime": 0.0, "RemoteUserCpu": 0.0}
    ending = dict.fromkeys(("CompletionDate", "ExitBySignal", "ExitCode", "LastRemoteHost"))
    return changed(of, **so_far | ending | more)


def idle(of, seen, **more):
    """The job `of` as condor_q shows it before its first run."""
    never = ("JobCurrentStartDate", "JobStartDate", "ShadowBday", "RemoteHost", "CpusProvisioned")
    waiting = {"JobStatus": 1, "NumJobStarts": 0, "RequestCpus": of["CpusProvisioned"]}
    return running(of, seen, **dict.fromkeys(never) | waiting | more)


def machine(host, heard, **more):
    name = f"{host}.example.org"
    ad = {"MyType": "Machine", "Name": f"slot1@{name}", "Machine": name, "LastHeardFrom": heard}
    return changed(ad | {"TotalCpus": 8, "TotalSlotCpus": 8, "Cpus": 8}, **more)


def literal(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and not isinstance(value, Raw):
        return '"' + value.replace('"', '\\"') + '"'
    return str(value)


def body(ad):
    return "".join(f"{name} = {literal(ad[name])}\n" for name in sorted(ad, key=str.lower))


def record(ad):
    if "EpochWriteDate" in ad:
        return (
            body(ad)
            + f"*** EPOCH ClusterId={ad['ClusterId']} ProcId={ad['ProcId']} RunInstanceId=0\n"
        )
    banner = f"ClusterId = {ad['ClusterId']} ProcId = {ad['ProcId']}"
    return body(ad) + f'*** Offset = 0 {banner} Owner = "alice" CompletionDate = 0\n'


def history(*ads):
    return "".join(map(record, ads))


def long_form(*ads):
    return "".join(body(ad) + "\n" for ad in ads)
