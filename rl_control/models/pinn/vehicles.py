"""Structures for a control-affine plant, whose equations already name what is unknown."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from rl_control.core import rotations
from rl_control.models.pinn.structure import Constant, Constraints, Network, Structure, Terms, TermsAt
from rl_control.plants.aerial import ATTITUDE, RATES, VELOCITY, AerialPlant, rigid_body_rates
from rl_control.plants.affine import UNBOUNDED, AffinePlant, Term


def _constant(term: Term) -> Constant:
    if term.range[1] - term.range[0] < UNBOUNDED:
        return Constant(term.nominal, within=term.range)
    return Constant(term.nominal, 25.0, signed=True)


class NamedTerms(Structure):
    """A term that may vary with the state is a network, which keeps to the term's range. The rest are constants."""

    plant: AffinePlant

    def constants(self) -> dict[str, Constant]:
        terms = {name: term for name, term in self.plant.unknowns().items() if not term.lipschitz}
        return self.plant_constants() | {name: _constant(term) for name, term in terms.items()}

    def networks(self, state: Any, inputs: Any, xp: ModuleType) -> dict[str, Network]:
        seen = {
            name: (xp.sin(value), xp.cos(value)) if name in self.plant.angles else (value,)
            for name, value in zip(self.plant.states, state, strict=True)
        }
        return {
            name: Network([value for part in term.depends_on or seen for value in seen[part]], width=0.5)
            for name, term in self.plant.unknowns().items()
            if term.lipschitz
        }

    def field(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        values = {
            name: terms[name][0] if term.lipschitz else terms[name] for name, term in self.plant.unknowns().items()
        }
        return self.plant_with(terms).derivative(state, inputs, values, xp)

    def constraints(self, state: Any, inputs: Any, terms_at: TermsAt, xp: ModuleType) -> Constraints:
        terms = terms_at(state, inputs)
        return {
            f"range of {name}": (term.range[0], terms[name], term.range[1])
            for name, term in self.plant.unknowns().items()
            if term.lipschitz and term.range != (-UNBOUNDED, UNBOUNDED)
        }


class FreeBody(Structure):
    """Gravity, and an unknown specific force and angular acceleration in the body's frame."""

    plant: AerialPlant

    def networks(self, state: Any, inputs: Any, xp: ModuleType) -> dict[str, Network]:
        return {"effects": Network(_felt(state, inputs), 6, width=2)}

    def field(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        """The force is counted from the one that holds a level body still."""
        (x, y, z, *angular), gravity = terms["effects"], self.plant.gravity
        x, y, z = rotations.to_world(state[ATTITUDE], (x, y, z + gravity))
        return *rigid_body_rates(state), x, y, z - gravity, *angular


class Multirotor(NamedTerms):
    """The plant's equations with each term a constant, and a residual in the body's frame."""

    def constants(self) -> dict[str, Constant]:
        steady = {
            name: Constant(0.0, 0.3, signed=True) for name, term in self.plant.unknowns().items() if term.lipschitz
        }
        return super().constants() | steady

    def networks(self, state: Any, inputs: Any, xp: ModuleType) -> dict[str, Network]:
        return {"residual": Network(_felt(state, inputs), 6, self.settings.residual)} if self.settings.residual else {}

    def field(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        rest = terms.get("residual", [0] * 6)
        extra = *[0] * VELOCITY.start, *rotations.to_world(state[ATTITUDE], rest[:3]), *rest[3:]
        known = self.plant_with(terms).derivative(state, inputs, terms, xp)
        return [one + other for one, other in zip(known, extra, strict=True)]

    def constraints(self, state: Any, inputs: Any, terms_at: TermsAt, xp: ModuleType) -> Constraints:
        return {}


def _felt(state: Any, inputs: Any) -> list[Any]:
    """What does not depend on where a body is or which way it faces."""
    attitude = state[ATTITUDE]
    up = rotations.to_body(attitude, (0, 0, 1))
    return [*rotations.to_body(attitude, state[VELOCITY]), *up[:2], *state[RATES], *inputs]
