"""A uniform rod, hinged on a cart that a force drives along a track."""

import math
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.settings import setting
from rl_control.plants.base import Coaster, Plant

SLIP_SPEED = 0.02  # m/s; dry friction builds up smoothly over this


class CartPole(Plant):
    """With x the cart's position and a the pole's angle from hanging, the tip is at x + l sin a, and

    (M + m) x'' + (m l / 2) cos(a) a'' = u - cart friction + (m l / 2) sin(a) a'^2
    (m l / 2) cos(a) x'' + (m l^2 / 3) a'' = -pole friction - (m g l / 2) sin(a)
    """

    needed_on_hardware = ("track_length",)

    cart_mass: float = setting(0.5, "Mass of the cart", unit="kg", ge=0.01, le=1000)
    pole_mass: float = setting(0.5, "Mass of the pole", unit="kg", ge=0.001, le=1000)
    pole_length: float = setting(0.5, "Distance from the hinge to the tip", unit="m", ge=0.01, le=10)
    cart_friction: float = setting(0.1, "Viscous friction of the cart", unit="N s/m", ge=0, le=1000)
    cart_dry_friction: float = setting(0.0, "Coulomb friction of the cart", unit="N", ge=0, le=1000)
    pole_friction: float = setting(0.0, "Viscous friction of the hinge", unit="N m s", ge=0, le=100)
    gravity: float = setting(9.82, "Acceleration of gravity", unit="m/s^2", gt=0, le=100)
    force_limit: float = setting(10.0, "Largest force that may be commanded", unit="N", gt=0, le=10_000)
    track_length: float = setting(
        math.inf, "The cart's whole travel, centred on 0; .inf for no ends", unit="m", gt=0, allow_inf_nan=True
    )

    @property
    def channels(self) -> Channels:
        joints = Joint("cart", angular=False, limit=self.track_length / 2), Joint("pole", angular=True)
        return Channels(joints, (Input("cart", self.force_limit),))

    def friction(self, velocity: Any, xp: ModuleType) -> tuple[Any, Any]:
        dry = self.cart_dry_friction * xp.tanh(velocity[0] / SLIP_SPEED)
        return self.cart_friction * velocity[0] + dry, self.pole_friction * velocity[1]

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

    def coasters(self, state: Any, xp: ModuleType) -> Sequence[Coaster]:
        """A whirling pole can pull harder than the motor, but the centre of mass answers to the motor alone.

        The cart itself is the centre of mass for a weightless pole, so the two cover any lighter pole too.
        """
        cart, angle, speed, spin = state[0], state[1], state[2], state[3]
        mass = self.cart_mass + self.pole_mass
        arm = self.pole_mass * self.pole_length / 2 / mass
        centre = cart + arm * xp.sin(angle), speed + arm * xp.cos(angle) * spin
        return Coaster(0, 0, cart, speed, mass, 0.0), Coaster(0, 0, *centre, mass, arm)

    def homing_input(self, state: Array) -> Array:
        """As a crane does: the cart follows the swing, which drains its energy, and drifts to the centre.

        The cart tracks a velocity, because a force in step with the pole would damp nothing against dry friction.
        """
        cart, angle, speed, spin = state
        rate = math.sqrt(1.5 * self.gravity / self.pole_length)  # of small swings, in rad/s
        follow = rate * min(0.3 * self.pole_length, 0.12 * self.track_length)
        wanted = follow * math.sin(angle) - 0.25 * rate * cart
        acceleration = follow * math.cos(angle) * spin + 1.5 * rate * (wanted - speed)
        return np.array([(self.cart_mass + self.pole_mass / 4) * acceleration])
