"""Two links in a row, with a motor at each joint."""

from collections.abc import Sequence
from types import ModuleType
from typing import Annotated, Any

from pydantic import Field

from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.settings import setting
from rl_control.plants.base import Plant, accelerations

SLIP_SPEED = 0.1  # rad/s; dry friction builds up smoothly over this
Positive = Annotated[float, Field(gt=0, le=1000)]
Friction = Annotated[float, Field(ge=0, le=1000)]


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

    def mass_matrix(self, position: Any, xp: ModuleType) -> Sequence[Sequence[Any]]:
        upper, lower = (i + m * c**2 for i, m, c in zip(self.inertias, self.masses, self.centres, strict=True))
        shared = lower + self.masses[1] * self.lengths[0] * self.centres[1] * xp.cos(position[1])
        upper = upper + self.masses[1] * self.lengths[0] ** 2 + 2 * shared - lower
        return (upper + self.rotor_inertia, shared), (shared, lower + self.rotor_inertia)

    def friction(self, velocity: Any, xp: ModuleType) -> Sequence[Any]:
        return [
            self.damping[k] * velocity[k] + self.dry_friction[k] * xp.tanh(velocity[k] / SLIP_SPEED) for k in (0, 1)
        ]

    def acceleration(self, position: Any, velocity: Any, effort: Any, xp: ModuleType) -> Sequence[Any]:
        moment, friction = self.masses[1] * self.centres[1], self.friction(velocity, xp)
        whirl = moment * self.lengths[0] * xp.sin(position[1])
        lower = self.gravity * moment * xp.sin(position[0] + position[1])
        upper = (
            self.gravity * (self.masses[0] * self.centres[0] + self.masses[1] * self.lengths[0]) * xp.sin(position[0])
        )
        torques = (
            effort[0] - friction[0] - upper - lower + whirl * velocity[1] * (2 * velocity[0] + velocity[1]),
            effort[1] - friction[1] - lower - whirl * velocity[0] ** 2,
        )
        return accelerations(self.mass_matrix(position, xp), torques)

    def skeleton(self, position: Any, xp: ModuleType) -> Sequence[tuple[Any, Any]]:
        (upper, lower), first, second = self.lengths, position[0], position[0] + position[1]
        forward, up = upper * xp.sin(first), -upper * xp.cos(first)
        return (0 * first, 0 * first), (forward, up), (forward + lower * xp.sin(second), up - lower * xp.cos(second))
