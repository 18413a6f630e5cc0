"""Decoding many ROS 2 messages at once.

Messages on a topic nearly always share a layout: the same strings, and arrays of the same lengths. So one message is
walked to find where its numbers lie, and NumPy gathers them from all the others whose layout bytes are the same.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rl_control.core.arrays import Array
from rl_control.recordings.signals import ATTITUDE, RATES, VELOCITY

JOINTS, ODOMETRY = "sensor_msgs/msg/JointState", "nav_msgs/msg/Odometry"
NUMBERS, NUMBER = "std_msgs/msg/Float64MultiArray", "std_msgs/msg/Float64"
VECTOR = "geometry_msgs/msg/Vector3Stamped"
POSE, TWIST = ("x", "y", "z", *ATTITUDE), (*VELOCITY, *RATES)
_PREAMBLE = 4  # bytes that give the byte order; alignment counts from their end
_MOST_LAYOUTS = 32


class _Layout:
    """`fields` has the offset of each number, and `shape` those of the bytes that decide the offsets and names."""

    def __init__(self, data: bytes) -> None:
        if data[:2] not in (b"\0\0", b"\0\1"):
            raise ValueError("not plain CDR")
        self.order = "<" if data[1] else ">"
        self.fields: dict[str, int] = {}
        self.shape, self.stamped = [0, 1], False
        self._data, self._at = data, _PREAMBLE

    def skip(self, size: int, count: int = 1) -> int:
        start = self._at + (_PREAMBLE - self._at) % size if count else self._at
        self._at = start + size * count
        if self._at > len(self._data):
            raise ValueError("too short")
        return start

    def length(self) -> int:
        start = self.skip(4)
        self.shape += range(start, self._at)
        return int(struct.unpack_from(f"{self.order}I", self._data, start)[0])

    def text(self) -> None:
        self.skip(1, self.length())

    def name(self) -> str:
        start = self.skip(1, self.length())
        self.shape += range(start, self._at)
        return self._data[start : self._at].rstrip(b"\0").decode(errors="replace")

    def header(self) -> None:
        self.stamped = True
        self.skip(4, 2)
        self.text()

    def numbers(self, names: Sequence[str], count: int) -> None:
        """An array that does not match its names in length cannot be told apart, and yields nothing."""
        start = self.skip(8, count)
        if len(names) == count:
            self.fields.update(zip(names, range(start, self._at, 8), strict=True))

    def positional(self, count: int) -> None:
        self.fields.update((str(index), at) for index, at in enumerate(range(self.skip(8, count), self._at, 8)))


def _joints(layout: _Layout) -> None:
    layout.header()
    names = [layout.name() for _ in range(layout.length())]
    for part in ("position", "velocity", "effort"):
        layout.numbers([f"{name}.{part}" for name in names], layout.length())


def _odometry(layout: _Layout) -> None:
    layout.header()
    layout.text()
    for names in (POSE, TWIST):
        layout.numbers(names, len(names))
        layout.skip(8, 36)  # the covariance


def _numbers(layout: _Layout) -> None:
    for _ in range(layout.length()):
        layout.text()
        layout.skip(4, 2)
    layout.skip(4)
    layout.positional(layout.length())


def _vector(layout: _Layout) -> None:
    layout.header()
    layout.positional(3)


WALKS: dict[str, Callable[[_Layout], None]] = {
    JOINTS: _joints,
    ODOMETRY: _odometry,
    NUMBERS: _numbers,
    VECTOR: _vector,
    NUMBER: lambda layout: layout.positional(1),
}


@dataclass(frozen=True)
class Decoded:
    """A row for each message. `present` is false where it lacks the field, and `stamps` are 0 without a header."""

    stamps: Array
    values: Array
    present: Array
    fields: set[str]
    broken: int


def decode(kind: str, messages: Sequence[bytes], wanted: Sequence[str]) -> Decoded:
    """Fields are called `<joint>.position` and so on in JointState, `x` to `wz` in Odometry, and else `0`, `1`..."""
    count, fields, decoded = len(messages), set[str](), 0
    stamps, values = np.zeros(count, np.int64), np.full((count, len(wanted)), np.nan)
    present, sizes = np.zeros(values.shape, bool), np.fromiter(map(len, messages), np.int64, count)
    data, starts = np.frombuffer(b"".join(messages), np.uint8), np.cumsum(sizes) - sizes
    by_size = np.argsort(sizes, kind="stable")
    for group in np.split(by_size, np.flatnonzero(np.diff(sizes[by_size])) + 1):
        table = np.lib.stride_tricks.sliding_window_view(data, sizes[group[0]])[starts[group]]
        for layout, rows, alike in _by_layout(kind, table, group):
            decoded += len(rows)
            fields.update(layout.fields)
            if layout.stamped:
                stamp = np.ascontiguousarray(alike[:, _PREAMBLE : _PREAMBLE + 8]).view(f"{layout.order}i4")
                stamps[rows] = stamp[:, 0].astype(np.int64) * 10**9 + stamp[:, 1]
            for place, name in enumerate(wanted):
                if at := layout.fields.get(name):
                    values[rows, place] = alike[:, at : at + 8].view(f"{layout.order}f8")[:, 0]
                    present[rows, place] = True
    return Decoded(stamps, values, present, fields, count - decoded)


def _by_layout(kind: str, table: Array, rows: Array) -> Iterator[tuple[_Layout, Array, Array]]:
    """Each layout among messages of one size, with its rows and their bytes. Broken messages are left out."""
    for _ in range(_MOST_LAYOUTS):
        if not len(rows):
            return
        try:
            layout = _Layout(table[0].tobytes())
            WALKS[kind](layout)
        except ValueError:
            table, rows = table[1:], rows[1:]
            continue
        same = (table[:, layout.shape] == table[0, layout.shape]).all(axis=1)
        yield layout, rows[same], table if same.all() else table[same]
        table, rows = table[~same], rows[~same]
    # Where nearly every message has a layout of its own, comparing each with all would take quadratic time.
    for start in range(0, len(rows), _MOST_LAYOUTS):
        yield from _by_layout(kind, table[start : start + _MOST_LAYOUTS], rows[start : start + _MOST_LAYOUTS])
