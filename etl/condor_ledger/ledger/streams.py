"""Which streams the configuration has."""

from collections.abc import Sequence

import pyarrow as pa

from condor_ledger.config.model import MACHINE_ADS, Config
from condor_ledger.ledger.loads import Stream

# In the place of a schedd's name: ask the collector which schedds there are.
EVERY_SCHEDD = "*"


def configured_streams(config: Config, only: Sequence[str] = ()) -> list[Stream]:
    """The streams of all sources, or of those named. Asks no daemon."""
    has_machine_ads = bool(config.benchmarks.machine_ads or config.benchmarks.collector)
    streams = []
    for name in dict.fromkeys(only or [*config.sources, *[MACHINE_ADS] * has_machine_ads]):
        if name == MACHINE_ADS and has_machine_ads:
            streams.append(Stream(name))
            continue
        source = config.source(name)
        if source.has_files:
            streams.append(Stream(name))
        if source.is_remote:
            streams.append(Stream(name, source.schedd or EVERY_SCHEDD))
    return streams


def is_polled(config: Config, stream: Stream) -> bool:
    """Whether the stream has a queue, or is that of the machines."""
    if stream.source == MACHINE_ADS:
        return True
    source = config.source(stream.source)
    is_asked_remotely = source.queue is True and source.is_remote
    return bool(source.queue) and bool(stream.schedd) == is_asked_remotely


def configured_sources(config: Config) -> pa.Table:
    """The same streams, as the input of that name."""
    rows = [
        stream._asdict()
        | {"ignore_schedds": source.ignore_schedds if source and stream.schedd else []}
        for stream in sorted(configured_streams(config), key=str)
        for source in [config.sources.get(stream.source)]
    ]
    types = {"source": pa.string(), "schedd": pa.string(), "ignore_schedds": pa.list_(pa.string())}
    return pa.Table.from_pylist(rows, pa.schema(types))
