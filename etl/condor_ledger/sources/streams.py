"""Which schedds a collector stands for."""

from condor_ledger.config.model import Config
from condor_ledger.errors import SourceError
from condor_ledger.ledger.loads import Stream, streams_in
from condor_ledger.ledger.streams import EVERY_SCHEDD
from condor_ledger.sources.remote.schedd import is_ignored, list_schedds
from condor_ledger.storage.warehouse import Warehouse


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
