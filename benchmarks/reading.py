"""Reading a cart-pole recorded at 1 kHz, for a quarter of an hour and for an hour: time and peak memory."""

import multiprocessing
import resource
import shutil
import sqlite3
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from mcap.writer import CompressionType, Writer
from rosbags.typesys import Stores, get_typestore

from benchmarks.common import scratch
from rl_control.recordings.reading import Signal, read
from rl_control.recordings.settings import RecordingSettings

RATE, DT, EPOCH = 1000, 0.01, 1_750_000_000 * 10**9
SIGNALS = (
    Signal("cart.position", "m", "state"),
    Signal("pole.position", "rad", "state", periodic=True),
    Signal("cart.velocity", "m/s", "state"),
    Signal("pole.velocity", "rad/s", "state"),
    Signal("cart.effort", "N", "input"),
)
TOPICS = {1: ("/joint_states", "sensor_msgs/msg/JointState"), 2: ("/commands", "std_msgs/msg/Float64MultiArray")}


def minutes_of_motion(minutes: int) -> Iterator[np.ndarray]:
    for minute in range(minutes):
        t = np.arange(minute * 60 * RATE, (minute + 1) * 60 * RATE) / RATE
        yield np.column_stack([t, np.sin(t), 2 * np.sin(3 * t), np.cos(t), 6 * np.cos(3 * t), np.sin(5 * t)])


def messages(minutes: int) -> Iterator[tuple[int, int, bytes]]:
    """A reading and a command every millisecond. Stamps are simulation time, and bag times are Unix time."""
    store = get_typestore(Stores.ROS2_JAZZY)
    kinds, pair = store.types, np.zeros(2)
    header = kinds["std_msgs/msg/Header"](kinds["builtin_interfaces/msg/Time"](0, 0), "")
    blank = kinds[TOPICS[1][1]](header, ["cart", "pole"], pair, pair, np.zeros(0))
    reading = bytearray(store.serialize_cdr(blank, TOPICS[1][1]))
    layout = kinds["std_msgs/msg/MultiArrayLayout"]([], 0)
    command = bytes(store.serialize_cdr(kinds[TOPICS[2][1]](layout, np.zeros(1)), TOPICS[2][1]))[:-8]
    for table in minutes_of_motion(minutes):
        for t, *state, effort in table.tolist():
            stamp = round(t * RATE) * 10**9 // RATE
            struct.pack_into("<ii", reading, 4, *divmod(stamp, 10**9))
            struct.pack_into("<2dI4x2d", reading, len(reading) - 44, *state[:2], 2, *state[2:])
            yield 1, EPOCH + stamp, bytes(reading)
            yield 2, EPOCH + stamp, command + struct.pack("<d", effort)


def write_csv(path: Path, minutes: int) -> None:
    with path.open("w") as file:
        print("time", *(signal.name for signal in SIGNALS), sep=",", file=file)
        for table in minutes_of_motion(minutes):
            file.write("%.3f,%.6f,%.6f,%.6f,%.6f,%.6f\n" * len(table) % tuple(table.ravel().tolist()))


def write_mcap(path: Path, minutes: int) -> None:
    with path.open("wb") as file:
        writer = Writer(file, compression=CompressionType.NONE)
        writer.start(profile="ros2")
        channels = {
            number: writer.register_channel(name, "cdr", writer.register_schema(kind, "ros2msg", b""))
            for number, (name, kind) in TOPICS.items()
        }
        for number, logged, data in messages(minutes):
            writer.add_message(channels[number], logged, data, logged)
        writer.finish()


def write_sqlite(path: Path, minutes: int) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT);"
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);"
            "CREATE INDEX timestamp_idx ON messages (timestamp ASC);"
        )
        database.executemany("INSERT INTO topics VALUES (?, ?, ?, 'cdr')", [(n, *row) for n, row in TOPICS.items()])
        database.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?)", messages(minutes))


def measure(path: Path) -> str:
    started, processor = time.perf_counter(), time.process_time()
    (segment,) = read(path, SIGNALS, DT, RecordingSettings(), print)
    seconds, processor = time.perf_counter() - started, time.process_time() - processor
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    error = np.abs(segment.states[:, 3] - 6 * np.cos(3 * DT * np.arange(len(segment.states)))).max()
    return f"{seconds:.1f} s ({processor:.1f} s of CPU), peak {peak / 1e6:.0f} MB, largest error {error:.1g}"


def main() -> None:
    folder = scratch()
    try:
        for suffix, write in ((".csv", write_csv), (".mcap", write_mcap), (".db3", write_sqlite)):
            for minutes in map(int, sys.argv[1:] or (15, 60)):
                path = folder / f"recording{suffix}"
                # Each in a process of its own, so that the peak of memory is the reader's.
                with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
                    pool.apply(write, (path, minutes))
                    result = pool.apply(measure, (path,))
                print(f"{suffix} of {minutes} min, {path.stat().st_size / 1e6:.0f} MB: {result}")
                path.unlink()
    finally:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
