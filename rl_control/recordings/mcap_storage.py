"""The messages in an MCAP file, whole or not.

The `mcap` package reads the summary and the definitions. The loop over messages is here, because that package builds
an object for every message of every topic, and gives up the whole of a chunk that was cut.
"""

import io
import struct
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import make_reader
from mcap.records import Channel, Schema
from mcap.writer import MCAP0_MAGIC

from rl_control.core.errors import InputError
from rl_control.recordings.storage import BATCH_BYTES, Batch, TopicInfo, require_unpackable

MAX_RECORD = 2**30
_RECORD = struct.Struct("<BQ")  # opcode, length
_MESSAGE = struct.Struct("<BQH4xq8x")  # the same, then channel and bag time
_CHUNK = struct.Struct("<16xQII")  # size once unpacked, checksum, length of the compression's name
_DEFINITIONS = Opcode.SCHEMA, Opcode.CHANNEL


class McapStorage:
    def __init__(self, path: Path) -> None:
        self._path, self._size, self.damage = path, path.stat().st_size, ""
        self._plain = 0  # bytes unpacked in this pass over the file
        self._schemas: dict[int, Schema] = {}
        self._channels: dict[int, Channel] = {}
        self._counts: dict[int, int] = {}
        with path.open("rb") as file:
            if not MCAP0_MAGIC.startswith(file.read(len(MCAP0_MAGIC))):
                raise InputError(f"{path.name} is not an MCAP file")
            file.seek(0)
            with suppress(Exception):  # where a cut falls decides what the parser raises
                summary = make_reader(file).get_summary()
                if summary and summary.statistics and summary.channels and summary.schemas:
                    self._schemas, self._channels = dict(summary.schemas), dict(summary.channels)
                    self._counts = summary.statistics.channel_message_counts

    def topics(self) -> dict[str, TopicInfo]:
        if not self._counts:
            counts: Counter[int] = Counter()
            for block in self._blocks():
                counts.update(self._scan(block, {}))
            self._counts = counts
        totals: Counter[str] = Counter()
        for number, channel in self._channels.items():
            totals[channel.topic] += self._counts.get(number, 0)
        return {
            channel.topic: TopicInfo(self._type(channel), totals[channel.topic]) for channel in self._channels.values()
        }

    def batches(self, topics: Collection[str]) -> Iterator[Batch]:
        size, pending = 0, {topic: Batch(topic, [], []) for topic in topics}
        for block in self._blocks():
            routes = {number: pending[row.topic] for number, row in self._channels.items() if row.topic in pending}
            self._scan(block, routes)
            size += len(block)
            if size > BATCH_BYTES:
                yield from pending.values()
                size, pending = 0, {topic: Batch(topic, [], []) for topic in topics}
        yield from pending.values()

    def _type(self, channel: Channel) -> str:
        schema = self._schemas.get(channel.schema_id)
        name = schema.name if schema else "no type"
        return name if channel.message_encoding == "cdr" else f"{name} in {channel.message_encoding}, not CDR"

    def _scan(self, block: bytes, routes: dict[int, Batch]) -> list[int]:
        """Add messages to their channels' batches, and note definitions. Returns the channels of the other messages."""
        at, size, others = 0, len(block), []
        unpack, route, message, prefix, head = _MESSAGE.unpack_from, routes.get, int(Opcode.MESSAGE), 9, _MESSAGE.size
        block += bytes(head)  # so that the last record can be unpacked as a message, whatever it is
        while at < size:
            opcode, length, channel, logged = unpack(block, at)
            end = at + prefix + length
            if end > size or not opcode:
                break
            if opcode != message:
                self._define(opcode, block[at + prefix : end])
            elif batch := route(channel):
                batch.logged.append(logged)
                batch.messages.append(block[at + head : end])
            else:
                others.append(channel)
            at = end
        if at != size:
            self.damage = self.damage or "is damaged"
        return others

    def _define(self, opcode: int, body: bytes) -> None:
        try:
            if opcode == Opcode.SCHEMA:
                schema = Schema.read(ReadDataStream(io.BytesIO(body)))
                self._schemas[schema.id] = schema
            elif opcode == Opcode.CHANNEL:
                channel = Channel.read(ReadDataStream(io.BytesIO(body)))
                self._channels[channel.id] = channel
        except Exception:  # as for the summary
            self.damage = "is damaged"

    def _blocks(self) -> Iterator[bytes]:
        """Runs of records: the contents of each chunk, and those that lie outside any."""
        loose, self._plain = bytearray(), 0
        with self._path.open("rb") as file:
            for opcode, prefix, body, whole in self._records(file):
                if opcode != Opcode.CHUNK:
                    loose += prefix + body
                if loose and (opcode == Opcode.CHUNK or len(loose) > BATCH_BYTES):
                    yield bytes(loose)
                    loose.clear()
                if opcode == Opcode.CHUNK:
                    yield self._unpacked(body, whole)
        yield bytes(loose)

    def _records(self, file: IO[bytes]) -> Iterator[tuple[int, bytes, bytes, bool]]:
        useful, last = {*map(int, (*_DEFINITIONS, Opcode.MESSAGE, Opcode.CHUNK))}, int(Opcode.DATA_END)
        file.seek(len(MCAP0_MAGIC))
        while len(prefix := file.read(_RECORD.size)) == _RECORD.size:
            opcode, length = _RECORD.unpack(prefix)
            if opcode in (last, int(Opcode.FOOTER)):
                return
            if not opcode or length > (MAX_RECORD if opcode in useful else self._size):
                break
            if opcode in useful:
                body = file.read(length)
                yield opcode, prefix, body, len(body) == length
            else:
                file.seek(length, io.SEEK_CUR)
        self.damage = "was cut short"

    def _unpacked(self, chunk: bytes, whole: bool) -> bytes:
        """All that can be had of a chunk that was cut, but nothing of one that fails its checksum."""
        with suppress(struct.error, zstandard.ZstdError, RuntimeError):
            size, checksum, length = _CHUNK.unpack_from(chunk)
            compression, data = chunk[_CHUNK.size : _CHUNK.size + length], chunk[_CHUNK.size + length + 8 :]
            if size > MAX_RECORD:
                raise InputError(f"{self._path.name} has a chunk larger than the limit of {MAX_RECORD // 2**30} GiB")
            self._plain += size
            require_unpackable(self._path.name, self._size, self._plain if compression else 0)
            if compression == b"zstd":
                data = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True).read(size)
            elif compression == b"lz4":
                data = lz4.frame.LZ4FrameDecompressor().decompress(data, size)
            elif compression and whole:
                raise InputError(f"{self._path.name} has an unknown compression, {compression!r:.40}")
            if not whole or (len(data) == size and checksum in (0, zlib.crc32(data))):
                return data
        self.damage = "is damaged"
        return b""
