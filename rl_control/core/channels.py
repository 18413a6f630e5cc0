"""What a plant measures and what drives it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rl_control.core.arrays import Array, as_state, column, wrap


@dataclass(frozen=True)
class Joint:
    """A degree of freedom, in m or rad, whose position must stay within +-`limit`.

    An angle is a link's, which hangs at 0; or, without `hangs`, a turntable's.
    """

    name: str
    angular: bool
    limit: float = math.inf
    hangs: bool = True

    @property
    def swings(self) -> bool:
        return self.angular and self.hangs


@dataclass(frozen=True)
class Input:
    """The effort on a joint, in N or N m, within +-`limit`."""

    joint: str
    limit: float


@dataclass(frozen=True)
class Space:
    """The names and units of any plant's states and inputs, and which of the states are angles."""

    states: tuple[str, ...]
    units: tuple[str, ...]
    inputs: tuple[str, ...]
    input_units: tuple[str, ...]
    angles: tuple[int, ...] = ()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Space":
        return cls(**{name: tuple(values) for name, values in data.items()})


@dataclass(frozen=True)
class Channels:
    """A state is the joints' positions, then their velocities."""

    joints: tuple[Joint, ...]
    inputs: tuple[Input, ...]

    @property
    def size(self) -> int:
        return 2 * len(self.joints)

    @cached_property
    def angles(self) -> Array:
        """Where the angles are in a state."""
        return np.flatnonzero([joint.angular for joint in self.joints])

    @cached_property
    def links(self) -> Array:
        """Where the angles of hanging links are."""
        return np.flatnonzero([joint.swings for joint in self.joints])

    @cached_property
    def driven(self) -> list[int]:
        """The joint of each input."""
        return [self.joint_names.index(effort.joint) for effort in self.inputs]

    @cached_property
    def input_limits(self) -> Array:
        return np.array([effort.limit for effort in self.inputs])

    @cached_property
    def position_limits(self) -> Array:
        return np.array([joint.limit for joint in self.joints])

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    @cached_property
    def state_names(self) -> list[str]:
        return [f"{name}.{part}" for part in ("position", "velocity") for name in self.joint_names]

    @property
    def state_units(self) -> list[str]:
        return [("rad" if joint.angular else "m") + rate for rate in ("", "/s") for joint in self.joints]

    @cached_property
    def space(self) -> Space:
        angular = {joint.name: joint.angular for joint in self.joints}
        inputs = tuple(f"{effort.joint}.effort" for effort in self.inputs)
        units = tuple("N m" if angular.get(effort.joint) else "N" for effort in self.inputs)
        return Space(tuple(self.state_names), tuple(self.state_units), inputs, units, tuple(self.angles.tolist()))

    def difference(self, states: Array, reference: Array) -> Array:
        """`states - reference`, with angles taking the short way round."""
        offset = states - (column(reference, states) if reference.ndim == 1 else reference)
        offset[self.angles] = wrap(offset[self.angles])
        return offset

    def as_state(self, values: Any) -> Array:
        return as_state(values, self.state_names)

    def to_json(self) -> dict[str, Any]:
        return {
            "joints": [
                {"name": joint.name, "angular": joint.angular}
                | ({"limit": joint.limit} if math.isfinite(joint.limit) else {})
                | ({} if joint.hangs else {"hangs": False})
                for joint in self.joints
            ],
            "inputs": [vars(effort) for effort in self.inputs],
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Channels":
        return cls(tuple(Joint(**row) for row in data["joints"]), tuple(Input(**row) for row in data["inputs"]))
