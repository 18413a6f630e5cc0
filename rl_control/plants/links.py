"""The mechanics of two links in a row, which several plants share."""

from collections.abc import Sequence
from types import ModuleType
from typing import Annotated, Any, NamedTuple

from pydantic import Field

SLIP_SPEED = 0.1  # rad/s; dry friction builds up smoothly over this
Positive = Annotated[float, Field(gt=0, le=1000)]
Friction = Annotated[float, Field(ge=0, le=1000)]


class Links(NamedTuple):
    """Each pair is for the upper link and then the lower. `inertias` are about the `centres` of mass."""

    masses: Sequence[Any]
    lengths: Sequence[Any]
    centres: Sequence[Any]
    inertias: Sequence[Any]

    @classmethod
    def rods(cls, masses: Sequence[Any], lengths: Sequence[Any]) -> "Links":
        inertias = [mass * length**2 / 12 for mass, length in zip(masses, lengths, strict=True)]
        return cls(masses, lengths, [length / 2 for length in lengths], inertias)

    @property
    def moments(self) -> tuple[Any, Any]:
        """The mass times distance that turns with each link."""
        return self.masses[0] * self.centres[0] + self.masses[1] * self.lengths[0], self.masses[1] * self.centres[1]

    def mass_matrix(self, angles: Any, xp: ModuleType) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
        upper, lower = (i + m * c**2 for i, m, c in zip(self.inertias, self.masses, self.centres, strict=True))
        shared = lower + self.moments[1] * self.lengths[0] * xp.cos(angles[1])
        return (upper + self.masses[1] * self.lengths[0] ** 2 + 2 * shared - lower, shared), (shared, lower)

    def torques(self, angles: Any, spins: Any, gravity: Any, xp: ModuleType) -> tuple[Any, Any]:
        """What gravity and the links' own motion put on each joint."""
        whirl = self.moments[1] * self.lengths[0] * xp.sin(angles[1])
        upper = gravity * self.moments[0] * xp.sin(angles[0])
        lower = gravity * self.moments[1] * xp.sin(angles[0] + angles[1])
        return whirl * spins[1] * (2 * spins[0] + spins[1]) - upper - lower, -lower - whirl * spins[0] ** 2

    def skeleton(self, base: Any, angles: Any, xp: ModuleType) -> Sequence[tuple[Any, Any]]:
        (upper, lower), first, second = self.lengths, angles[0], angles[0] + angles[1]
        forward, up = base + upper * xp.sin(first), -upper * xp.cos(first)
        return (base, 0 * first), (forward, up), (forward + lower * xp.sin(second), up - lower * xp.cos(second))


def hinge_friction(damping: Sequence[Any], dry: Sequence[Any], spins: Any, xp: ModuleType) -> list[Any]:
    return [damping[k] * spins[k] + dry[k] * xp.tanh(spins[k] / SLIP_SPEED) for k in (0, 1)]
