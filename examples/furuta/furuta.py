"""A Furuta pendulum: a motor turns an arm about the vertical, and a uniform rod swings freely from the arm's end."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.settings import setting
from rl_control.plants.base import Plant, accelerations


class Furuta(Plant):
    needed_on_hardware = ("arm_limit", "torque_limit")

    arm_length: float = setting(0.2, "From the motor's axis to the hinge", unit="m", gt=0)
    arm_inertia: float = setting(0.004, "Of the arm and the rotor, without the pole", unit="kg m^2", gt=0)
    arm_friction: float = setting(0.002, "Viscous friction of the motor", unit="N m s", ge=0)
    arm_limit: float = setting(2.5, "Travel on each side of the centre", unit="rad", gt=0, le=3.14)
    pole_length: float = setting(0.3, "From the hinge to the tip", unit="m", gt=0)
    pole_mass: float = setting(0.08, "Mass of the pole", unit="kg", gt=0)
    pole_friction: float = setting(1e-4, "Viscous friction of the hinge", unit="N m s", ge=0)
    torque_limit: float = setting(0.3, "Largest torque that may be commanded", unit="N m", gt=0)

    @property
    def channels(self) -> Channels:
        joints = Joint("arm", angular=True, limit=self.arm_limit, hangs=False), Joint("pole", angular=True)
        return Channels(joints, (Input("arm", self.torque_limit),))

    def uncertain(self) -> dict[str, float]:
        return {"arm_inertia": 0.004, "arm_friction": 0.002, "pole_mass": 0.08, "pole_friction": 1e-4}

    def mass_matrix(self, position: Any, xp: ModuleType) -> Sequence[Sequence[Any]]:
        mass, radius, length = self.pole_mass, self.arm_length, self.pole_length
        pole, coupling = mass * length**2 / 3, mass * radius * length / 2 * xp.cos(position[1])
        return (self.arm_inertia + mass * radius**2 + pole * xp.sin(position[1]) ** 2, coupling), (coupling, pole)

    def friction(self, velocity: Any, xp: ModuleType) -> Sequence[Any]:
        return self.arm_friction * velocity[0], self.pole_friction * velocity[1]

    def acceleration(self, position: Any, velocity: Any, effort: Any, xp: ModuleType) -> Sequence[Any]:
        turn, swing, friction = velocity[0], velocity[1], self.friction(velocity, xp)
        lever = self.pole_mass * self.pole_length / 2 * xp.sin(position[1])
        whirl = 2 / 3 * lever * self.pole_length * xp.cos(position[1])
        arm = effort[0] - friction[0] - 2 * whirl * turn * swing + lever * self.arm_length * swing**2
        pole = -friction[1] + whirl * turn**2 - 9.81 * lever
        return accelerations(self.mass_matrix(position, xp), (arm, pole))

    def skeleton(self, position: Any, xp: ModuleType) -> Sequence[tuple[Any, ...]]:
        sin, cos, radius = xp.sin(position[0]), xp.cos(position[0]), self.arm_length
        ahead, up = self.pole_length * xp.sin(position[1]), -self.pole_length * xp.cos(position[1])
        hinge = radius * sin, 0, -radius * cos
        return (0, 0, 0), hinge, (hinge[0] + ahead * cos, up, hinge[2] + ahead * sin)
