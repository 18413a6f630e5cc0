"""The longitudinal motion of a damaged aircraft, in the units of the benchmark by Djeumou, Vinod, Goubault, Putot and
Topcu (arXiv 2009.12733)."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from rl_control.plants.affine import AffinePlant, Term, Terms


class Aircraft(AffinePlant):
    """The controller knows the kinematics of pitch and height, and nothing of the three accelerations."""

    states = "surge", "heave", "pitch_rate", "pitch", "height"
    inputs = "elevator", "thrust"

    @property
    def input_range(self) -> tuple[Sequence[float], Sequence[float]]:
        return (-30.0, -1.0), (30.0, 1.0)

    def unknowns(self) -> dict[str, Term]:
        bounds = {"f1": 0.35, "f2": 2.5, "f3": 3.5} | {f"g{row}{column}": 0.01 for row in "123" for column in "12"}
        return {
            name: Term(lipschitz=size, depends_on=self.states[:3]) for name, size in (bounds | {"g32": 0.5}).items()
        }

    def derivative(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        unknown = [terms[f"f{row}"] + terms[f"g{row}1"] * inputs[0] + terms[f"g{row}2"] * inputs[1] for row in "123"]
        return *unknown, state[2], 2.21 * state[3] - state[1]

    def true_terms(self, state: Any, xp: ModuleType) -> Terms:
        a, b, q = state[0], state[1], state[2]
        return {
            "f1": -0.021 * a + 0.122 * b - 0.322 * q,
            "f2": -0.209 * a - 0.53 * b + 2.21 * q,
            "f3": 0.017 * a + 0.01 * a * xp.cos(a) - 0.164 * b + 0.15 * b * xp.sin(a) - 0.421 * q,
            **{"g11": 0.01, "g12": 1.0, "g21": -0.064, "g22": -0.044, "g31": -0.378},
            "g32": 0.544 + 0.5 * xp.sin(b),
        }
