"""The interface of a plant."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.channels import Channels, Space
from rl_control.core.settings import Settings
from rl_control.plants.drives import NUDGE, Coaster, Drive, linearised


def accelerations(mass_matrix: Sequence[Sequence[Any]], forces: Sequence[Any]) -> list[Any]:
    """The solution of M a = forces, by elimination, for anything with arithmetic."""
    (pivot, *row), *rest = mass_matrix
    if not rest:
        return [forces[0] / pivot]
    shares = [other[0] / pivot for other in rest]
    reduced = [
        [b - share * a for a, b in zip(row, other[1:], strict=True)] for share, other in zip(shares, rest, strict=True)
    ]
    later = accelerations(reduced, [force - share * forces[0] for share, force in zip(shares, forces[1:], strict=True)])
    return [(forces[0] - sum(a * b for a, b in zip(row, later, strict=True))) / pivot, *later]


class Plant(Settings):
    """A machine: its physical constants, as settings, and its equations.

    The equations take sequences of components and call functions only through the namespace `xp`,
    so one definition serves numbers (`math`), batches (`numpy`) and autograd (`torch`).
    """

    needed_on_hardware: ClassVar[tuple[str, ...]] = ()
    """Settings whose defaults suit a simulation, but could wreck a rig."""
    has_equations: ClassVar[bool] = True

    @classmethod
    def for_settings(cls, values: Mapping[str, Any]) -> "type[Plant]":
        """The class that reads these dotted keys, for a plant whose settings name further settings."""
        return cls

    @property
    @abstractmethod
    def channels(self) -> Channels: ...

    @abstractmethod
    def acceleration(self, position: Any, velocity: Any, effort: Any, xp: ModuleType) -> Sequence[Any]:
        """The acceleration of each joint."""

    @abstractmethod
    def skeleton(self, position: Any, xp: ModuleType) -> Sequence[tuple[Any, ...]]:
        """Points (forward, up) or (forward, up, left), in m, from the base through each joint to the tip."""

    @property
    def space(self) -> Space:
        return self.channels.space

    def uncertain(self) -> dict[str, float]:
        """The settings that a physics-informed model identifies, each with a guess for when it is given as 0."""
        return {}

    def mass_matrix(self, position: Any, xp: ModuleType) -> Sequence[Sequence[Any]] | None:
        """With it, a physics-informed model learns forces, and otherwise accelerations."""
        return None

    def friction(self, velocity: Any, xp: ModuleType) -> Sequence[Any]:
        """The part of each joint's friction that `acceleration` includes."""
        return [0.0] * len(velocity)

    def safe_input(self) -> Array:
        """What to send when nothing can be trusted."""
        return np.zeros(len(self.channels.inputs))

    def points(self, positions: Array) -> Array:
        """The skeleton of one state or of a batch, as (point, 3, ...)."""
        skeleton = [(*point, 0.0)[:3] for point in self.skeleton(positions, np)]
        return np.array([np.broadcast_arrays(*point, positions[0])[:3] for point in skeleton], float)

    def tip_speeds(self) -> Array:
        """How fast the tip leaves its rest, for a unit speed of each joint."""
        nudges = NUDGE * np.eye(len(self.channels.joints))
        return np.linalg.norm(self.points(nudges)[-1] - self.points(-nudges)[-1], axis=0) / (2 * NUDGE)

    @cached_property
    def drives(self) -> tuple[Drive, ...]:
        return linearised(self.channels, self.vector_field, self.tip_speeds())

    def coasters(self, state: Any, xp: ModuleType) -> Sequence[Coaster]:
        """What the guard must stop in time, for each joint to stay within its limit.

        A joint's last coaster should be the one that follows the input most truly: the guard brakes by it when blind.
        """
        return [coaster for drive in self.drives for coaster in drive.coasters(state, xp)]

    def homing_input(self, state: Array) -> Array:
        """What brings the plant to rest at zero between trials."""
        channels = self.channels
        return np.array([drive.homing_input(state, channels) for drive in self.drives])

    def vector_field(self, state: Array, effort: Array) -> Array:
        """The time derivative of one state."""
        values = state.tolist()
        position, velocity = values[: len(values) // 2], values[len(values) // 2 :]
        return np.array([*velocity, *self.acceleration(position, velocity, effort.tolist(), math)])
