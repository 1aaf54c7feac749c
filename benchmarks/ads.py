"""Seeded history files whose ads are as large and as varied as a real pool's."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

CHUNK_JOBS = 25_000
_TEMPLATE = (Path(__file__).parent / "ad.txt").read_text()
# Attributes that only some jobs have: by cluster, as submitted, or by job, as it fared.
_OPTIONAL = {
    "container": ("cluster", 3, 'ContainerImage = "/cvmfs/unpacked/el9:v{group}"\n'),
    "dag": ("cluster", 7, 'DAGManJobId = {owner}\nDAGNodeName = "step{proc}"\n'),
    "batch": ("cluster", 4, 'JobBatchName = "run{cluster}"\n'),
    "inputs": ("cluster", 11, 'TransferInput = "run{cluster}.yaml,calibration.db"\n'),
    "log": ("owner", 5, 'UserLog = "/home/user{owner}/jobs.log"\n'),
    "held": ("seed", 17, "NumHolds = 1\nNumHoldsByReason = [ TransferInputError = 1 ]\n"),
    "rejected": (
        "seed",
        3,
        'LastRejMatchReason = "no match found "\nLastRejMatchTime = {queued}\n',
    ),
}
_CE_TEMPLATE = re.sub(
    r"(?m)^(MachineAttr|\{rejected\}LastRemoteHost).*\n", "", _TEMPLATE.replace('"ap1.', '"ce1.')
)


def _text(numbers: np.ndarray) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


def _join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _values(first: int, ends: np.ndarray) -> dict[str, np.ndarray]:
    """Jobs come in clusters of ten, which share an owner, a program and a size."""
    random = np.random.default_rng(first)
    count = len(ends)
    numbers = np.arange(first, first + count)
    cluster = numbers // 10 + 1
    owner = cluster * 7919 % 150
    cores = np.where(owner % 4 == 0, 8, 1)
    wall = np.minimum(random.lognormal(8, 1.2, count), 200_000).astype(np.int64) + 5
    start = ends - wall
    resident = random.integers(200_000, 2_000_000, count) * cores
    host = random.integers(1, 2000, count)
    return {
        "number": numbers + 1,
        "cluster": cluster,
        "proc": numbers % 10,
        "owner": owner,
        "group": owner % 12,
        "cores": cores,
        "queued": start - random.lognormal(6, 1.5, count).astype(np.int64),
        "start": start,
        "executing": start + random.integers(0, 5, count),
        "end": ends,
        "wall": wall,
        "busy": wall - random.integers(0, 5, count),
        "user_cpu": (wall * cores * random.uniform(0.3, 0.98, count)).astype(np.int64),
        "system_cpu": wall // random.integers(20, 200, count),
        "cpus_usage": random.uniform(0.3, 1, count) * cores,
        "resident": resident,
        "rounded_resident": (resident // 250_000 + 1) * 250_000,
        "disk": random.integers(1000, 5_000_000, count),
        "received": random.integers(10**4, 10**8, count),
        "sent": random.integers(10**3, 10**9, count),
        "host": host,
        "subnet": host // 250,
        "slot": random.integers(1, 64, count),
        "claim": random.integers(1, 9999, count),
        "score": 9 + host % 7 * 2,
        "exit": (random.random(count) < 0.05).astype(np.int64),
        "seed": random.integers(0, 2**31, count),
    }


def _render(template: str, fields: dict[str, pa.Array]) -> pa.Array:
    pieces = re.split(r"\{(\w+)\}", template)
    return _join(*(fields[piece] if n % 2 else piece for n, piece in enumerate(pieces)))


def chunks(first: int, ends: np.ndarray, *, at_ce: bool = False) -> Iterator[pa.Array]:
    """The records of jobs that end at `ends`, or the CE's records of the tenth that it routed."""
    for offset in range(0, len(ends), CHUNK_JOBS):
        values = _values(first + offset, ends[offset : offset + CHUNK_JOBS])
        is_routed = values["cluster"] % 10 == 0
        if at_ce:
            values = {name: column[is_routed] for name, column in values.items()}
        fields = {name: _text(column) for name, column in values.items()}
        for name, (chooser, one_in, lines) in _OPTIONAL.items():
            fields[name] = pc.if_else(values[chooser] % one_in == 0, _render(lines, fields), "")
        job_id = _join(fields["cluster"], ".", fields["proc"])
        if at_ce:
            yield _render(
                _CE_TEMPLATE, fields | {"routing": _join('RoutedToJobId = "', job_id, '"\n')}
            )
        else:
            routing = _join('RoutedBy = "htcondor-ce"\nRoutedFromJobId = "', job_id, '"\n')
            yield _render(_TEMPLATE, fields | {"routing": pc.if_else(is_routed, routing, "")})


def write_history(path: Path, first: int, ends: np.ndarray, *, at_ce: bool = False) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for records in chunks(first, ends, at_ce=at_ce):
            size = np.frombuffer(records.buffers()[1], np.int32)[len(records)]
            file.write(records.buffers()[2][:size])
    return path


def evenly(count: int, start_date: int, days: float) -> np.ndarray:
    return start_date + (np.arange(count) * (days * 86_400 / count)).astype(np.int64)
