"""The interface of a model's structure: which terms are unknown, and how they make up the vector field."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from rl_control.core.errors import InputError, nearest
from rl_control.core.settings import Declaration, declarations
from rl_control.models.pinn.settings import PinnSettings

Terms = Mapping[str, Any]
"""By name: a constant's value, or a list of a network's outputs."""
TermsAt = Callable[[Sequence[Any], Sequence[Any]], Terms]
Constraints = dict[str, tuple[float, Sequence[Any], float]]
"""By name: the least value, some expressions, and the greatest value."""


@dataclass(frozen=True)
class Constant:
    """An unknown number, which may well be off from `guess` by the factor `doubt`; or, if `signed`, by that amount.

    One that has a range to be `within` may be anywhere in that.
    """

    guess: float
    doubt: float = 2.0
    unit: str = ""
    signed: bool = False
    within: tuple[float, float] | None = None

    def value(self, parameter: Any, xp: ModuleType) -> Any:
        """For a parameter whose prior is the standard normal."""
        if self.within:
            low, high = self.within
            start = math.atanh(min(max(2 * (self.guess - low) / (high - low or 1) - 1, -0.95), 0.95))
            return low + (high - low) * (1 + xp.tanh(start + parameter)) / 2
        return (
            self.guess + self.doubt * parameter
            if self.signed
            else self.guess * xp.exp(math.log(self.doubt) * parameter)
        )


@dataclass(frozen=True)
class Network:
    """An unknown function of some expressions: a linear part, and a layer of `width` times `model.width` tanh units.

    `size` is its expected effect, as a share of the derivatives that it acts on.
    """

    inputs: Sequence[Any]
    outputs: int = 1
    size: float = 1.0
    width: float = 1.0


class Structure(ABC):
    """What `model.knowledge` names. Like a plant's equations, it calls functions only through `xp`."""

    def __init__(self, plant: Any, settings: PinnSettings) -> None:
        self.plant, self.settings = plant, settings

    def constants(self) -> dict[str, Constant]:
        return {}

    def networks(self, state: Any, inputs: Any, xp: ModuleType) -> dict[str, Network]:
        return {}

    @abstractmethod
    def field(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        """The derivative of each state."""

    def constraints(self, state: Any, inputs: Any, terms_at: TermsAt, xp: ModuleType) -> Constraints:
        """What holds at every state and input. `terms_at(state, inputs)` gives the terms there, or anywhere else."""
        return {}

    def plant_constants(self) -> dict[str, Constant]:
        """The plant's own settings that `model.constants` names. A list's entries are `name.0` and so on."""
        typical, found = self.plant.uncertain(), {}
        numeric = {entry.key[1:]: entry for entry in declarations(self.plant, "") if _is_numeric(entry)}
        for name in self.settings.constants or typical:
            if name not in numeric:
                raise InputError(
                    f"model.constants: the plant has no {name!r:.40}; did you mean {nearest(name, numeric)!r}?"
                )
            value, unit, doubt = numeric[name].value, numeric[name].unit, self.settings.doubt
            parts = (
                {f"{name}.{index}": part for index, part in enumerate(value)}
                if isinstance(value, tuple)
                else {name: value}
            )
            for key, part in parts.items():
                if not 0 < (part or typical.get(name, 0)) < float("inf"):
                    raise InputError(f"plant.{name}: to identify it, give a rough value above 0, not {part:g}")
                found[key] = Constant(part or typical[name], doubt if part else 10.0, unit)
        return found

    def plant_with(self, terms: Terms) -> Any:
        """The plant, with those settings replaced by the terms of the same name."""
        changes = {}
        for name, value in self.plant:
            if isinstance(value, tuple) and f"{name}.0" in terms:
                changes[name] = tuple(terms[f"{name}.{index}"] for index in range(len(value)))
            elif name in terms:
                changes[name] = terms[name]
        return self.plant.model_copy(update=changes)


def _is_numeric(entry: Declaration) -> bool:
    return all(isinstance(part, float) for part in (entry.value if isinstance(entry.value, tuple) else [entry.value]))


class Nothing(Structure):
    """A black box."""

    def networks(self, state: Any, inputs: Any, xp: ModuleType) -> dict[str, Network]:
        angles = self.plant.space.angles
        plain = [value for index, value in enumerate(state) if index not in angles]
        waves = [wave(state[index]) for index in angles for wave in (xp.sin, xp.cos)]
        return {"field": Network([*plain, *waves, *inputs], len(state), width=2)}

    def field(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        return terms["field"]
