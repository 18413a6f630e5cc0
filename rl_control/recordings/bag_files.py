"""A bag's files, read as one. The files say what they hold, so metadata.yaml is not needed."""

import re
from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import zstandard

from rl_control.core import yaml_text
from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.core.files import read_text
from rl_control.recordings.cdr import decode
from rl_control.recordings.mcap_storage import McapStorage
from rl_control.recordings.signals import Say, listed, require_within_limit
from rl_control.recordings.sqlite_storage import SqliteStorage
from rl_control.recordings.storage import FREELY_UNPACKED, Batch, Storage, TopicInfo, require_unpackable

MAX_BYTES = 64 * 2**30
_BAG_FILE = re.compile(r"[^.].*\.(mcap|db3)(\.zstd)?", re.IGNORECASE)
_MAX_MESSAGE = 2**24
_METADATA_BYTES, _METADATA_DEPTH = 2**20, 12  # beyond them it is passed over


@dataclass(frozen=True)
class Stream:
    """A topic's wanted fields, a row for each message. Times are in nanoseconds. `fields` are all that it has."""

    logged: Array
    stamps: Array
    values: dict[str, Array]
    present: dict[str, Array]
    fields: set[str]


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.name == "metadata.yaml" or bool(_BAG_FILE.fullmatch(path.name))


class Bag:
    """`scratch` is a folder for what has to be unpacked or repaired."""

    def __init__(self, path: Path, scratch: Path, say: Say) -> None:
        paths = _files(path, say)
        room = MAX_BYTES - sum(file.stat().st_size for file in paths)
        _require_room(room)
        self._say, self._files = say, dict[str, Storage]()
        for file in paths:
            if file.suffix.lower() == ".zstd":
                room += file.stat().st_size
                file = _unpacked(file, scratch, room)
                room -= file.stat().st_size
            self._files[file.name] = (
                McapStorage(file) if file.suffix.lower() == ".mcap" else SqliteStorage(file, scratch)
            )
        self.topics: dict[str, TopicInfo] = {}
        for storage in self._files.values():
            for name, topic in storage.topics().items():
                before = self.topics[name].count if name in self.topics else 0
                self.topics[name] = TopicInfo(topic.type, before + topic.count)
        if not any(topic.count for topic in self.topics.values()):
            raise InputError("; ".join(["the bag holds no messages", *self.damage()]))

    def damage(self) -> list[str]:
        return [f"{name} {storage.damage}" for name, storage in self._files.items() if storage.damage]

    def streams(self, wanted: Mapping[str, Sequence[str]]) -> dict[str, Stream]:
        """The `wanted` fields of each topic."""
        for topic in wanted:
            require_within_limit(self.topics[topic].count, f"messages on {topic}")
        collectors = {topic: _Collector(self.topics[topic].type, fields) for topic, fields in wanted.items()}
        for storage in self._files.values():
            for batch in storage.batches(wanted):
                if batch.messages:
                    collectors[batch.topic].add(batch)
        return {topic: collector.finish(topic, self._say) for topic, collector in collectors.items()}


class _Collector:
    """Arrays that grow in place, so that no second copy of a long recording is made."""

    def __init__(self, kind: str, wanted: Sequence[str]) -> None:
        self._kind, self._wanted, self._broken = kind, list(dict.fromkeys(wanted)), 0
        self._logged, self._stamps, self._fields = array("q"), array("q"), set[str]()
        self._values, self._present = [array("d") for _ in self._wanted], [array("b") for _ in self._wanted]

    def add(self, batch: Batch) -> None:
        compressed = batch.messages[0].startswith(zstandard.FRAME_HEADER)
        decoded = decode(self._kind, _decompressed(batch.messages) if compressed else batch.messages, self._wanted)
        self._logged.frombytes(np.array(batch.logged, np.int64).tobytes())
        require_within_limit(len(self._logged), f"messages on {batch.topic}")  # a file's own count may be wrong
        self._stamps.frombytes(decoded.stamps.tobytes())
        for place, (values, present) in enumerate(zip(self._values, self._present, strict=True)):
            values.frombytes(decoded.values[:, place].tobytes())
            present.frombytes(decoded.present[:, place].tobytes())
        self._fields |= decoded.fields
        self._broken += decoded.broken

    def finish(self, topic: str, say: Say) -> Stream:
        if self._broken == len(self._logged):
            raise InputError(f"no message on {topic} can be decoded as {self._kind}")
        if self._broken:
            say(f"dropped messages on {topic} that cannot be decoded: {self._broken}")
        return Stream(
            np.frombuffer(self._logged, np.int64),
            np.frombuffer(self._stamps, np.int64),
            {name: np.frombuffer(column) for name, column in zip(self._wanted, self._values, strict=True)},
            {name: np.frombuffer(column, bool) for name, column in zip(self._wanted, self._present, strict=True)},
            self._fields,
        )


def _decompressed(messages: list[bytes]) -> list[bytes]:
    decompressor, plain = zstandard.ZstdDecompressor(), [b""] * len(messages)
    room = FREELY_UNPACKED
    for index, message in enumerate(messages):
        with suppress(zstandard.ZstdError):
            if zstandard.frame_content_size(message) <= _MAX_MESSAGE:
                plain[index] = decompressor.decompress(message, _MAX_MESSAGE)
        if (room := room - len(plain[index])) < 0:
            raise InputError(f"{index + 1} messages unpack to more than the limit of {FREELY_UNPACKED // 2**20} MiB")
    return plain


def _files(path: Path, say: Say) -> list[Path]:
    if path.name == "metadata.yaml":
        path = path.parent
    if not path.is_dir():
        return [path]
    if (path / "bag").is_dir() and (path / "params.yaml").exists():  # a run folder
        path = path / "bag"
    entries = sorted(entry.name for entry in path.iterdir())
    names = {name for name in entries if _BAG_FILE.fullmatch(name)}
    if not names:
        raise InputError(f"the folder has no .mcap or .db3 file; give a bag or a CSV file. It holds: {listed(entries)}")
    with suppress(OSError, InputError, KeyError, TypeError):
        text = read_text(path / "metadata.yaml", _METADATA_BYTES)
        metadata = yaml_text.parse(text, _METADATA_DEPTH)["rosbag2_bagfile_information"]
        expected = {Path(name).name.removesuffix(".zstd") for name in metadata["relative_file_paths"]}
        if missing := expected - {name.removesuffix(".zstd") for name in names}:
            say(f"metadata.yaml lists files that are missing: {listed(sorted(missing))}")
    # A recorder that is killed while it compresses a file leaves the plain one beside the unfinished one.
    kept = [name for name in names if not (name.endswith(".zstd") and name.removesuffix(".zstd") in names)]
    return [path / name for name in sorted(kept, key=lambda name: re.sub(r"\d+", lambda run: run[0].zfill(20), name))]


def _unpacked(path: Path, scratch: Path, room: int) -> Path:
    plain, packed = scratch / path.stem, path.stat().st_size
    try:
        with path.open("rb") as source, plain.open("wb") as target:
            for block in zstandard.ZstdDecompressor().read_to_iter(source):
                room -= target.write(block)
                _require_room(room)
                require_unpackable(path.name, packed, target.tell())
    except zstandard.ZstdError as error:
        raise InputError(f"{path.name} cannot be unpacked: {error}") from None
    return plain


def _require_room(room: int) -> None:
    if room < 0:
        raise InputError(f"larger than the limit of {MAX_BYTES // 2**30} GiB for a bag; give its files one by one")
