"""Which streams the configuration has, and which schedds a collector stands for."""

from collections.abc import Sequence
from typing import Any

from condor_ledger.config.model import MACHINE_ADS, Config
from condor_ledger.errors import SourceError
from condor_ledger.ledger.loads import Stream, streams_in
from condor_ledger.sources.remote.schedd import is_ignored, list_schedds
from condor_ledger.storage.warehouse import Warehouse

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


def stored_schedds(config: Config, warehouse: Warehouse, name: str) -> list[str]:
    """The schedds that a collector's source has read before, and must still find."""
    stored = [stream.schedd for stream in streams_in(warehouse) if stream.source == name]
    source = config.source(name)
    return [s for s in stored if s and s != EVERY_SCHEDD and not is_ignored(source, s)]


def discover(config: Config, warehouse: Warehouse, stream: Stream) -> list[Stream]:
    """One stream for each schedd that `stream` stands for."""
    if stream.schedd != EVERY_SCHEDD:
        return [stream]
    source = config.source(stream.source)
    names = {*list_schedds(source), *stored_schedds(config, warehouse, stream.source)}
    if not names:
        raise SourceError(
            f"The collector {source.collector} lists no schedd. "
            f"Check it with: condor_status -pool {source.collector} -schedd"
        )
    return [Stream(stream.source, name) for name in sorted(names)]


def with_configured(config: Config, stored: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Rows of the view `sources`, each marked `is_configured`, and one for each source never run."""
    wanted = configured_streams(config)
    rows = []
    for row in stored:
        source, schedd = row["source"], row["schedd"]
        is_found = bool(schedd) and Stream(source, EVERY_SCHEDD) in wanted
        # A collector that was down at first leaves a stream that its schedds then replace.
        if schedd == EVERY_SCHEDD and any(
            o["source"] == source and o["schedd"] not in (None, schedd) for o in stored
        ):
            continue
        is_configured = (
            not is_ignored(config.sources[source], schedd)
            if is_found
            else Stream(source, schedd) in wanted
        )
        rows.append(row | {"is_configured": is_configured})
    for source, schedd in wanted:
        seen = [row["schedd"] for row in rows if row["source"] == source]
        if not (any(seen) if schedd == EVERY_SCHEDD else schedd in seen):
            blank = (
                "last_success_at",
                "error",
                "newest_job_at",
                "history_held_seconds",
                "run_interval_seconds",
            )
            rows.append(
                dict.fromkeys(blank) | {"source": source, "schedd": schedd, "is_configured": True}
            )
    return rows
