"""From the commands sent to the inputs that acted: through a delay that may be uncertain, and then a lag."""

import math
from dataclasses import dataclass

import numpy as np

from rl_control.core.arrays import Array, pack
from rl_control.core.clock import SECOND, nanoseconds
from rl_control.core.interval_kernels import EMPTY, add, hull, kernel, magnitude, scale, widen
from rl_control.plants.affine import AffinePlant

MEAN, RANGE, END = range(3)  # the rows of a drive: the inputs on average over a span, throughout it, and at its end


@dataclass(frozen=True)
class Actuators:
    """What the user declared of the inputs."""

    lower: Array
    upper: Array
    rest: Array
    lag: float
    delay: float

    @classmethod
    def of(cls, plant: AffinePlant) -> "Actuators":
        lower, upper = np.array(plant.input_range, float)
        return cls(lower, upper, plant.rest_input(), plant.lag, plant.delay)


@kernel
def lag_shares(lag: float, span: float) -> tuple[float, float]:
    """The part of a step in the command that has reached the input: on average over a span, and at its end."""
    if lag == 0:
        return 1.0, 1.0
    reached = -math.expm1(-span / lag)
    return 1 - reached * lag / span, reached


@kernel
def _blend(old: complex, new: complex, share: float) -> complex:
    return widen(add(scale(old, 1 - share), scale(new, share)), 1e-14 * (magnitude(old) + magnitude(new)))


@kernel
def follow(inputs: Array, commands: Array, lag: float, span: float) -> Array:
    """The drive over a span in which the commands stay within the given intervals."""
    drive, (mean, end) = np.empty((3, len(inputs)), np.complex128), lag_shares(lag, span)
    for index in range(len(inputs)):
        drive[MEAN, index] = _blend(inputs[index], commands[index], mean)
        drive[END, index] = _blend(inputs[index], commands[index], end)
        drive[RANGE, index] = hull(drive[END, index], inputs[index]) if lag else drive[END, index]
    return drive


@kernel
def _replay(inputs: Array, commands: Array, onsets: Array, lag: float, start: int, end: int) -> Array:
    drive, now = np.zeros((3, len(inputs)), np.complex128), start
    for index in range(len(inputs)):
        drive[RANGE, index], drive[END, index] = EMPTY, inputs[index]
    while now < end:
        until, acting = end, np.full(len(inputs), EMPTY)
        for row in range(len(commands)):
            for onset in (onsets[row, 0], onsets[row, 1]):
                until = onset if now < onset < until else until
            if (row == 0 or onsets[row, 0] <= now) and (row + 1 == len(commands) or now < onsets[row + 1, 1]):
                for index in range(len(inputs)):
                    acting[index] = hull(acting[index], commands[row, index])
        part = follow(drive[END], acting, lag, (until - now) / SECOND)
        for index in range(len(inputs)):
            drive[MEAN, index] = add(drive[MEAN, index], scale(part[MEAN, index], (until - now) / (end - start)))
            drive[RANGE, index], drive[END, index] = hull(drive[RANGE, index], part[RANGE, index]), part[END, index]
        now = until
    return drive


class Actuation:
    """The recent commands. Before the first, the plant is taken to have been at its rest input."""

    def __init__(self, actuators: Actuators, dt: float, timing_error: float) -> None:
        self.punctual = not timing_error
        self._lag, self._delay, self._error = actuators.lag, nanoseconds(actuators.delay), nanoseconds(timing_error)
        kept = 24 + math.ceil(2 * (actuators.delay + timing_error) / dt)
        self._commands, self._onsets = np.tile(actuators.rest * (1 + 1j), (kept, 1)), np.zeros((kept, 2), np.int64)
        self._period, self._anything = nanoseconds(dt), pack(actuators.lower, actuators.upper)
        self.inputs = pack(actuators.rest, actuators.rest)
        """As of the end of the last `advance`."""

    def record(self, stamp: int, command: Array, lateness: int = 0) -> None:
        """Note the command that answered the measurement at `stamp`. It may act up to `lateness` after it should."""
        due = stamp + self._delay
        self._commands[:-1], self._onsets[:-1] = self._commands[1:], self._onsets[1:]
        self._commands[-1], self._onsets[-1] = command * (1 + 1j), (due - self._error, due + self._error + lateness)

    def ahead(self, start: int, end: int) -> Array:
        return _replay(self.inputs, self._commands, self._onsets, self._lag, start, end)

    def foresee(self, stamp: int, command: Array) -> tuple[Array, Array]:
        """The drives until `command` is due and for its period, when it and any next one may come early or late."""
        due = stamp + self._delay
        commands = np.vstack([self._commands, command * (1 + 1j), self._anything])
        onsets = np.vstack([self._onsets, np.add.outer([due, due + self._period], [-self._error, self._error])])
        before = _replay(self.inputs, commands, onsets, self._lag, stamp, due)
        return before, _replay(before[END], commands, onsets, self._lag, due, due + self._period)

    def advance(self, start: int, end: int) -> Array:
        drive = self.ahead(start, end)
        self.inputs = drive[END]
        return drive
