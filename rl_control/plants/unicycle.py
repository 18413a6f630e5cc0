"""A wheeled robot that is driven by its speed and its rate of turn."""

import math
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from rl_control.core.settings import setting
from rl_control.plants.affine import AffinePlant, Term, Terms


class Unicycle(AffinePlant):
    """The truth is (v cos heading, v sin heading, w). The controller knows only which input drives which state."""

    states = "x", "y", "heading"
    angles = ("heading",)
    inputs = "speed", "turn_rate"

    speed_limit: float = setting(3.0, "Largest speed that may be commanded", unit="m/s", gt=0, le=1000)
    turn_limit: float = setting(math.pi, "Largest rate of turn that may be commanded", unit="rad/s", gt=0, le=1000)

    @property
    def input_range(self) -> tuple[Sequence[float], Sequence[float]]:
        return (-self.speed_limit, -self.turn_limit), (self.speed_limit, self.turn_limit)

    def unknowns(self) -> dict[str, Term]:
        slight, steered = Term(lipschitz=0.01), Term(lipschitz=1.1, depends_on=("heading",))
        turning = Term(lipschitz=0.01, depends_on=("heading",))
        return {"f1": slight, "f2": slight, "f3": slight, "g11": steered, "g21": steered, "g32": turning}

    def derivative(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        return (
            terms["f1"] + terms["g11"] * inputs[0],
            terms["f2"] + terms["g21"] * inputs[0],
            terms["f3"] + terms["g32"] * inputs[1],
        )

    def true_terms(self, state: Any, xp: ModuleType) -> Terms:
        return {"f1": 0.0, "f2": 0.0, "f3": 0.0, "g11": xp.cos(state[2]), "g21": xp.sin(state[2]), "g32": 1.0}
