"""The interface of a plant."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.channels import Channels, Space
from rl_control.core.settings import Settings


class Coaster(NamedTuple):
    """A point that moves as `mass` under one input, and that a limited joint never leads by more than `reach`."""

    joint: int
    input: int
    position: Any
    velocity: Any
    mass: float
    reach: float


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

    @property
    @abstractmethod
    def channels(self) -> Channels: ...

    @abstractmethod
    def acceleration(self, position: Any, velocity: Any, effort: Any, xp: ModuleType) -> Sequence[Any]:
        """The acceleration of each joint."""

    @abstractmethod
    def skeleton(self, position: Any, xp: ModuleType) -> Sequence[tuple[Any, Any]]:
        """Points (forward, up), in m, from the base through each joint to the tip."""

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

    def coasters(self, state: Any, xp: ModuleType) -> Sequence[Coaster]:
        """What the guard must stop in time, for each joint to stay within its limit.

        A joint's last coaster should be the one that follows the input most truly: the guard brakes by it when blind.
        """
        return ()

    def homing_input(self, state: Array) -> Array:
        """What brings the plant to rest at zero between trials. By default it is left to settle."""
        return self.safe_input()

    def vector_field(self, state: Array, effort: Array) -> Array:
        """The time derivative of one state."""
        values = state.tolist()
        position, velocity = values[: len(values) // 2], values[len(values) // 2 :]
        return np.array([*velocity, *self.acceleration(position, velocity, effort.tolist(), math)])
