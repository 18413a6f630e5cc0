"""Two links in a row on a fixed base, with a motor at the first joint or at both."""

from abc import abstractmethod
from collections.abc import Sequence
from types import ModuleType
from typing import Any, ClassVar

from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.settings import setting
from rl_control.plants.base import Plant, accelerations
from rl_control.plants.links import Friction, Links, Positive, hinge_friction


class TwoLinks(Plant):
    """Each pair of settings is for the upper link and then the lower."""

    motors: ClassVar[int]

    masses: tuple[Positive, Positive] = setting((0.5, 0.5), "Mass of each link", unit="kg")
    lengths: tuple[Positive, Positive] = setting((0.5, 0.5), "Length of each link", unit="m")
    damping: tuple[Friction, Friction] = setting((0.0, 0.0), "Viscous friction of each joint", unit="N m s")
    dry_friction: tuple[Friction, Friction] = setting((0.0, 0.0), "Coulomb friction of each joint", unit="N m")
    gravity: float = setting(9.82, "Acceleration of gravity", unit="m/s^2", gt=0, le=100)
    torque_limit: float = setting(3.5, "Largest torque that may be commanded", unit="N m", gt=0, le=10_000)

    @property
    @abstractmethod
    def links(self) -> Links: ...

    @abstractmethod
    def mass_matrix(self, position: Any, xp: ModuleType) -> Sequence[Sequence[Any]]: ...

    @property
    def channels(self) -> Channels:
        joints = Joint("shoulder", angular=True), Joint("elbow", angular=True)
        return Channels(joints, tuple(Input(joint.name, self.torque_limit) for joint in joints[: self.motors]))

    def friction(self, velocity: Any, xp: ModuleType) -> Sequence[Any]:
        return hinge_friction(self.damping, self.dry_friction, velocity, xp)

    def acceleration(self, position: Any, velocity: Any, effort: Any, xp: ModuleType) -> Sequence[Any]:
        torques, friction = self.links.torques(position, velocity, self.gravity, xp), self.friction(velocity, xp)
        forces = [(effort[k] + torques[k] if k < self.motors else torques[k]) - friction[k] for k in (0, 1)]
        return accelerations(self.mass_matrix(position, xp), forces)

    def skeleton(self, position: Any, xp: ModuleType) -> Sequence[tuple[Any, Any]]:
        return self.links.skeleton(0 * position[0], position, xp)
