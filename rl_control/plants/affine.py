"""The interface of a plant that is controlled on the fly: its equations, with names for what is unknown."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, model_validator

from rl_control.core.arrays import Array
from rl_control.core.channels import Space
from rl_control.core.errors import InputError
from rl_control.core.settings import Settings, setting

UNBOUNDED = 1e6  # stands for no bound on a term
Limit = Annotated[float, Field(allow_inf_nan=True, ge=-math.inf)]  # any number but NaN
Size = Annotated[float, Field(ge=0, le=UNBOUNDED)]
Terms = Mapping[str, Any]


class Term(Settings):
    """What is known of an unknown function of the state. Lists follow the order of `depends_on`."""

    lipschitz: float = setting(
        0.0, "Largest change per unit of weighted distance; 0 for an unknown constant", ge=0, le=UNBOUNDED
    )
    depends_on: tuple[str, ...] = setting((), "The states that it varies with; left out, all")
    weights: tuple[Size, ...] = setting((), "Each one's weight in the distance; left out, 1")
    range: tuple[Limit, Limit] = setting((-UNBOUNDED, UNBOUNDED), "Its least and greatest value")
    min_slopes: tuple[Limit, ...] = setting((), "Its least derivative by each; 0 where it only rises")
    max_slopes: tuple[Limit, ...] = setting((), "Its greatest derivative by each; 0 where it only falls")
    drift: float = setting(0.0, "Its fastest change with time alone", unit="1/s", ge=0, le=UNBOUNDED)
    ripple: float = setting(0.0, "How far it may stray at any moment from a value that obeys the rest", ge=0, le=1e3)
    nominal: float = setting(0.0, "Its value until data say otherwise", ge=-UNBOUNDED, le=UNBOUNDED)

    @model_validator(mode="after")
    def _range_is_ordered(self) -> "Term":
        if not max(self.range[0], -UNBOUNDED) <= min(self.range[1], UNBOUNDED):
            raise ValueError(f"range must be [least, greatest], within +-{UNBOUNDED:g}, not {list(self.range)}")
        return self


class FaultSettings(Settings):
    time: float = setting(0.0, "When the faults below strike", unit="s", ge=0, le=86_400)
    rotor: int = setting(0, "Which rotor is damaged", ge=0, le=3)
    loss: float = setting(0.0, "The share of its thrust and torque that it loses", ge=0, le=1)
    mass: float = setting(1.0, "The factor by which the mass changes", ge=0.1, le=10)
    wind: tuple[float, float, float] = setting((0.0, 0.0, 0.0), "The wind that sets in", unit="m/s")


class StateNoise(Settings):
    """The largest errors of a sensor that reads every state."""

    state_noise: float = setting(0.0, "Largest error of each state's reading", ge=0, le=1000)
    derivative_noise: float = setting(0.0, "Largest error of each derivative's reading", ge=0, le=UNBOUNDED)


class AffinePlant(Settings):
    """A machine whose `derivative` is linear in its inputs, and linear in its unknown terms.

    Whatever `derivative` states besides the terms is side information: known parts, and known factors of the terms.
    The equations call functions only through the namespace `xp`, so they serve numbers, symbols and intervals.
    """

    states: ClassVar[tuple[str, ...]]
    inputs: ClassVar[tuple[str, ...]]
    angles: ClassVar[tuple[str, ...]] = ()
    """The states that a recording may have wrapped."""
    sensors: ClassVar[tuple[str, ...]] = ("joint_states",)
    needed_on_hardware: ClassVar[tuple[str, ...]] = ()
    noise_type: ClassVar[type[Settings]] = StateNoise
    faults: ClassVar[tuple[str, ...]] = ()
    """The keys of `sim.fault` that `after` heeds."""

    lag: float = setting(0.0, "Time constant with which the inputs follow their commands", unit="s", ge=0, le=10)
    delay: float = setting(0.0, "Time from a measurement until its command starts to act", unit="s", ge=0, le=1)

    @property
    @abstractmethod
    def input_range(self) -> tuple[Sequence[float], Sequence[float]]:
        """The least and the greatest commands."""

    @abstractmethod
    def unknowns(self) -> dict[str, Term]:
        """The terms by name, with what is known of each. `model.terms` in a scenario overrides that."""

    @abstractmethod
    def derivative(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]: ...

    def true_terms(self, state: Any, xp: ModuleType) -> Terms:
        """What the terms really are. Only the simulator calls this."""
        raise InputError(f"plant: {type(self).__name__} defines no `true_terms`, so it cannot be simulated")

    def sensed(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[Any]:
        """What is measured besides the state. It too must be linear in the terms."""
        return self.derivative(state, inputs, terms, xp)

    def constraints(self, state: Any, inputs: Any, terms: Terms, xp: ModuleType) -> Sequence[tuple[float, Any, float]]:
        """Relations that always hold, each as (least, expression, greatest)."""
        return ()

    def tracked(self, state: Any, xp: ModuleType) -> dict[str, tuple[float, Sequence[Any]]]:
        """What the cost compares with the reference: for each key of `learner.weights`, its default and values."""
        return {name: (1.0, [state[index]]) for index, name in enumerate(self.states)}

    @property
    def space(self) -> Space:
        units = tuple("rad" * (name in self.angles) for name in self.states)
        return Space(
            self.states, units, self.inputs, ("",) * len(self.inputs), tuple(map(self.states.index, self.angles))
        )

    def uncertain(self) -> dict[str, float]:
        """The settings that a physics-informed model identifies, each with a guess for when it is given as 0."""
        return {}

    def suited_settings(self) -> dict[str, Any]:
        """Defaults for other sections, by dotted key, where the general ones would be wrong for this plant."""
        return {}

    def rest_input(self) -> Array:
        """The command that holds the undamaged plant still."""
        return np.clip(0.0, *np.array(self.input_range))

    def safe_input(self) -> Array | None:
        """What to send to a plant that is not in the air; None to send nothing."""
        return self.rest_input()

    def grounded(self, state: Array) -> bool:
        """Whether something that the equations leave out may be holding the plant."""
        return False

    def after(self, fault: FaultSettings) -> "AffinePlant":
        return self

    def settled(self, state: Array) -> Array:
        """A simulated state, put right after a step."""
        return state
