"""Finished files in any format: what `import` is given, and the file of machine ads."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from condor_ledger.classads.blocks import Block, Record, blocks_of
from condor_ledger.classads.formats.csv_ads import lacks_cores
from condor_ledger.classads.formats.long_ads import CUT_SHORT, is_cut_short, long_records
from condor_ledger.classads.formats.recognition import Format, read_blocks, recognise
from condor_ledger.classads.formats.streams import Peeked, as_utf8
from condor_ledger.errors import LedgerError, SourceError, UsageError
from condor_ledger.sources.base import ReadContext, ReadResult
from condor_ledger.sources.unread_files import FileIdentity
from condor_ledger.text import decode

_SMALL_FILE_BYTES = 2**18
_HISTORY_NAME = re.compile(r"/history(\.\d[^/]*)?$")
# Hidden files, and the index's description that adstash writes beside its documents.
_NOT_OF_JOBS = re.compile(r"\.|condor_adstash_\w+_last_\w+\.json$")
_PER_JOB_NAME = re.compile(r"history\.\d+\.\d+")


def _name(path: Path) -> str:
    return decode(os.fsencode(path))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if names[10:] else "")


def _refusal(path: Path, error: OSError) -> UsageError:
    return UsageError(f"{_name(path)}: {error.strerror}. Check the path and its permissions.")


def _files_under(folder: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if _NOT_OF_JOBS.match(path.name):
            continue
        if path.is_dir():
            yield from () if path.resolve() in visited else _files_under(path, visited)
        elif path.is_file() or not path.exists():
            yield path


def _recognise_unless_cut(stream: Peeked, name: str) -> Format:
    try:
        return recognise(stream.head, name)
    except UsageError:
        # If the head is all that a damaged archive gave, this raises the real cause.
        stream.read(len(stream.head))
        stream.read(1)
        raise


@contextmanager
def _accounting_for(file: FileIdentity, context: ReadContext, result: ReadResult) -> Iterator[None]:
    """A file that fails costs only itself, and stays a hole if it may hold jobs."""
    try:
        yield
    except (OSError, LedgerError) as error:
        cause = _refusal(Path(file.name), error) if isinstance(error, OSError) else error
        result.errors.append(str(cause))
        may_hold_jobs = not isinstance(error, UsageError) or _HISTORY_NAME.search(file.name)
        if may_hold_jobs and context.load.source_kind != "machines":
            result.gaps.append(file.as_gap(context.name, str(cause)))
    else:
        file.note_whole(context, result)


@dataclass
class Files:
    """Checked on construction, so that a wrong path or format changes nothing."""

    paths: Sequence[Path]
    _files: list[Path] = field(default_factory=list)
    # Pipes can be opened only once.
    _pipes: dict[str, Peeked] = field(default_factory=dict)
    _without_cores: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for path in self.paths:
            try:
                self._check(path)
            except OSError as error:
                raise _refusal(Path(error.filename or path), error) from error

    def _check(self, path: Path) -> None:
        if path.is_dir():
            self._files += _files_under(path.absolute(), set())
        elif path.is_file():
            # A damaged archive is no mistake of usage: the load declares it as a hole.
            with path.open("rb") as file, suppress(SourceError):
                _recognise_unless_cut(as_utf8(file, _name(path)), _name(path))
            self._files.append(path.absolute())
        else:
            name = "standard input" if str(path) == "-" else _name(path)
            stream = as_utf8(sys.stdin.buffer if str(path) == "-" else path.open("rb"), name)
            recognise(stream.head, name)
            self._pipes[name] = stream

    @property
    def description(self) -> str:
        return _listed(
            [_name(path if str(path) == "-" else path.absolute()) for path in self.paths]
        )

    def read(self, context: ReadContext) -> ReadResult:
        result = ReadResult()
        context.expect(sum(path.stat().st_size for path in self._files if path.exists()))
        context.writer.add(context.name, self._blocks(context, result))
        if names := self._without_cores:
            context.load.warnings.append(
                f"There is no column RequestCpus in {_listed(names)}, so each of those jobs is "
                "billed for one core. If some had more, import an export that has that column too."
            )
        return result

    def _whole(self, stream: Peeked, name: str) -> Iterator[Block]:
        yield from read_blocks(stream, name)
        if lacks_cores(stream.head):
            self._without_cores.append(name)

    def _blocks(self, context: ReadContext, result: ReadResult) -> Iterator[Block]:
        for name, stream in self._pipes.items():
            with _accounting_for(FileIdentity(name, stream.head), context, result):
                yield from self._whole(stream, name)
        # Per-job files are parsed together, since a block has a fixed cost.
        small: list[Record] = []
        for number, path in enumerate(self._files, start=1):
            identity = FileIdentity(name := _name(path))
            with _accounting_for(identity, context, result), path.open("rb") as file:
                stream = as_utf8(file, name)
                identity.head = stream.head
                is_small = len(stream.head) < _SMALL_FILE_BYTES
                if is_small and _PER_JOB_NAME.fullmatch(path.name) and is_cut_short(stream.head):
                    small.append(Record(stream.head, name, CUT_SHORT))
                elif _recognise_unless_cut(stream, name) is Format.LONG and is_small:
                    small += long_records(stream, name)
                else:
                    yield from self._whole(stream, name)
            is_last = number == len(self._files) or self._files[number].parent != path.parent
            if is_last or len(small) >= 2000:
                yield from blocks_of(small, _name(path if len(self._files) == 1 else path.parent))
                small = []


def read_machine_ads_file(path: Path, context: ReadContext) -> ReadResult:
    return Files([path]).read(context)
