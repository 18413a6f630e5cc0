"""A cart that a force drives along a track, with something that swings from it."""

import math
from types import ModuleType
from typing import Any

from rl_control.core.settings import setting
from rl_control.plants.base import Plant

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

    def drag(self, speed: Any, xp: ModuleType) -> Any:
        return self.cart_friction * speed + self.cart_dry_friction * xp.tanh(speed / SLIP_SPEED)
