"""Writing rosbag2 bags in MCAP, so that they survive a kill."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from mcap.reader import make_reader
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from mcap.writer import MCAP0_MAGIC, Writer

from rl_control.core import yaml_text
from rl_control.core.errors import RunError
from rl_control.core.files import write_atomically

CHUNK_BYTES = 16 * 1024  # a kill loses at most this much
SPLIT_BYTES = 64 * 2**20  # a file's index is held in memory until it is closed
_QOS = "offered_qos_profiles"


@dataclass(frozen=True)
class BagTopic:
    name: str
    type: str
    latched: bool = False
    reliable: bool = True

    def qos(self) -> str:
        """In rosbag2's form up to its metadata version 8: enumerations are rmw's numbers."""
        never = {"sec": 0, "nsec": 0}
        profile = {"history": 1, "depth": 10, "reliability": 2 - self.reliable, "durability": 2 - self.latched}
        unused = {"deadline": never, "lifespan": dict(never), "liveliness": 1, "liveliness_lease_duration": dict(never)}
        return yaml_text.dump([profile | unused | {"avoid_ros_namespace_conventions": False}]).decode()


class BagWriter:
    """Takes messages that are already serialised. It adds files to whatever `folder` holds."""

    def __init__(self, folder: Path, topics: list[BagTopic]) -> None:
        from rosbags.typesys import Stores, get_typestore

        self._folder, self._topics = folder, topics
        store = get_typestore(Stores.ROS2_JAZZY)
        self._definitions = {topic.type: store.generate_msgdef(topic.type, ros_version=2)[0] for topic in topics}
        folder.mkdir(exist_ok=True)
        seal(folder)
        self._open()

    def write(self, topic: str, stamp: int, data: bytes) -> None:
        try:
            self._writer.add_message(self._channels[topic], stamp, data, stamp)
            self._file.flush()
            self._written += len(data)
            if self._written > SPLIT_BYTES:
                self._finish()
                self._open()
        except OSError as error:
            raise RunError(f"cannot write {self._file.name}: {error.strerror}") from None

    def close(self) -> None:
        self._finish()
        seal(self._folder)

    def _finish(self) -> None:
        with self._file:
            self._writer.finish()

    def _open(self) -> None:
        self._file = (self._folder / f"bag_{len(_files(self._folder))}.mcap").open("xb")
        self._writer, self._written = _start(self._file), 0
        schemas = {
            name: self._writer.register_schema(name, "ros2msg", text.encode())
            for name, text in self._definitions.items()
        }
        self._channels = {
            topic.name: self._writer.register_channel(topic.name, "cdr", schemas[topic.type], {_QOS: topic.qos()})
            for topic in self._topics
        }


def seal(folder: Path) -> list[str]:
    """Finish any file that was cut short, and write metadata.yaml. Returns a sentence for each file repaired."""
    repairs = [_repair(path) for path in _files(folder) if not _is_whole(path)]
    files: list[dict[str, Any]] = []
    topics: dict[str, dict[str, str]] = {}
    counts: Counter[str] = Counter()
    for path in _files(folder):
        with path.open("rb") as source:
            summary = make_reader(source).get_summary()
        assert summary and summary.statistics
        statistics = summary.statistics
        if not statistics.message_count:
            continue
        for number, channel in summary.channels.items():
            kind = summary.schemas[channel.schema_id].name
            topics[channel.topic] = {
                "name": channel.topic,
                "type": kind,
                "serialization_format": "cdr",
                **channel.metadata,
            }
            counts[channel.topic] += statistics.channel_message_counts.get(number, 0)
        span = statistics.message_start_time, statistics.message_end_time, statistics.message_count
        files.append({"path": path.name, **_extent(*span)})
    if files:
        starts = [file["starting_time"]["nanoseconds_since_epoch"] for file in files]
        end = max(start + file["duration"]["nanoseconds"] for start, file in zip(starts, files, strict=True))
        information = {
            "version": 5,  # the newest that Humble reads
            "storage_identifier": "mcap",
            **_extent(min(starts), end, counts.total()),
            "topics_with_message_count": [
                {"topic_metadata": topic, "message_count": counts[name]} for name, topic in topics.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [file["path"] for file in files],
            "files": files,
        }
        write_atomically(folder / "metadata.yaml", yaml_text.dump({"rosbag2_bagfile_information": information}))
    return repairs


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("bag_*.mcap"), key=lambda path: (len(path.name), path.name))


def _start(file: IO[bytes]) -> Writer:
    writer = Writer(file, chunk_size=CHUNK_BYTES)
    writer.start(profile="ros2", library="rl_control")
    return writer


def _is_whole(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(len(MCAP0_MAGIC), path.stat().st_size - len(MCAP0_MAGIC)))
        return file.read() == MCAP0_MAGIC


def _repair(path: Path) -> str:
    """Copy the intact records into a whole file. Identifiers are given out in order, so they stay as they were."""
    draft, kept = path.with_suffix(".partial"), 0
    try:
        with path.open("rb") as source, draft.open("wb") as target:
            writer, seen = _start(target), set()
            for record in _intact(source):
                if isinstance(record, Message):
                    writer.add_message(record.channel_id, record.log_time, record.data, record.publish_time)
                    kept += 1
                elif (key := (type(record), record.id)) not in seen:
                    seen.add(key)
                    if isinstance(record, Schema):
                        writer.register_schema(record.name, record.encoding, record.data)
                    else:
                        writer.register_channel(
                            record.topic, record.message_encoding, record.schema_id, record.metadata
                        )
            writer.finish()
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise RunError(f"cannot repair {path}: {error.strerror}") from None
    draft.replace(path)
    return (
        f"{path.name} was cut short: its first {kept} messages are kept, and at most {CHUNK_BYTES // 1024} KiB is lost"
    )


def _intact(source: IO[bytes]) -> Iterator[Message | Schema | Channel]:
    with suppress(Exception):  # where a cut falls decides what the parser raises
        for record in StreamReader(source, validate_crcs=True).records:
            if isinstance(record, Message | Schema | Channel):
                yield record


def _extent(start: int, end: int, count: int) -> dict[str, Any]:
    return {
        "starting_time": {"nanoseconds_since_epoch": start},
        "duration": {"nanoseconds": end - start},
        "message_count": count,
    }
