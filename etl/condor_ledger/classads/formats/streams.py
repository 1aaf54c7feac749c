"""Byte streams as people store them: compressed or not, in UTF-8 or UTF-16."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from condor_ledger.classads import limits
from condor_ledger.classads.blocks import Readable, read_into
from condor_ledger.errors import SourceError
from condor_ledger.text import decode_chunks, is_utf16

HEAD_BYTES = 2**20
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\x00": lzma.LZMAFile,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}


class Peeked(io.RawIOBase):
    """A stream whose first bytes can be looked at before it is read. Works on pipes too.

    A read ends with the head, so that what a damaged archive holds arrives before its error.
    """

    def __init__(self, stream: Readable, skipped_prefix: bytes = b"") -> None:
        self._stream = stream
        self.head = stream.read(HEAD_BYTES).removeprefix(skipped_prefix)
        self._unread = self.head
        self.bytes_read = 0

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        data, self._unread = self._unread[:size], self._unread[size:]
        if not data:
            data = self._stream.read(size)
        self.bytes_read += len(data)
        return data

    def readinto(self, buffer: Any, /) -> int:
        room = memoryview(buffer)
        size = min(len(self._unread), len(room))
        room[:size], self._unread = self._unread[:size], self._unread[size:]
        size = size or read_into(self._stream, room)
        self.bytes_read += size
        return size


class _Unpacked:
    """Yields what a damaged archive still holds, and raises only after that."""

    def __init__(self, packed: Peeked, unpacker: Callable[[Any], Any], name: str) -> None:
        self._packed = packed
        self._stream = unpacker(packed)
        self._name = name
        self._size = 0
        self._failure: str | None = None

    def read(self, size: int, /) -> bytes:
        data = bytearray()
        read_some = getattr(self._stream, "read1", self._stream.read)
        while len(data) < size and not self._failure:
            try:
                chunk = read_some(min(size - len(data), 2**18))
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                self._failure = f"the archive is damaged or cut short ({error}). Copy it again."
                break
            if not chunk:
                break
            data += chunk
            self._size += len(chunk)
            allowed = max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * self._packed.bytes_read)
            if self._size > allowed:
                self._failure = (
                    f"it unpacks to over {limits.UNPACKED_RATIO} times its size, which no real "
                    "history does. If it is genuine, unpack it and import the result."
                )
        if self._failure and not data:
            raise SourceError(f"{self._name}: {self._failure}")
        return bytes(data)


def text_chunks(stream: Readable, size: int = HEAD_BYTES) -> Iterator[str]:
    return decode_chunks(iter(lambda: stream.read(size), b""))


class _InUtf8:
    def __init__(self, stream: Readable) -> None:
        self._chunks = text_chunks(stream)
        self._unread = b""

    def read(self, size: int, /) -> bytes:
        self._unread = self._unread or next(self._chunks, "").encode()
        data, self._unread = self._unread[:size], self._unread[size:]
        return data


def is_packed(head: bytes) -> bool:
    return head.startswith(tuple(_UNPACKERS))


def as_utf8(file: Readable, name: str) -> Peeked:
    """The file's text: unpacked, and without a byte order mark."""
    stream = Peeked(file)
    for magic, unpacker in _UNPACKERS.items():
        if stream.head.startswith(magic):
            stream = Peeked(_Unpacked(stream, unpacker, name))
            break
    return Peeked(_InUtf8(stream) if is_utf16(stream.head) else stream, codecs.BOM_UTF8)
