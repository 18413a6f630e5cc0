"""What is asked of a recording, and what comes back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError

MAX_SAMPLES = 15_000_000  # rows, messages on one topic, or steps: four hours at 1 kHz
ATTITUDE, VELOCITY, RATES = ("qx", "qy", "qz", "qw"), ("vx", "vy", "vz"), ("wx", "wy", "wz")
Say: TypeAlias = Callable[[str], object]


@dataclass(frozen=True)
class Signal:
    """A quantity to read, in `unit`. A `periodic` one is an angle to unwrap."""

    name: str
    unit: str
    kind: Literal["state", "input"]
    periodic: bool = False
    required: bool = True


@dataclass(frozen=True)
class Segment:
    """An unbroken stretch of a recording, which begins `start` seconds after the recording does.

    states: (steps + 1, state signals), with angles unwrapped from a start within half a turn of zero.
    inputs: (steps, input signals), the mean over each step of the held command.
    An optional signal that was not recorded is NaN throughout. A `simulated` one is from this package's simulator.
    """

    source: str
    start: float
    states: Array
    inputs: Array
    simulated: bool = False


@dataclass(frozen=True)
class Series:
    """One signal's samples, at times in seconds that never decrease. `held` ones are sent only now and then."""

    times: Array
    values: Array
    held: bool = False

    def where(self, kept: Array) -> "Series":
        return self if kept.all() else Series(self.times[kept], self.values[kept], self.held)

    def period(self) -> float:
        """The usual time between samples. The upper quartile is not misled by samples that arrive in pairs."""
        spacing = np.diff(self.times)
        return float(np.quantile(spacing, 0.75, method="lower", overwrite_input=True)) if len(spacing) else 0.0


@dataclass(frozen=True)
class Recording:
    """The signals that a file holds, in their own units, and the column that `keep` tests, as recorded.

    A `simulated` one is from this package's simulator, whose frames the settings for a rig do not describe.
    """

    series: dict[str, Series]
    keep: Series | None
    odometry: bool = False
    simulated: bool = False


def require_within_limit(count: float, what: str) -> None:
    if count > MAX_SAMPLES:
        raise InputError(f"more than the limit of {MAX_SAMPLES:,} {what}; split the recording")


def listed(names: list[str], most: int = 60) -> str:
    shown = ", ".join(name[:120] for name in names[:most]) or "none"
    return shown + f" and {len(names) - most} more" * (len(names) > most)
