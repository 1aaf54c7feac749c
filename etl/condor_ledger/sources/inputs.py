"""Which inputs each stream of the configuration has. A new kind of source is added here."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from condor_ledger.config.model import MACHINE_ADS, Benchmarks, Config, Source
from condor_ledger.ledger.loads import Stream
from condor_ledger.sources.base import Input, ReadContext, ReadResult
from condor_ledger.sources.folders import read_hook_dir, read_per_job_dir
from condor_ledger.sources.history_files import read_history
from condor_ledger.sources.imports import read_machine_ads_file
from condor_ledger.sources.remote.queries import read_collector_machines
from condor_ledger.sources.remote.schedd import RemoteSchedd


def inputs_of(config: Config, stream: Stream) -> list[Input]:
    if stream.source == MACHINE_ADS:
        return _machine_inputs(config.benchmarks)
    source = config.source(stream.source)
    return _remote_inputs(source, stream.schedd) if stream.schedd else _file_inputs(source)


def _file_inputs(source: Source) -> list[Input]:
    readers: dict[str, Callable[[Path, ReadContext], ReadResult]] = {
        "history": read_history,
        "per_job_dir": partial(
            read_per_job_dir,
            deletes_files=source.delete_per_job_files,
            has_history=bool(source.history),
        ),
        "epochs": read_history,
        "hook_dir": read_hook_dir,
    }
    return [
        Input(name, str(path), partial(read, path))
        for name, read in readers.items()
        if isinstance(path := getattr(source, name), Path)
    ]


def _remote_inputs(source: Source, name: str) -> list[Input]:
    schedd = RemoteSchedd(source, name)
    inputs = [Input("remote_history", name, schedd.read_history)]
    # The jobs of a CE's own schedd have no shadow, and so no epochs.
    if source.epochs is True and source.kind != "ce":
        inputs.append(Input("remote_epochs", name, schedd.read_epochs))
    return inputs


def _machine_inputs(benchmarks: Benchmarks) -> list[Input]:
    inputs = []
    if path := benchmarks.machine_ads:
        inputs.append(Input("machine_ads", str(path), partial(read_machine_ads_file, path)))
    if collector := benchmarks.collector:
        inputs.append(Input("machine_ads", collector, partial(read_collector_machines, benchmarks)))
    return inputs
