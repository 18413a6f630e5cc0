"""A uniform rod, hinged on a cart that a force drives along a track."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.settings import setting
from rl_control.plants.cart import Cart


class CartPole(Cart):
    """With x the cart's position and a the pole's angle from hanging, the tip is at x + l sin a, and

    (M + m) x'' + (m l / 2) cos(a) a'' = u - cart friction + (m l / 2) sin(a) a'^2
    (m l / 2) cos(a) x'' + (m l^2 / 3) a'' = -pole friction - (m g l / 2) sin(a)
    """

    pole_mass: float = setting(0.5, "Mass of the pole", unit="kg", ge=0.001, le=1000)
    pole_length: float = setting(0.5, "Distance from the hinge to the tip", unit="m", ge=0.01, le=10)
    pole_friction: float = setting(0.0, "Viscous friction of the hinge", unit="N m s", ge=0, le=100)

    @property
    def channels(self) -> Channels:
        joints = Joint("cart", angular=False, limit=self.track_length / 2), Joint("pole", angular=True)
        return Channels(joints, (Input("cart", self.force_limit),))

    def friction(self, velocity: Any, xp: ModuleType) -> tuple[Any, Any]:
        return self.drag(velocity[0], xp), self.pole_friction * velocity[1]

    def uncertain(self) -> dict[str, float]:
        masses = {"cart_mass": 0.5, "pole_mass": 0.5, "pole_length": 0.5}
        return masses | {"cart_friction": 0.1, "cart_dry_friction": 0.1, "pole_friction": 3e-4}

    def mass_matrix(self, position: Any, xp: ModuleType) -> Sequence[Sequence[Any]]:
        coupling = self.pole_mass * self.pole_length / 2 * xp.cos(position[1])
        return (self.cart_mass + self.pole_mass, coupling), (coupling, self.pole_mass * self.pole_length**2 / 3)

    def acceleration(self, position: Any, velocity: Any, effort: Any, xp: ModuleType) -> Sequence[Any]:
        (mass, coupling), (_, inertia) = self.mass_matrix(position, xp)
        lever = self.pole_mass * self.pole_length / 2 * xp.sin(position[1])
        cart_friction, pole_friction = self.friction(velocity, xp)
        force = effort[0] - cart_friction + lever * velocity[1] ** 2
        torque = -pole_friction - lever * self.gravity
        determinant = mass * inertia - coupling**2
        return (inertia * force - coupling * torque) / determinant, (mass * torque - coupling * force) / determinant

    def skeleton(self, position: Any, xp: ModuleType) -> Sequence[tuple[Any, Any]]:
        cart, angle = position[0], position[1]
        return (cart, 0 * cart), (cart + self.pole_length * xp.sin(angle), -self.pole_length * xp.cos(angle))
