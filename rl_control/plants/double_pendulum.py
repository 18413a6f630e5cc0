"""Two links in a row, with a motor at each joint."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.settings import setting
from rl_control.plants.base import Plant, accelerations
from rl_control.plants.links import Friction, Links, Positive, hinge_friction


class DoublePendulum(Plant):
    """Each pair of settings is for the upper link and then the lower. The defaults are two uniform rods."""

    masses: tuple[Positive, Positive] = setting((0.5, 0.5), "Mass of each link", unit="kg")
    lengths: tuple[Positive, Positive] = setting((0.5, 0.5), "Length of each link", unit="m")
    centres: tuple[Positive, Positive] = setting((0.25, 0.25), "From its joint to its centre of mass", unit="m")
    inertias: tuple[Positive, Positive] = setting((1 / 96, 1 / 96), "About its centre of mass", unit="kg m^2")
    rotor_inertia: float = setting(0.0, "Of each motor, as its joint feels it", unit="kg m^2", ge=0, le=1000)
    damping: tuple[Friction, Friction] = setting((0.0, 0.0), "Viscous friction of each joint", unit="N m s")
    dry_friction: tuple[Friction, Friction] = setting((0.0, 0.0), "Coulomb friction of each joint", unit="N m")
    gravity: float = setting(9.82, "Acceleration of gravity", unit="m/s^2", gt=0, le=100)
    torque_limit: float = setting(3.5, "Largest torque that may be commanded", unit="N m", gt=0, le=10_000)

    @property
    def channels(self) -> Channels:
        names = "shoulder", "elbow"
        return Channels(
            tuple(Joint(name, angular=True) for name in names), tuple(Input(name, self.torque_limit) for name in names)
        )

    def uncertain(self) -> dict[str, float]:
        """Motion tells only products of the masses, so those stay as they are given."""
        return {"centres": 0.25, "inertias": 0.01, "rotor_inertia": 1e-4, "damping": 0.003, "dry_friction": 0.01}

    @property
    def links(self) -> Links:
        return Links(self.masses, self.lengths, self.centres, self.inertias)

    def mass_matrix(self, position: Any, xp: ModuleType) -> Sequence[Sequence[Any]]:
        (upper, shared), (_, lower) = self.links.mass_matrix(position, xp)
        return (upper + self.rotor_inertia, shared), (shared, lower + self.rotor_inertia)

    def friction(self, velocity: Any, xp: ModuleType) -> Sequence[Any]:
        return hinge_friction(self.damping, self.dry_friction, velocity, xp)

    def acceleration(self, position: Any, velocity: Any, effort: Any, xp: ModuleType) -> Sequence[Any]:
        torques, friction = self.links.torques(position, velocity, self.gravity, xp), self.friction(velocity, xp)
        return accelerations(self.mass_matrix(position, xp), [effort[k] + torques[k] - friction[k] for k in (0, 1)])

    def skeleton(self, position: Any, xp: ModuleType) -> Sequence[tuple[Any, Any]]:
        return self.links.skeleton(0 * position[0], position, xp)
