"""Two uniform rods in a row, with a motor at the first joint only."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from rl_control.plants.links import Links
from rl_control.plants.two_links import TwoLinks


class Pendubot(TwoLinks):
    motors = 1

    @property
    def links(self) -> Links:
        return Links.rods(self.masses, self.lengths)

    def uncertain(self) -> dict[str, float]:
        return {"masses": 0.5, "damping": 0.003, "dry_friction": 0.003}

    def mass_matrix(self, position: Any, xp: ModuleType) -> Sequence[Sequence[Any]]:
        return self.links.mass_matrix(position, xp)
