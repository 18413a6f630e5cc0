"""Putting samples on one clock that never runs backwards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.recordings.signals import Say

_SLACK = 0.1  # s by which transport and buffering can make two clocks seem to differ


@dataclass(frozen=True)
class Timeline:
    """`rows` of the source happened at `times`. Each stretch between jumps of the clock was moved by its `shift`."""

    rows: Array | slice
    times: Array
    starts: Array
    shifts: Array


def timeline(times: Array, pause: float, say: Say) -> Timeline:
    """Drop lone times that are out of order, and lay what follows a jump back `pause` after what came before."""
    rows: Array | slice = slice(None)
    if len(strays := _strays(times)):
        say(f"dropped samples whose times are out of order: {len(strays)}")
        rows = np.delete(np.arange(len(times)), strays)
        times = times[rows]
    jumps = np.flatnonzero(times[1:] < times[:-1]) + 1
    shifts = np.cumsum([-times[0], *(times[jumps - 1] - times[jumps] + pause)])
    if len(jumps) > max(10, len(times) // 4):
        raise InputError(f"time runs backwards at {len(jumps)} of {len(times)} samples; sort them, earliest first")
    if len(jumps):
        say(f"jumps back of the clock: {len(jumps)}, the first {times[jumps[0] - 1] - times[0]:.6g} s in")
    starts = np.concatenate([[0], jumps])
    return Timeline(rows, times + np.repeat(shifts, np.diff(starts, append=len(times))), starts, shifts)


def _strays(times: Array) -> Array:
    """Where time steps back, the one sample without which it would not."""
    padded = np.concatenate([[-np.inf], times, [np.inf]])
    late = np.flatnonzero(times[1:] < times[:-1]) + 1
    early_fits, late_fits = padded[late] <= padded[late + 2], padded[late - 1] <= padded[late + 1]
    return np.unique(np.where(early_fits, late, late - 1)[early_fits | late_fits])


def unfolded(logs: Sequence[Array], pause: float) -> list[Array]:
    """Each topic's bag times, with any jump back of the recorder's own clock taken out."""
    pieces = [np.split(times, np.flatnonzero(np.diff(times) < -_SLACK) + 1) for times in logs]
    if len(logs) == 1 or all(len(parts) == 1 for parts in pieces):
        return list(logs)
    if len({len(parts) for parts in pieces}) > 1:
        raise InputError("the recorder's clock jumps back, and the topics do not agree where; split the bag there")
    end, moved = 0.0, []
    for parts in zip(*pieces, strict=True):
        shift = end - min(part.min() for part in parts)
        moved.append([part + shift for part in parts])
        end = max(part.max() for part in moved[-1]) + pause
    return [np.concatenate(parts) for parts in zip(*moved, strict=True)]


class BagClock:
    """The clock of one sensor: its header stamps, or the bag's times if it has none."""

    def __init__(self, logged: Array, stamps: Array | None, pause: float, say: Say) -> None:
        self._stamped, self._say = stamps is not None, say
        self.line = timeline(logged if stamps is None else stamps, pause, say)
        self._logged = np.maximum.accumulate(logged[self.line.rows])

    def place(self, topic: str, logged: Array, stamps: Array | None) -> Array:
        """The times of other messages: their stamps if those are on this clock, or else when they were recorded.

        A message recorded between two readings is placed between their stamps, in proportion. That holds whatever
        the offset of the two clocks, and however the pace of a simulation varies.
        """
        line = self.line
        arrival = np.interp(logged, self._logged, line.times)
        arrival += logged - np.clip(logged, self._logged[0], self._logged[-1])
        if stamps is None or not self._stamped:
            return arrival
        # Near a jump, a message can be recorded on the other side of it from the reading with the same stamp.
        stretch = np.searchsorted(self._logged[line.starts], logged, "right") - 1
        times = stamps + line.shifts[np.maximum(stretch, 0)]
        for step in (-1, 1) if len(line.shifts) > 1 else ():
            other = stamps + line.shifts[np.clip(stretch + step, 0, len(line.shifts) - 1)]
            times = np.where(np.abs(other - arrival) < np.abs(times - arrival), other, times)
        during = (logged >= self._logged[0]) & (logged <= self._logged[-1])
        apart = float(np.median(np.abs(times - arrival)[during if during.any() else slice(None)]))
        if apart <= _SLACK + 2 * float(np.median(np.diff(line.times[:1000], prepend=0))):
            return times
        self._say(f"the stamps of {topic} are {apart:.3g} s from the sensor's clock, so its bag times are used")
        return arrival
