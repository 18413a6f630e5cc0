"""Two links in a row, with a motor at each joint."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from rl_control.core.settings import setting
from rl_control.plants.links import Links, Positive
from rl_control.plants.two_links import TwoLinks


class DoublePendulum(TwoLinks):
    """The defaults are two uniform rods."""

    motors = 2

    centres: tuple[Positive, Positive] = setting((0.25, 0.25), "From its joint to its centre of mass", unit="m")
    inertias: tuple[Positive, Positive] = setting((1 / 96, 1 / 96), "About its centre of mass", unit="kg m^2")
    rotor_inertia: float = setting(0.0, "Of each motor, as its joint feels it", unit="kg m^2", ge=0, le=1000)

    def uncertain(self) -> dict[str, float]:
        """Motion tells only products of the masses, so those stay as they are given."""
        return {"centres": 0.25, "inertias": 0.01, "rotor_inertia": 1e-4, "damping": 0.003, "dry_friction": 0.01}

    @property
    def links(self) -> Links:
        return Links(self.masses, self.lengths, self.centres, self.inertias)

    def mass_matrix(self, position: Any, xp: ModuleType) -> Sequence[Sequence[Any]]:
        (upper, shared), (_, lower) = self.links.mass_matrix(position, xp)
        return (upper + self.rotor_inertia, shared), (shared, lower + self.rotor_inertia)
