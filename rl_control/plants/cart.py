"""A cart that a force drives along a track, with something that swings from it."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.settings import setting
from rl_control.plants.base import Coaster, Plant

SLIP_SPEED = 0.02  # m/s; dry friction builds up smoothly over this


class Cart(Plant):
    """The first joint is the cart, and the rest are the hinges of its load."""

    needed_on_hardware = ("track_length",)

    cart_mass: float = setting(0.5, "Mass of the cart", unit="kg", ge=0.01, le=1000)
    cart_friction: float = setting(0.1, "Viscous friction of the cart", unit="N s/m", ge=0, le=1000)
    cart_dry_friction: float = setting(0.0, "Coulomb friction of the cart", unit="N", ge=0, le=1000)
    gravity: float = setting(9.82, "Acceleration of gravity", unit="m/s^2", gt=0, le=100)
    force_limit: float = setting(10.0, "Largest force that may be commanded", unit="N", gt=0, le=10_000)
    track_length: float = setting(
        math.inf, "The cart's whole travel, centred on 0; .inf for no ends", unit="m", gt=0, allow_inf_nan=True
    )

    @abstractmethod
    def load(self) -> tuple[float, float, Sequence[float]]:
        """Its mass, its length, and the mass times distance that turns with each link."""

    def drag(self, speed: Any, xp: ModuleType) -> Any:
        return self.cart_friction * speed + self.cart_dry_friction * xp.tanh(speed / SLIP_SPEED)

    def _swing(self, state: Any, xp: ModuleType) -> tuple[Any, Any]:
        """The load's moment ahead of the cart, and how fast that changes."""
        moments = self.load()[2]
        angle = spin = ahead = rate = 0.0
        for index, moment in enumerate(moments, 1):
            angle, spin = angle + state[index], spin + state[len(moments) + 1 + index]
            ahead, rate = ahead + moment * xp.sin(angle), rate + moment * xp.cos(angle) * spin
        return ahead, rate

    def coasters(self, state: Any, xp: ModuleType) -> Sequence[Coaster]:
        """A whirling load can pull harder than the motor, but the centre of mass answers to the motor alone.

        The cart itself is the centre of mass for a weightless load, so the two cover any lighter load too.
        """
        (load, _, moments), (ahead, rate) = self.load(), self._swing(state, xp)
        cart, speed, mass = state[0], state[len(moments) + 1], self.cart_mass + load
        centre = cart + ahead / mass, speed + rate / mass
        return Coaster(0, 0, cart, speed, mass, 0.0), Coaster(0, 0, *centre, mass, sum(moments) / mass)

    def homing_input(self, state: Array) -> Array:
        """As a crane does: the cart follows the swing, which drains its energy, and drifts to the centre.

        The cart tracks a velocity, because a force in step with the load would damp nothing against dry friction.
        """
        (load, length, moments), (ahead, change) = self.load(), self._swing(state, math)
        rate = math.sqrt(1.5 * self.gravity / length)  # of small swings, in rad/s
        follow = rate * min(0.3 * length, 0.12 * self.track_length) / sum(moments)
        wanted = follow * ahead - 0.25 * rate * state[0]
        acceleration = follow * change + 1.5 * rate * (wanted - state[len(moments) + 1])
        return np.array([(self.cart_mass + load / (4 * len(moments))) * acceleration])
