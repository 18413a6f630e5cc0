"""Two uniform rods in a row, with a motor at the first joint only."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.settings import setting
from rl_control.plants.base import Plant, accelerations
from rl_control.plants.links import Friction, Links, Positive, hinge_friction


class Pendubot(Plant):
    """Each pair of settings is for the upper link and then the lower."""

    masses: tuple[Positive, Positive] = setting((0.5, 0.5), "Mass of each link", unit="kg")
    lengths: tuple[Positive, Positive] = setting((0.5, 0.5), "Length of each link", unit="m")
    damping: tuple[Friction, Friction] = setting((0.0, 0.0), "Viscous friction of each joint", unit="N m s")
    dry_friction: tuple[Friction, Friction] = setting((0.0, 0.0), "Coulomb friction of each joint", unit="N m")
    gravity: float = setting(9.82, "Acceleration of gravity", unit="m/s^2", gt=0, le=100)
    torque_limit: float = setting(3.5, "Largest torque that may be commanded", unit="N m", gt=0, le=10_000)

    @property
    def channels(self) -> Channels:
        return Channels((Joint("shoulder", True), Joint("elbow", True)), (Input("shoulder", self.torque_limit),))

    @property
    def links(self) -> Links:
        return Links.rods(self.masses, self.lengths)

    def uncertain(self) -> dict[str, float]:
        return {"masses": 0.5, "damping": 0.003, "dry_friction": 0.003}

    def mass_matrix(self, position: Any, xp: ModuleType) -> Sequence[Sequence[Any]]:
        return self.links.mass_matrix(position, xp)

    def friction(self, velocity: Any, xp: ModuleType) -> Sequence[Any]:
        return hinge_friction(self.damping, self.dry_friction, velocity, xp)

    def acceleration(self, position: Any, velocity: Any, effort: Any, xp: ModuleType) -> Sequence[Any]:
        links, friction = self.links, self.friction(velocity, xp)
        upper, lower = links.torques(position, velocity, self.gravity, xp)
        return accelerations(links.mass_matrix(position, xp), (effort[0] + upper - friction[0], lower - friction[1]))

    def skeleton(self, position: Any, xp: ModuleType) -> Sequence[tuple[Any, Any]]:
        return self.links.skeleton(0 * position[0], position, xp)
