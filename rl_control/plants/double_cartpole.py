"""Two uniform rods in a row, hinged on a cart."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.settings import setting
from rl_control.plants.base import accelerations
from rl_control.plants.cart import Cart
from rl_control.plants.links import Friction, Links, Positive, hinge_friction


class DoubleCartPole(Cart):
    """Each pair of settings is for the link on the cart and then the outer one."""

    masses: tuple[Positive, Positive] = setting((0.5, 0.5), "Mass of each link", unit="kg")
    lengths: tuple[Positive, Positive] = setting((0.6, 0.6), "Length of each link", unit="m")
    damping: tuple[Friction, Friction] = setting((0.0, 0.0), "Viscous friction of each hinge", unit="N m s")
    dry_friction: tuple[Friction, Friction] = setting((0.0, 0.0), "Coulomb friction of each hinge", unit="N m")
    force_limit: float = setting(20.0, "Largest force that may be commanded", unit="N", gt=0, le=10_000)

    @property
    def channels(self) -> Channels:
        joints = Joint("cart", False, self.track_length / 2), Joint("shoulder", True), Joint("elbow", True)
        return Channels(joints, (Input("cart", self.force_limit),))

    @property
    def links(self) -> Links:
        return Links.rods(self.masses, self.lengths)

    def uncertain(self) -> dict[str, float]:
        return {"cart_mass": 0.5, "masses": 0.5, "cart_friction": 0.1, "cart_dry_friction": 0.1, "damping": 3e-4}

    def friction(self, velocity: Any, xp: ModuleType) -> Sequence[Any]:
        return self.drag(velocity[0], xp), *hinge_friction(self.damping, self.dry_friction, velocity[1:], xp)

    def mass_matrix(self, position: Any, xp: ModuleType) -> Sequence[Sequence[Any]]:
        links = self.links
        (inner, outer), (upper, lower) = links.moments, links.mass_matrix(position[1:], xp)
        far = outer * xp.cos(position[1] + position[2])
        near = inner * xp.cos(position[1]) + far
        return (self.cart_mass + sum(self.masses), near, far), (near, *upper), (far, *lower)

    def acceleration(self, position: Any, velocity: Any, effort: Any, xp: ModuleType) -> Sequence[Any]:
        links = self.links
        (inner, outer), torques = links.moments, links.torques(position[1:], velocity[1:], self.gravity, xp)
        pull = inner * xp.sin(position[1]) * velocity[1] ** 2
        pull = pull + outer * xp.sin(position[1] + position[2]) * (velocity[1] + velocity[2]) ** 2
        forces = zip((effort[0] + pull, *torques), self.friction(velocity, xp), strict=True)
        return accelerations(self.mass_matrix(position, xp), [force - lost for force, lost in forces])

    def skeleton(self, position: Any, xp: ModuleType) -> Sequence[tuple[Any, Any]]:
        return self.links.skeleton(position[0], position[1:], xp)
